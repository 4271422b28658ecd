"""Why the cluster version operator does not accept the release that was asked for."""

import re
from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.operators import is_upgrading
from shiftwright.diagnosis.upgrade.messages import clause, pull_failure
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import condition, dig, holds, moment
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some, span

RELEASE_REFUSED = declare(
    "release-refused", "The release that was asked for fails a precondition, or cannot be fetched or verified."
)

_BEFORE_4_11 = ("UpgradePreconditionCheckFailed", "ImageVerificationFailed", "UpdatePayloadRetrievalFailed")
_LONGEST_DOWNLOAD = timedelta(minutes=15)
_PRECONDITION = re.compile(r'Precondition "\w+" failed because of "[^"]*": ')
_OPERATOR = re.compile(
    r"Cluster operator (\S+) (?:should not|cannot) be upgraded between [a-z ]+: (?:\S+: )*(.*)", re.S
)
_CANCEL = "To withdraw the request: oc adm upgrade --clear"
_GATES = "oc get configmap admin-gates -n openshift-config-managed -o yaml"


def refusal_of(cluster: Snapshot, version: Obj) -> Obj:
    """The condition that refuses the release; empty if there is none."""
    accepted, failing = condition(version, "ReleaseAccepted"), condition(version, "Failing")
    began = moment(accepted.get("lastTransitionTime")) or cluster.now
    if accepted.get("status") == "False" or (
        accepted.get("status") == "Unknown" and cluster.now - began > _LONGEST_DOWNLOAD
    ):
        return accepted
    if holds(version, "Failing") and failing.get("reason") in _BEFORE_4_11:
        return failing
    return condition(version, "Invalid") if holds(version, "Invalid") else {}


def requested(version: Obj) -> str:
    """The release that the spec asks for, by its version or else by its image."""
    update = dig(version, "spec", "desiredUpdate", default={})
    return str(update.get("version") or update.get("image") or "")


def asks_for_another(version: Obj) -> bool:
    """Whether the spec names another release than the one that is being applied or kept."""
    return requested(version) not in ("", *(dig(version, "status", "desired", key) for key in ("version", "image")))


def is_running(cluster: Snapshot, version: Obj) -> bool:
    """Whether a release is being applied. An earlier one goes on when a change of target is refused."""
    return is_upgrading(version) and (asks_for_another(version) or not refusal_of(cluster, version))


def refused(cluster: Snapshot, version: Obj, refusal: Obj) -> Finding:
    message, began = refusal.get("message") or refusal.get("reason") or "", moment(refusal.get("lastTransitionTime"))
    named = re.search(r'version="([^"]+)"', message)
    target = named[1] if named else requested(version) or "another release"
    reasons = list(reasons_in(version, message) if _PRECONDITION.search(message) else [_not_loaded(message)])
    age = f" {span((cluster.now - began).total_seconds())} ago" if began else ""
    return Finding(
        RELEASE_REFUSED,
        Severity.ERROR,
        "clusterversion",
        f"The upgrade to {target} was refused{age}: {'; '.join(why for why, _ in reasons[:3])}",
        (
            *(f"Also: {why}" for why, _ in reasons[3:]),
            f"{refusal['type']}={refusal.get('status')}: {clause(_PRECONDITION.split(message, 1)[-1], 400)}",
            *last_edit(cluster, "ClusterVersion", version),
        ),
        "\n".join([*dict.fromkeys(fix for _, fix in reasons), _CANCEL]),
        about=Ref.of("ClusterVersion", version),
        since=began,
        may_follow=(*map(links.operator, re.findall(r"Cluster operator (\S+) ", message)),),
    )


def reasons_in(version: Obj, message: str) -> Iterator[tuple[str, str]]:
    """Each reason in a message on preconditions or on Upgradeable, with its cure."""
    parts = [part.strip() for part in re.split(rf"\n\* |{_PRECONDITION.pattern}", message)]
    headings = re.compile(r"Preconditions failed|Multiple |Cluster should not be upgraded .* multiple reasons")
    parts = [part for part in dict.fromkeys(parts) if part]
    for part in [part for part in parts if not headings.match(part)] or parts or ["no reason is given"]:
        if "version overrides" in part:
            overrides = [one for one in dig(version, "spec", "overrides", default=[]) if one.get("unmanaged")]
            names = some((f"{one.get('kind')} {one.get('name')}" for one in overrides), 2)
            yield (
                f"the ClusterVersion has spec.overrides{f' (for {names})' if names else ''}",
                "Find out why the overrides were set: without them, the cluster version operator restores those "
                "objects. Then remove spec.overrides: oc edit clusterversion version",
            )
        elif found := _OPERATOR.match(part):
            yield (
                f"ClusterOperator {found[1]} is Upgradeable=False ({clause(found[2], 200)})",
                "Do what the operator asks. Until then only a patch release of this minor version is accepted.",
            )
        elif re.search(r"admin(istrator)? (consideration|acknowledg|ack)|admin-acks|AdminAck", part, re.I) or (
            part == condition(version, "UpgradeableAdminAckRequired").get("message")
        ):
            yield (
                f"an admin gate is not acknowledged in ConfigMap openshift-config/admin-acks ({clause(part, 160)})",
                f'Do what the gate asks, then set its key to "true" in admin-acks. The gates: {_GATES}',
            )
        elif re.search(r"less than the current|more than one minor|larger major|not recommended", part):
            yield clause(part), "Choose a release that the cluster recommends: oc adm upgrade"
        else:
            yield clause(part), "Resolve that, and the upgrade starts by itself. --force would skip every check."


def _not_loaded(message: str) -> tuple[str, str]:
    detail = message.partition("failure=")[2] or message
    if "cannot be verified" in detail:
        if "not accessed via digest" in detail:
            return (
                "its image is named by a tag, so its signature cannot be verified",
                "Ask for the image by its digest.",
            )
        return (
            "no valid signature was found for its image, so it cannot be verified",
            "With a mirror, apply the release's signature ConfigMap that oc-mirror wrote. Otherwise let the cluster "
            "reach the signature stores, through its proxy if it has one. --force would run an unverified image.",
        )
    if re.search(r"Unable to download|Retrieving", message):
        why, fix = pull_failure(detail) or ("", "See that the masters can pull it: the mirror, and the pull secret.")
        look = "Its download pod shows more: oc get pods -n openshift-cluster-version"
        return f"its release image cannot be downloaded ({why or clause(detail, 160)})", f"{fix} {look}"
    return clause(detail), "Correct the request: oc adm upgrade"
