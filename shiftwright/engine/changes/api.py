"""Creating, patching and deleting API objects."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from shiftwright.cluster.api.failures import Conflict, NotFound
from shiftwright.diagnosis.ids import MANAGED_ELSEWHERE
from shiftwright.diagnosis.losses import losses
from shiftwright.diagnosis.machines.sets import MACHINES, SETS
from shiftwright.engine.change import Change, Drifted, Preview, StepContext
from shiftwright.engine.changes.authorship import (
    MANAGER,
    content_of,
    is_edited,
    manager_for,
    managers_of,
    who_changed,
    without_generated,
)
from shiftwright.engine.changes.diffs import as_yaml, data_diff
from shiftwright.engine.changes.merge_patch import (
    is_exactly,
    merged,
    reverse,
    shows,
    touched,
    with_string_data_encoded,
    without_empty_maps,
)
from shiftwright.engine.changes.targets import by_uid, not_in_plan, to_be_made
from shiftwright.engine.ids import NAME_TAKEN
from shiftwright.engine.value import At, Json
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import controller_of, dig, is_deleting
from shiftwright.model.ownership import owner_of
from shiftwright.model.redaction import hides, redact
from shiftwright.model.snapshot import Missing, Snapshot

CHANGED_BY_ADMISSION = declare("changed-by-admission", "An object was created, but admission changed it.")

_CONFLICT_RETRIES = 8


def oc(verb: str, address: Address, *arguments: str) -> str:
    """The `oc` command for an address, quoted for a shell."""
    # Up to OpenShift 3.7 these are in other groups, and the plural alone means the same on every release.
    resource = address.plural if address.group in ("apps", "apps.openshift.io") else address.resource
    words = ["oc", verb, resource, *([address.name] if address.name else [])]
    return shlex.join([*words, *(["-n", address.namespace] if address.namespace else []), *arguments])


class Create(Change):
    """Create an object.

    Its state is None, or of the object of that name: the UID, whether it is as wanted, its content and managers.
    """

    create: At
    manifest: Obj

    @property
    def subject(self) -> str:
        return str(self.create)

    def read(self, cluster: Snapshot) -> Json:
        if (obj := cluster.get(self.create)) is None:
            return None
        as_wanted = shows([obj], [self.fields]) and not is_deleting(obj)
        uid, authors = obj["metadata"].get("uid"), {"managers": managers_of(obj), "edited": is_edited(obj)}
        return {"uid": uid, "as_wanted": as_wanted, "content": content_of(obj)} | authors

    @property
    def fields(self) -> Obj:
        """The manifest as the server stores it."""
        stored = with_string_data_encoded(self.manifest) if self.create.resource == "secrets" else self.manifest
        return {key: value for key, value in without_generated(stored).items() if key != "apiVersion"}

    def is_in_place(self, now: Json) -> bool:
        return bool(now and now["as_wanted"])

    def took_effect(self, before: Json, now: Json) -> bool:
        # Admission may have rewritten any part of it.
        return now is not None

    def drifted(self, planned: Json, now: Json) -> bool:
        if not (planned and now):
            return bool(planned or now)
        return any(planned[key] != now[key] for key in ("uid", "as_wanted", "content") if key in planned)

    def is_by(self, run: str, now: Json) -> bool:
        managers = now["managers"]
        # Earlier releases created under the plain name. A server that keeps no managers leaves only the content.
        return manager_for(run) in managers or (now["as_wanted"] and (not managers or MANAGER in managers))

    def reverted_by(self, cluster: Snapshot) -> str | None:
        return who_changed(cluster.attempt(cluster.get, self.create), self.fields)

    def remarks(self, after: Json) -> Iterator[Finding]:
        if not after["as_wanted"]:
            summary = f"{self.subject} was created, but not as planned: admission changed it"
            fix = f"Look at it: {oc('get', self.create, '-o', 'yaml')}"
            yield Finding(CHANGED_BY_ADMISSION, Severity.WARNING, self.subject, summary, fix=fix, about=self._about)

    def preview(self, before: Json) -> Preview:
        shown = redact(self.manifest)
        command = f"oc create -f - <<'END OF MANIFEST'\n{as_yaml(shown)}END OF MANIFEST"
        return Preview(command=command, diff=data_diff(self.subject, None, shown), object=shown, undo="possible")

    async def apply(self, run: StepContext, before: Json) -> None:
        await run.session.kube.create(self.create, self.manifest, manager=manager_for(run.run))

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return [Delete(delete=self.create, uid=after["uid"], content=dig(self.read(cluster), "content"))]

    def conceals(self, text: str) -> bool:
        return hides(self.manifest, text)

    def needs(self) -> Iterator[Access]:
        yield Access("create", self.create.collection)

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The names of the new objects are free."""
        if before is not None:
            summary = f"{self.subject} exists already, and is not what would be created"
            fix = f"Look at it: {oc('get', self.create, '-o', 'yaml')}"
            yield Finding(NAME_TAKEN, Severity.ERROR, self.subject, summary, fix=fix, about=self._about)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return cluster.assuming(self.create, self.manifest)

    @property
    def _about(self) -> Ref:
        return Ref(self.manifest.get("kind", ""), self.create.name or "", self.create.namespace)


class Patch(Change):
    """A JSON merge patch: null removes a key, and a list is replaced whole. Its state is the fields that it names."""

    patch: At
    merge: Obj

    @property
    def subject(self) -> str:
        return str(self.patch)

    @property
    def fields(self) -> Obj:
        return with_string_data_encoded(self.merge) if self.patch.resource == "secrets" else self.merge

    def read(self, cluster: Snapshot) -> Json:
        return touched(cluster.one(self.patch), self.fields)

    def is_in_place(self, now: Json) -> bool:
        return is_exactly(now, self.fields)

    def took_effect(self, before: Json, now: Json) -> bool:
        return self.drifted(before, now) and shows(now, self.fields)

    def drifted(self, planned: Json, now: Json) -> bool:
        return bool(without_empty_maps(planned) != without_empty_maps(now))

    def preview(self, before: Json) -> Preview:
        old, new, sent = (
            redact(part, is_secret=self.patch.resource == "secrets")
            for part in (before, merged(before, self.fields), self.merge)
        )
        command = oc("patch", self.patch, "--type=merge", "-p", json.dumps(sent, separators=(",", ":")))
        diff = data_diff(self.subject, without_empty_maps(old), without_empty_maps(new))
        return Preview(command=command, diff=diff, undo="possible")

    async def apply(self, run: StepContext, before: Json) -> None:
        # Any status update changes the resourceVersion, so a conflict only means: compare the fields again.
        for retries_left in reversed(range(_CONFLICT_RETRIES)):
            if not (found := await run.session.kube.read(self.patch)):
                raise Missing(self.patch)
            if self.drifted(before, touched(found[0], self.fields)):
                raise Drifted(self.subject)
            metadata = self.merge.get("metadata", {}) | {"resourceVersion": found[0]["metadata"]["resourceVersion"]}
            try:
                await run.session.kube.patch(self.patch, self.fields | {"metadata": metadata})
                run.patched_uid = found[0]["metadata"].get("uid")
                return
            except Conflict:
                if not retries_left:
                    raise

    def reverted_by(self, cluster: Snapshot) -> str | None:
        return who_changed(cluster.attempt(cluster.get, self.patch), self.fields)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        back = reverse(self.fields, before, cluster.one(self.patch))
        return [Patch(patch=self.patch, merge=back)] if back else []

    def conceals(self, text: str) -> bool:
        return hides(self.merge, text, is_secret=self.patch.resource == "secrets")

    def needs(self) -> Iterator[Access]:
        yield Access("patch", self.patch)

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        """No operator or deployment tool is known to own what is patched."""
        if owner := owner_of(obj := cluster.one(self.patch)):
            summary = f"{self.subject} belongs to {owner.name}, which may put this change back"
            fix = f"For a lasting fix, make the same change in {owner.lasting_fix}."
            if owner.syncs_from_git:
                fix += " Export it (--export DIR), and after the sync verify it (--verify)."
            about = Ref.of(obj.get("kind", ""), obj)
            yield Finding(MANAGED_ELSEWHERE, Severity.WARNING, self.subject, summary, fix=fix, about=about)

    def guards(self, now: Json, cluster: Snapshot) -> Iterable[Finding]:
        """No MachineSet in use is scaled to 0."""
        return losses(cluster, SETS.resource, [cluster.one(self.patch)])

    @property
    def is_guarded(self) -> bool:
        return self.patch.resource == SETS.resource and dig(self.merge, "spec", "replicas") == 0

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return cluster.assuming(self.patch, merged(cluster.one(self.patch), self.fields))


class Delete(Change):
    """Delete one object, or those that a filtered list holds when the step is reached. Its state is names by UID."""

    delete: At
    uid: str | None = None  # only the object with this UID, not a later one of the same name
    owned_by: str | None = None  # only objects whose controller has this UID
    content: str | None = None  # only while the object holds what it held when the plan was made

    @property
    def subject(self) -> str:
        return str(self.delete)

    def read(self, cluster: Snapshot) -> Json:
        return by_uid(self.delete.resource, self._objects(cluster))

    def is_in_place(self, now: Json) -> bool:
        return not now

    def drifted(self, planned: Json, now: Json) -> bool:
        return self.delete.name is not None and planned != now and not to_be_made(planned)

    def took_effect(self, before: Json, now: Json) -> bool:
        return not before.keys() & now.keys()

    def preview(self, before: Json) -> Preview:
        addresses = [Address.parse(text) for text in sorted(before.values())]
        command = "\n".join(oc("delete", address, "--wait=false") for address in addresses)
        return Preview(command=command, diff="\n".join(f"-{address}" for address in addresses), undo="impossible")

    async def apply(self, run: StepContext, before: Json) -> None:
        for uid, address in before.items():
            with suppress(NotFound):
                await self._delete(run, Address.parse(address), uid)

    def needs(self) -> Iterator[Access]:
        yield Access("delete", replace(self.delete, labels=None, fields=None))

    def guards(self, now: Json, cluster: Snapshot) -> Iterator[Finding]:
        """No namespace, volume, custom resource or node in use is among what is deleted."""
        return losses(cluster, self.delete.resource, self._objects(cluster))

    def targets(self, state: Json) -> Mapping[str, str]:
        return dict(state)

    def unplanned(self, now: Json, reviewed: Mapping[str, str], cluster: Snapshot) -> Iterable[Finding]:
        # With `owned_by`, what the operator approved is the rule.
        return () if self.owned_by else not_in_plan(self.delete.resource, self._objects(cluster), reviewed, "deleted")

    def simulate(self, cluster: Snapshot) -> Snapshot:
        for obj in self._objects(cluster):
            # A Machine stays until its node is drained, and the steps that follow must not count on that node.
            leaving = merged(obj, {"metadata": {"deletionTimestamp": cluster.now.isoformat()}})
            is_machine = self.delete.resource == MACHINES.resource
            cluster = cluster.assuming(Address.of(self.delete.resource, obj), leaving if is_machine else None)
        return cluster

    def _objects(self, cluster: Snapshot) -> list[Obj]:
        return [
            obj
            for obj in cluster.all(self.delete)
            if not is_deleting(obj)
            and self.uid in (None, obj["metadata"].get("uid"))
            and self.owned_by in (None, dig(controller_of(obj), "uid"))
        ]

    async def _delete(self, run: StepContext, address: Address, uid: str) -> None:
        kube = run.session.kube
        if self.content is None:
            with suppress(Conflict):  # another object has its name
                await kube.delete(address, uid=uid)
            return
        for retries_left in reversed(range(_CONFLICT_RETRIES)):
            if not (found := [obj for obj in await kube.read(address) if obj["metadata"].get("uid") == uid]):
                return
            if content_of(found[0]) != self.content:
                raise Drifted(str(address))
            with suppress(*([Conflict] if retries_left else [])):
                await kube.delete(address, uid=uid, resource_version=found[0]["metadata"]["resourceVersion"])
                return
