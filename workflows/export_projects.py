"""`export-projects`"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field, StringConstraints

from shiftwright.cluster.api.failures import Forbidden
from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.engine.bastion.private_folder import Folder, FolderSpaceAt
from shiftwright.engine.changes.export_project import CHECKLIST, ExportProject
from shiftwright.engine.conditions.folders import FolderIntact
from shiftwright.engine.ids import NAME_TAKEN
from shiftwright.engine.inputs import Asked, Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.export.kinds import KINDS, SLICES
from shiftwright.export.project import Project, read_project
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import is_deleting, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import count, some

EXPORT_INCOMPLETE = declare(
    "export-incomplete",
    "A kind is forbidden, its API group fails, or the project is being deleted. It blocks the export, waivably; for "
    "custom resources and EndpointSlices it only warns.",
)
EXPORT_PLATFORM_PROJECT = declare("export-platform-project", "The project to export belongs to the platform.")
EXPORT_VOLUME_DATA = declare("export-volume-data", "The project has PVCs, whose data is not exported.")

_PLATFORMS_OWN = ("default", "openshift", "management-infra")
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$")]


def _is_platforms(project: str) -> bool:
    return project in _PLATFORMS_OWN or project.startswith(("openshift-", "kube-"))


def _projects(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    for name in sorted(map(name_of, cluster.all("namespaces")), key=lambda name: (_is_platforms(name), name)):
        yield Option(name, "the platform's own" if _is_platforms(name) else "")


def _is_openshift4(cluster: Snapshot) -> bool:
    return cluster.platform.flavour in (Flavour.OPENSHIFT4, Flavour.MICROSHIFT)


def _has_a_choice(cluster: Snapshot) -> bool:
    return not _is_openshift4(cluster)


def _releases(cluster: Snapshot, answers: Mapping[str, str]) -> list[Option]:
    return [Option(major, chosen=(major == "4") == _is_openshift4(cluster)) for major in "34"]


class ExportProjects(Inputs):
    """Write projects as manifests for a new cluster, and list what is left."""

    projects: Annotated[tuple[Name, ...], Pick(_projects, free=True), Takes("Namespace")] = Field(
        min_length=1, description="Project names"
    )
    to: Folder = Field(description="A folder on the bastion; each project gets its own inside")
    openshift: Annotated[str | None, Pick(_releases), Asked(on=_has_a_choice)] = Field(
        None, pattern="^[34]$", description="The new cluster's major release, 3 or 4 (default: as this one)"
    )


def _for_openshift4(given: ExportProjects, cluster: Snapshot) -> bool:
    return given.openshift == "4" or (given.openshift is None and _is_openshift4(cluster))


def _read(given: ExportProjects, cluster: Snapshot, name: str) -> Project:
    return read_project(cluster, name, for_openshift4=_for_openshift4(given, cluster))


def can_be_read(given: ExportProjects, cluster: Snapshot) -> Iterator[Finding]:
    """Each project can be read whole"""
    if given.openshift == "3" and _is_openshift4(cluster):
        summary = "Objects of OpenShift 4 are not rewritten for OpenShift 3"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, "openshift", summary, fix="Leave out openshift=3.")
    for name in given.projects:
        yield from (
            replace(one, about=one.about or Ref("Namespace", name))
            for one in findings_of(_project_findings, given, cluster, name)
        )


def _project_findings(given: ExportProjects, cluster: Snapshot, name: str) -> Iterator[Finding]:
    project, usual = _read(given, cluster, name), {kind.resource for kind in KINDS}
    vital = {resource: why for resource, why in project.unread.items() if resource in usual - {SLICES.resource}}
    yield from _unreadable(name, vital)
    if why := project.unread.get(SLICES.resource):
        summary = f"If {name} has EndpointSlices that were made by hand, the export lacks them"
        yield Finding(EXPORT_INCOMPLETE, Severity.WARNING, name, summary, (why.summary,))
    if custom := [f"{resource}: {why.summary}" for resource, why in project.unread.items() if resource not in usual]:
        summary = f"If {name} has custom resources, the export may lack some"
        yield Finding(EXPORT_INCOMPLETE, Severity.WARNING, name, summary, tuple(custom[:5]))
    if any(map(is_deleting, project.all("Namespace"))):
        summary = f"{name} is being deleted, so some of its objects may be gone"
        yield Finding(EXPORT_INCOMPLETE, Severity.ERROR, name, summary, fix="Export what is left.", waivable=True)
    if _is_platforms(name):
        summary = f"{name} is the platform's own: applied to another cluster, it overwrites what the installer made"
        yield Finding(EXPORT_PLATFORM_PROJECT, Severity.WARNING, name, summary, fix="Apply only what you added.")
    if pvcs := project.all("PersistentVolumeClaim"):
        summary = f"The data in {count(len(pvcs), 'PVC')} of {name} is not exported"
        fix = f"Follow {given.to / name / CHECKLIST}"
        yield Finding(EXPORT_VOLUME_DATA, Severity.INFO, name, summary, (some(map(name_of, pvcs)),), fix)


def _unreadable(project: str, unread: Mapping[str, Finding]) -> Iterator[Finding]:
    """One finding for all that is forbidden, and one for each API group that failed."""
    by_cause: dict[str | None, list[str]] = {}
    for resource, why in unread.items():
        by_cause.setdefault(None if why.id == Forbidden.id else Address(resource).group or "", []).append(resource)
    for group, resources in by_cause.items():
        lack = f"export of {project} would lack any {some(Address(resource).plural for resource in resources)}"
        evidence = tuple(dict.fromkeys(unread[resource].summary for resource in resources))
        if group is None:
            summary, fix = f"The {lack}", "Log in as a user who may read them, or export without them."
        else:
            summary = f"The API group {group or 'core'} could not be read, so the {lack}"
            fix = "See whether its APIService is Available, and why not: oc get apiservices. Then plan again."
        yield Finding(EXPORT_INCOMPLETE, Severity.ERROR, project, summary, evidence, fix, waivable=True)


def folders_are_free(given: ExportProjects, cluster: Snapshot) -> Iterator[Finding]:
    """Nothing on the bastion is overwritten"""
    cluster.want(*(FolderSpaceAt(given.to / name) for name in given.projects))
    for folder in (given.to / name for name in given.projects):
        if (space := cluster.read(FolderSpaceAt(folder))).obstacle:
            yield space.obstacle
        elif not space.is_empty:
            fix = "Move it away, or name another folder with to=."
            yield Finding(NAME_TAKEN, Severity.ERROR, str(folder), f"{folder} is not empty", fix=fix)


def plan(given: ExportProjects, cluster: Snapshot) -> Iterator[Step]:
    for name in given.projects:
        export = ExportProject(
            export_project=name,
            folder=given.to / name,
            planned=cluster.local_now,
            for_openshift4=_for_openshift4(given, cluster),
            without=tuple(_read(given, cluster, name).unread),
        )
        yield Step(title=f"Export project {name}", do=export, until=(FolderIntact(folder_intact=export.folder),))


WORKFLOW = Workflow(
    "export-projects", "Export projects", ExportProjects, plan, checks=[can_be_read, folders_are_free], needs_api=True
)
