"""Approving one CSR of one host."""

from collections.abc import Iterator
from datetime import UTC, datetime

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.diagnosis.csr.joining_host import JoiningHost, objections
from shiftwright.diagnosis.csr.requests import REQUESTS, SIGNERS, Purpose, Request
from shiftwright.diagnosis.machines.advice import on_request
from shiftwright.engine.change import Change, Drifted, Preview, StepContext
from shiftwright.engine.value import Json
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot


class ApproveCsr(Change):
    """Approve a CSR.

    The host's newest request that passes every check when the step is reached, and no other.

    Its state is that request, the UIDs of the host's approved ones, and whether the host needs none.
    """

    approve_csr: Purpose
    host: str
    addresses: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return f"the {self.approve_csr} request of {self.host}"

    def read(self, cluster: Snapshot) -> Json:
        applicant = JoiningHost(cluster, self.host, self.addresses)
        due, latest = applicant.due(self.approve_csr), applicant.latest(self.approve_csr)
        return {
            "due": due and {"name": due.name, "uid": due.uid},
            "approved": [r.uid for r in applicant.matching(self.approve_csr) if r.state == "Approved"],
            "settled": applicant.has_certificate(self.approve_csr) or bool(latest and latest.state == "Approved"),
        }

    def is_in_place(self, now: Json) -> bool:
        return bool(now["settled"])

    def drifted(self, planned: Json, now: Json) -> bool:
        # What the operator approved is the rule, and most requests are made after the plan.
        return False

    def took_effect(self, before: Json, now: Json) -> bool:
        return bool(now["settled"] or dig(before, "due", "uid") in now["approved"])

    def preview(self, before: Json) -> Preview:
        if due := before["due"]:
            return Preview(command=on_request("adm certificate approve", due["name"]), undo="impossible")
        return Preview(command=f"oc adm certificate approve NAME  # {self.subject}, once it is made", undo="impossible")

    async def apply(self, run: StepContext, before: Json) -> None:
        if not (due := before["due"]):
            summary = f"{self.host} no longer has a pending {self.approve_csr} CSR that passes the checks"
            fix = "Its kubelet will ask again. Resume the run then."
            raise Problem(Finding(NOT_FOUND, Severity.ERROR, self.subject, summary, fix=fix))
        kube, address = run.session.kube, Address(REQUESTS.resource, name=due["name"])
        if self.approve_csr == "client" and await kube.read(Address("nodes", name=self.host)):
            await self._confirm_return(run, due)
        # The update carries the UID and resourceVersion of the very object that is judged here.
        request = next(map(Request.of, await kube.read(address)), None)
        if request is None or request.uid != due["uid"] or request.state in ("Denied", "Failed"):
            raise Drifted(str(address))
        if found := objections(request, self.host, self.addresses):
            raise Drifted(str(address), found)
        if request.is_pending:
            run.report(f"approving {request.name}")
            await kube.replace(address, self._approved(request.raw), "approval")

    def needs(self) -> Iterator[Access]:
        yield Access("update", REQUESTS, "approval")
        yield Access("approve", Address("signers.certificates.k8s.io", name=SIGNERS[self.approve_csr]))

    async def _confirm_return(self, run: StepContext, due: Obj) -> None:
        prompt = (
            f"{self.host} is a node already, yet {due['name']} asks for its first certificate. Either the host was "
            "reinstalled or its certificate expired, or someone is posing as it. Do you know that the host sent it?"
        )
        question = Question(f"step-{run.step + 1}-{due['uid']}", prompt, ("no", "yes"))
        answer = await run.session.answers.get(question)
        run.session.answers.forget(question.key)
        if answer != "yes":
            raise NeedsAnswer(question)

    def _approved(self, raw: Obj) -> Obj:
        approval = {
            "type": "Approved",
            "status": "True",
            "reason": "ShiftwrightApprove",
            "message": f"It matches the host {self.host} that the operator named.",
            "lastUpdateTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        return raw | {"status": {"conditions": [*dig(raw, "status", "conditions", default=[]), approval]}}
