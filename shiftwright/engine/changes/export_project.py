"""Writing a project to the bastion. It is read when the step is reached, so that no secret is in the plan."""

import hashlib
import shlex
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from shiftwright.cluster.gate import LocalRequest
from shiftwright.engine.bastion.private_folder import failing_as, write_file, write_sums
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.diffs import as_yaml
from shiftwright.engine.ids import NAME_TAKEN
from shiftwright.engine.value import Json
from shiftwright.export.checklist import checklist
from shiftwright.export.project import Project, read_project
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

CHECKLIST = "CHECKLIST.md"


class ExportProject(Change):
    """Write a project's manifests and checklist. Its state is the names of the objects, by file."""

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True
    on_bastion: ClassVar[bool] = True

    export_project: str
    folder: Path
    planned: datetime
    for_openshift4: bool
    without: tuple[str, ...]  # the resources that the operator knows cannot be read

    @property
    def subject(self) -> str:
        return str(self.folder)

    def read(self, cluster: Snapshot) -> Json:
        return {file: [*map(name_of, objects)] for file, objects in self._project(cluster).manifests.items()}

    def is_in_place(self, now: Json) -> bool:
        return False

    def drifted(self, planned: Json, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        listed = [f"+{file}: {some(names, 12)}" for file, names in before.items()]
        command = f"# Reads project {self.export_project}, and writes to {shlex.quote(self.subject)} with mode 0600"
        return Preview(command=command, diff="\n".join([*listed, f"+{CHECKLIST}"]))

    async def apply(self, run: StepContext, before: Json) -> None:
        run.session.gate.permit(LocalRequest("change", f"writing to {self.folder}"))
        project, files = await run.reader.evaluate(self._files)
        if lost := [why for resource, why in project.unread.items() if resource not in self.without]:
            raise Problem(lost[0])
        with failing_as(self.folder, "written"):
            self._clear_own_attempt()
        for name, content in files.items():
            write_file(self.folder / name, content)
        write_sums(self.folder, {name: hashlib.sha256(content).hexdigest() for name, content in files.items()})
        run.report(f"wrote {count(sum(map(len, project.manifests.values())), 'object')}")

    @property
    def _title(self) -> str:
        return f"# Moving project {self.export_project} (export of {self.planned:%Y-%m-%d %H:%M:%S} UTC)"

    def _project(self, cluster: Snapshot) -> Project:
        return read_project(cluster, self.export_project, for_openshift4=self.for_openshift4)

    def _files(self, cluster: Snapshot) -> tuple[Project, dict[str, bytes]]:
        """The project and its files. The checklist comes first, as it marks the folder as this step's."""
        project = self._project(cluster)
        texts = {CHECKLIST: checklist(cluster, project, self._title)}
        texts |= {file: "---\n".join(map(as_yaml, objects)) for file, objects in project.manifests.items()}
        return project, {name: text.encode() for name, text in texts.items()}

    def _clear_own_attempt(self) -> None:
        there = list(self.folder.glob("[!.]*"))
        mark = self.folder / CHECKLIST
        if there and not (mark in there and mark.read_bytes().startswith(self._title.encode())):
            summary = f"{self.folder} has been filled since the plan was made, and was left alone"
            raise Problem(Finding(NAME_TAKEN, Severity.ERROR, self.subject, summary, fix="Move it away, and resume."))
        for path in there:
            if path.name.endswith((".yaml", ".yaml.held")):
                path.unlink()
