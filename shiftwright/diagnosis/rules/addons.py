"""Add-on operators whose ClusterServiceVersion does not succeed, and catalogs that do not answer."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import takewhile

from shiftwright.diagnosis.extensions import olm
from shiftwright.diagnosis.extensions.backends import selected_by
from shiftwright.diagnosis.extensions.refusals import shortened
from shiftwright.diagnosis.namespaces import across, objects_in
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import created_at, dig, holds, is_deleting, moment, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

CATALOG_DOWN = declare("catalog-down", "OLM cannot read a CatalogSource, so nothing is installed or updated from it.")

_ORIGINALS = partial(Address, olm.CSVS, labels=f"!{olm.COPIED}")
_SETTLED = ("Succeeded", "Replacing", "Deleting")
_OF_THE_GROUP = ("NoOperatorGroup", "TooManyOperatorGroups")
_ADVICE = {
    "UnsupportedOperatorGroup": "Make the OperatorGroup's targetNamespaces suit the operator's installModes, or "
    "install it in a namespace of its own. The group applies to every operator in its namespace.",
    "NoTargetNamespaces": "Correct the OperatorGroup's selector, which matches no namespace.",
    "InterOperatorGroupOwnerConflict": "Another installation already provides its APIs to these namespaces. Keep one.",
    "OwnerConflict": "Another ClusterServiceVersion owns one of its CRDs or APIServices. Keep one installation.",
    "RequirementsNotMet": "Its InstallPlan creates what it requires. Look at that plan's status.",
}


@rule(
    Layer.SETTINGS,
    read(
        olm.CSVS,
        "spec.install.spec.deployments.name",
        "status.{phase,reason,message,lastTransitionTime,conditions.phase,conditions.lastTransitionTime}",
        "status.requirementStatus.{kind,name,status}",
        verbs=["list"],
    ),
    read(olm.GROUPS, verbs=["list"]),
    namespaced=True,
    optional=olm.AREA,
)
def cluster_service_versions(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    listed = across(cluster, _ORIGINALS, namespace)
    yield from listed.gaps
    alike: dict[tuple[str | None, str], list[Finding]] = {}
    for csv in listed.objects:
        phase, reason = dig(csv, "status", "phase"), dig(csv, "status", "reason")
        if not phase or phase in _SETTLED or reason == "Copied" or is_deleting(csv):
            continue
        if not olm.is_recent(cluster, began := _unsettled_since(csv)):
            cause = reason if reason in _OF_THE_GROUP else name_of(csv)
            alike.setdefault((csv["metadata"].get("namespace"), cause), []).append(_csv_finding(cluster, csv, began))
    for first, *others in alike.values():
        also = f". The same holds for {some((one.subject for one in others), 3)}" if others else ""
        breaks = tuple(ref for one in (first, *others) for ref in one.breaks)
        yield replace(first, summary=first.summary + also, breaks=breaks)


def _unsettled_since(csv: Obj) -> datetime | None:
    """OLM retries a failed installation every few minutes, so the last transition is always recent."""
    history = reversed(dig(csv, "status", "conditions", default=[]))
    latest = [csv["status"], *takewhile(lambda one: one.get("phase") != "Succeeded", history)]
    return min(filter(None, (moment(one.get("lastTransitionTime")) for one in latest)), default=created_at(csv))


def _csv_finding(cluster: Snapshot, csv: Obj, began: datetime | None) -> Finding:
    status, own, namespace = csv["status"], Ref.of("ClusterServiceVersion", csv), csv["metadata"].get("namespace", "")
    reason, message = status.get("reason", ""), status.get("message", "")
    deployments = dig(csv, "spec", "install", "spec", "deployments", default=[])
    what = shortened(message, 200) or reason
    fix = _ADVICE.get(reason, f"Look at its pods: shiftwright diagnose -n {quote(namespace)}")
    unmet = [one for one in status.get("requirementStatus") or () if one.get("status") != "Present"]
    if reason == "RequirementsNotMet" and unmet:
        what = "it requires " + some((f"{one.get('kind')} {one.get('name')} ({one.get('status')})" for one in unmet), 3)
    elif reason in _OF_THE_GROUP:
        what, fix = olm.group_fault(cluster, namespace, message) or (what, fix)
    return Finding(
        olm.ADDON_NOT_INSTALLED,
        Severity.WARNING,
        str(own),
        f"ClusterServiceVersion {own} is {status['phase']}: {what}",
        (shortened(f"{reason}: {message}", 500),),
        fix,
        about=own,
        since=began,
        breaks=(own,),
        caused_by=(
            *(Ref("Deployment", one.get("name", ""), namespace) for one in deployments),
            Ref(own.kind, own.name, namespace, part="plan"),
        ),
    )


@rule(
    Layer.SETTINGS,
    watch(olm.CATALOGS, "spec.{image,address}", "status.{reason,message,connectionState.lastObservedState}"),
    needs.PODS,
    namespaced=True,
    optional=olm.AREA,
)
def catalog_sources(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    listed = objects_in(cluster, olm.CATALOGS, namespace)
    yield from listed.gaps
    for catalog in listed.objects:
        state, reason = dig(catalog, "status", "connectionState", "lastObservedState"), dig(catalog, "status", "reason")
        is_down = state in ("TRANSIENT_FAILURE", "CONNECTING") or (reason and not state)
        if not is_down or olm.is_recent(cluster, created_at(catalog)):
            continue
        selector = {"olm.catalogSource": name_of(catalog)}
        pods = selected_by(cluster, namespace, catalog["metadata"].get("namespace", ""), selector)
        # OLM replaces the pod whenever the image changes, and connects again.
        is_replaced = pods and all(olm.is_recent(cluster, created_at(pod)) for pod in pods)
        if is_replaced or (state == "CONNECTING" and any(holds(pod, "Ready") for pod in pods)):
            continue
        own, source = Ref.of("CatalogSource", catalog), dig(catalog, "spec", "image") or dig(catalog, "spec", "address")
        said = shortened(dig(catalog, "status", "message", default=""), 200)
        yield Finding(
            CATALOG_DOWN,
            Severity.WARNING,
            qualified_name(catalog),
            f"CatalogSource {own} does not answer ({said or state or reason}), so nothing installs or updates from it",
            (f"It is served from {source}",) if source else (),
            "Check its image and the way to its registry, and that no NetworkPolicy keeps OLM from its pod.",
            about=own,
            breaks=(own,),
            caused_by=tuple(dict.fromkeys(about([pod]) for pod in pods)),
        )
