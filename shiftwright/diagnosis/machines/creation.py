"""A Machine that has no instance in the cloud, or has lost it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis.ids import MACHINE_INVALID
from shiftwright.diagnosis.machines.advice import correcting, replacing
from shiftwright.diagnosis.machines.controllers import CONTROLLER_LOG, MACHINE_API_DOWN, NO_FREE_HOST, controller_health
from shiftwright.diagnosis.machines.differences import differences
from shiftwright.diagnosis.machines.ids import MACHINE_STARTING, ZONE_UNKNOWN
from shiftwright.diagnosis.machines.index import MachineIndex, began
from shiftwright.diagnosis.machines.providers import GCP, provider_of, secret_references
from shiftwright.diagnosis.machines.sets import CLUSTER_LABEL, phase_of, provider_spec
from shiftwright.diagnosis.machines.zones import zones_around
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, FindingId, Severity, declare
from shiftwright.model.objects import condition, dig, labels_of, name_of

MACHINE_CREATE_FAILING = declare(
    "machine-create-failing",
    "A Machine stays in Provisioning: the cloud refuses it, a Secret is missing, or no reason is given.",
)
MACHINE_FAILED = declare("machine-failed", "A Machine is in the phase Failed. The controller does not try again.")
MACHINE_INSTANCE_GONE = declare("machine-instance-gone", "A Machine's instance was removed in the cloud.")
MACHINE_LOOKUP_FAILED = declare(
    "machine-lookup-failed", "A Machine has `InstanceExists=Unknown`, as when the cloud refuses the credentials."
)
MACHINE_NO_STATUS = declare("machine-no-status", "A Machine has no status or no phase, and nothing says why.")
MACHINE_QUOTA = declare("machine-quota", "A quota of the cloud stops a Machine from being created.")

FIRST_LOOK = timedelta(minutes=2)
_PROVISIONING = timedelta(minutes=15)

_NO_SUCH_ZONE = re.compile(r"(?i)zone does not exist|InvalidAvailabilityZone|AvailabilityZoneNotSupported|unknown zone")
_QUOTA = re.compile(r"(?i)quota|(?<!request)(?<!rate)(?<!rate )limit")
_CAPACITY = re.compile(r"(?i)capacity|AllocationFail|SkuNotAvailable|RESOURCE_POOL_EXHAUSTED|enough resources")
_STILL_STARTING = "requeue in:"  # GCP reports this as FailedCreate for a healthy instance


def no_instance(index: MachineIndex, machine: Obj) -> Finding:
    """Why a Machine with no phase, or in Provisioning or Failed, has no instance."""
    said = tuple(dict.fromkeys(_error_messages(index, machine)))
    cause = _missing_zone(index, machine, said) or lookup_failure(machine) or _refusal(index, machine, said)
    if cause:
        return cause
    return _provisioning(index, machine) if phase_of(machine) else _without_phase(index, machine)


def lookup_failure(machine: Obj) -> Finding | None:
    exists = condition(machine, "InstanceExists")
    if exists.get("status") != "Unknown":
        return None
    name = name_of(machine)
    summary = f"The cloud cannot be asked about {name}: {exists.get('message') or exists.get('reason')}"
    fix = f"Check the credentials Secret, the project and the zone in its providerSpec. More: {CONTROLLER_LOG}"
    return Finding(MACHINE_LOOKUP_FAILED, Severity.ERROR, name, summary, fix=fix)


def _error_messages(index: MachineIndex, machine: Obj) -> Iterator[str]:
    """The errors that the controller and the cloud have reported."""
    said = [dig(machine, "status", "errorMessage")]
    said += [
        entry.get("message") or entry["reason"]
        for entry in dig(machine, "status", "providerStatus", "conditions", default=[])
        if entry.get("reason") == "MachineCreationFailed"
    ]
    said += index.event_messages(machine, "FailedCreate")
    return (str(text) for text in said if text and _STILL_STARTING not in str(text))


def _missing_zone(index: MachineIndex, machine: Obj, said: tuple[str, ...]) -> Finding | None:
    name, spec = name_of(machine), provider_spec(machine)
    zones, zone = zones_around(index.cluster, spec), provider_of(spec).zone_of(spec)
    lookup = condition(machine, "InstanceExists")
    said = (*said, *([str(lookup.get("message"))] if lookup.get("status") == "Unknown" else []))
    evidence = (*said, *differences(index, machine).values())
    fix = correcting(machine, "Correct the zone")
    if not dig(machine, "spec", "providerID") and (unknown := zones.unknown(zone, name)):
        summary = f"{name} cannot be created. {unknown.summary}"
        return replace(unknown, summary=summary, evidence=(*evidence, *unknown.evidence), fix=fix, waivable=False)
    if any(map(_NO_SUCH_ZONE.search, said)):
        others = ", ".join(sorted(zones.proven - {zone}))
        summary = f"{name} cannot be created: the cloud has no zone {zone} for it"
        return Finding(
            ZONE_UNKNOWN,
            Severity.ERROR,
            name,
            summary + (f"; nodes run in {others}" if others else ""),
            evidence,
            fix,
        )
    return None


def _refusal(index: MachineIndex, machine: Obj, said: tuple[str, ...]) -> Finding | None:
    name, failed = name_of(machine), phase_of(machine) == "Failed"
    if not said and not failed:
        return None
    first = said[0] if said else dig(machine, "status", "errorReason", default="it gives no reason")
    evidence = (*said[1:], *differences(index, machine).values())

    def cause(finding_id: FindingId, summary: str, fix: str) -> Finding:
        final = (
            ("Failed is final: the controller does not try again, and a MachineSet still counts it as a replica.",)
            if failed
            else ()
        )
        fix = f"{fix}. {replacing(machine)}" if failed else f"{fix}. The controller keeps trying."
        return Finding(finding_id, Severity.ERROR, name, f"{summary}: {first}", (*evidence, *final), fix)

    if "No available BareMetalHost" in first:
        return cause(NO_FREE_HOST, f"{name} waits for a host", "Register a BareMetalHost")
    if condition(machine, "InstanceExists").get("reason") == "InstanceMissing" or "find created instance" in first:
        return cause(MACHINE_INSTANCE_GONE, f"The instance of {name} was removed in the cloud", "Find out by whom")
    refused_id = MACHINE_FAILED if failed else MACHINE_CREATE_FAILING
    if secret := _missing_secret(machine, said):
        fix = f"Create the Secret {secret}. Or correct that name, in the providerSpec of the Machine and its set"
        return cause(refused_id, f"{name} cannot be created without the Secret {secret}", fix)
    if any(map(_QUOTA.search, said)):
        return cause(MACHINE_QUOTA, f"{name} would exceed a cloud quota", "Ask the cloud for a higher quota")
    summary = f"{name} has failed" if failed else f"The cloud does not create {name}"
    if any(map(_CAPACITY.search, said)):
        return cause(refused_id, summary, "The cloud has no capacity for it. Wait, or use another size or zone")
    return cause(refused_id, summary, "Correct what the message names, in the cloud or in the providerSpec")


def _missing_secret(machine: Obj, said: tuple[str, ...]) -> str | None:
    names = (reference["name"] for reference in secret_references(provider_spec(machine)))
    return next((name for name in names if any(f'"{name}" not found' in text for text in said)), None)


def _provisioning(index: MachineIndex, machine: Obj) -> Finding:
    name = name_of(machine)
    if not index.is_past(began(machine), _PROVISIONING):
        return Finding(MACHINE_STARTING, Severity.INFO, name, f"{name} is Provisioning: the cloud is creating it")
    evidence = [*differences(index, machine).values(), *index.unread_events()]
    if provider_of(provider_spec(machine)) is GCP:
        evidence.append("A late refusal by GCP, for quota or stock, may show only in its own activity log.")
    summary = f"{name} has been Provisioning for over 15 minutes, and the cloud gives no reason"
    return Finding(MACHINE_CREATE_FAILING, Severity.ERROR, name, summary, tuple(evidence), CONTROLLER_LOG)


def _without_phase(index: MachineIndex, machine: Obj) -> Finding:
    name = name_of(machine)
    invalid = [
        *([] if labels_of(machine).get(CLUSTER_LABEL) else [f"It lacks the label {CLUSTER_LABEL}"]),
        *([] if provider_spec(machine) else ["It has no providerSpec"]),
        *index.event_messages(machine, "FailedValidate"),
    ]
    if invalid:
        summary, fix = f"The controller ignores {name}. {invalid[0]}", correcting(machine, "Correct that")
        return Finding(MACHINE_INVALID, Severity.ERROR, name, summary, tuple(invalid[1:]), fix)
    health = list(controller_health(index.cluster))
    evidence = (
        *(finding.summary for finding in health),
        *differences(index, machine).values(),
        "Before OpenShift 4.8, a wrong zone, project or credential shows only in the controller's log.",
        *index.unread_events(),
    )
    is_stuck = index.is_past(began(machine), FIRST_LOOK) or any(f.id == MACHINE_API_DOWN for f in health)
    summary = f"{name} has no {'phase' if machine.get('status') else 'status'}: the machine controller has not acted"
    severity = Severity.ERROR if is_stuck else Severity.WARNING
    return Finding(MACHINE_NO_STATUS, severity, name, summary + ("" if is_stuck else " yet"), evidence, CONTROLLER_LOG)
