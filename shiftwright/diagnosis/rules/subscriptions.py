"""Subscriptions that OLM cannot resolve, and their InstallPlans that wait for approval or have failed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from shiftwright.diagnosis.extensions import olm
from shiftwright.diagnosis.extensions.refusals import shortened
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import condition, created_at, dig, holds, is_deleting, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

APPROVAL_PENDING = declare(
    "approval-pending",
    "An InstallPlan waits for manual approval. A warning for a first installation, and information for an update.",
)

_FAILURES = ("ResolutionFailed", "BundleUnpackFailed", "InstallPlanFailed", "InstallPlanMissing")
_SILENT_CATALOG = re.compile(r"(?:from source|error using catalogsource) ([a-z0-9.-]+)/([a-z0-9.-]+)")
# The clause of the resolver's message that decides, and the advice.
_CLAUSES = (
    (r"no operators found in channel [^,]*", "Set spec.channel to one that the package has: oc get packagemanifests"),
    (r"no operators found in package [^,]*", "Correct spec.name or spec.source: oc get packagemanifests"),
    (r"no operators found with name [^,]*", "Correct or remove spec.startingCSV."),
    (r"no operators found from catalog [^,]*", "Correct spec.source and spec.sourceNamespace, or repair that catalog."),
    (
        r"clusterserviceversion \S+ exists and is not referenced by a subscription",
        "If it is left from an earlier installation, delete it and the Subscription, and subscribe again. The operator "
        "stops meanwhile; its CRDs and their objects stay.",
    ),
    (r"bundle \S+ requires an operator [^,]*", "Add a catalog that holds what it depends on."),
)
_RETRY = "Remove that cause. OLM does not try again by itself: then create the Subscription anew."


@rule(
    Layer.SETTINGS,
    watch(
        olm.SUBSCRIPTIONS,
        "spec.{source,sourceNamespace}",
        "status.{state,currentCSV,installedCSV,installPlanRef.name,conditions}",
    ),
    watch(olm.CATALOGS),
    read(olm.PLANS, "spec.clusterServiceVersionNames", "status.{phase,message,conditions}"),
    read(olm.GROUPS, verbs=["list"]),
    namespaced=True,
    optional=olm.AREA,
)
def subscriptions(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """OLM resolves a namespace's Subscriptions together and gives each the same message, so those are one finding."""
    listed = objects_in(cluster, olm.SUBSCRIPTIONS, namespace)
    yield from listed.gaps
    alike: dict[tuple[str | None, str], list[Finding]] = {}
    for subscription in listed.objects:
        found = None if is_deleting(subscription) else _fault(cluster, subscription)
        if found and not olm.is_recent(cluster, found.since or created_at(subscription)):
            alike.setdefault((subscription["metadata"].get("namespace"), found.summary), []).append(found)
    for (_, what), its in alike.items():
        named = re.findall(r"by subscription (\S+)", what)
        first = next((one for one in its if one.about and one.about.name in named), its[0])
        others = [one.subject for one in its if one is not first]
        yield replace(
            first,
            summary=f"Subscription {first.subject} {what}",
            evidence=(f"It also holds up {some(others)}",) if others else (),
            breaks=tuple(ref for one in its for ref in one.breaks),
        )


def _fault(cluster: Snapshot, subscription: Obj) -> Finding | None:
    """Its summary lacks the subject."""
    own, status = Ref.of("Subscription", subscription), subscription.get("status") or {}
    namespace, installed = own.namespace or "", status.get("installedCSV")
    failure = next((kind for kind in _FAILURES if holds(subscription, kind)), "")
    catalog = Ref(
        "CatalogSource", *(dig(subscription, "spec", key, default="") for key in ("source", "sourceNamespace"))
    )
    is_orphan = "targeted catalogsource" in condition(subscription, "CatalogSourcesUnhealthy").get("message", "")
    if (
        installed
        and failure in ("", "InstallPlanMissing")
        and not is_orphan
        and status.get("state") != "UpgradePending"
    ):
        return None

    def finding(what: str, fix: str, began: datetime | None = None, *causes: Ref) -> Finding:
        summary = f"cannot install or update its operator: {shortened(what)}"
        csv = Ref("ClusterServiceVersion", status.get("currentCSV", ""), namespace, part="plan")
        made = Finding(olm.ADDON_NOT_INSTALLED, Severity.WARNING, str(own), summary, fix=fix, about=own)
        return replace(made, since=began, breaks=(csv,), caused_by=causes)

    said, began = condition(subscription, failure), since(subscription, failure)
    message = said.get("message") or said.get("reason") or failure
    if catalog.name and cluster.attempt(cluster.get, Address(olm.CATALOGS, catalog.namespace, catalog.name)) is None:
        return finding(
            f"CatalogSource {catalog} does not exist", "Correct spec.source and spec.sourceNamespace.", began
        )
    if failure == "ResolutionFailed":
        if silent := _SILENT_CATALOG.search(message):  # releases differ in which comes first, the name or the namespace
            refs = (Ref("CatalogSource", silent[1], silent[2]), Ref("CatalogSource", silent[2], silent[1]))
            fix = "Repair or remove that CatalogSource: one that fails stops every installation that can see it."
            return finding(f"the catalog {silent[1]}/{silent[2]} does not answer", fix, began, *refs)
        clauses = ((found[0], fix) for pattern, fix in _CLAUSES if (found := re.search(pattern, message)))
        what, fix = next(clauses, (message, "Make the namespace's Subscriptions agree with their catalogs."))
        return finding(what, fix, began, *([catalog] if "from catalog" in what else []))
    name = dig(status, "installPlanRef", "name")
    plan = cluster.attempt(cluster.get, Address(olm.PLANS, namespace, name)) if name else None
    pending, phase = condition(subscription, "InstallPlanPending"), dig(plan, "status", "phase")
    waits_since = since(subscription, "InstallPlanPending") or (created_at(plan) if isinstance(plan, dict) else None)
    if name and not failure and (phase or pending.get("reason")) == "RequiresApproval":
        return _approval(finding("", "", waits_since), name, plan if isinstance(plan, dict) else {}, status)
    if isinstance(plan, dict) and phase == "Failed":
        message = condition(plan, "Installed").get("message") or dig(plan, "status", "message") or message
        return finding(f"InstallPlan {name_of(plan)} failed: {message}", _RETRY, began or since(plan, "Installed"))
    if failure:
        return finding(message, _RETRY, began)
    if not installed and (fault := olm.group_fault(cluster, namespace, pending.get("message", ""))):
        return finding(*fault)
    if isinstance(plan, dict) and phase != "Complete":
        what = f"InstallPlan {name_of(plan)} is still {phase or 'new'}. {pending.get('message', '')}"
        return finding(what, "Look at the Job that unpacks its bundle, in the catalog's namespace.", waits_since)
    if not installed and not status.get("currentCSV"):
        fix = "Read the log of catalog-operator in openshift-operator-lifecycle-manager."
        return finding("OLM has made no InstallPlan for it", fix, None, catalog)
    return None


def _approval(finding: Finding, name: str, plan: Obj, status: Obj) -> Finding:
    installs = dig(plan, "spec", "clusterServiceVersionNames") or [status.get("currentCSV", "its operator")]
    where = f"{quote(name)} -n {quote(finding.about and finding.about.namespace)}"
    return replace(
        finding,
        id=APPROVAL_PENDING,
        severity=Severity.INFO if status.get("installedCSV") else Severity.WARNING,
        summary=f"waits for the manual approval of InstallPlan {name}, which installs {some(installs)}",
        fix="If you want all of that, approve it. OLM cannot take an update back: "
        f"""oc patch installplan {where} --type=merge -p '{{"spec":{{"approved":true}}}}'""",
    )
