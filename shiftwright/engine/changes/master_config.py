"""Having OpenShift 3's own validator read a new master-config.yaml, before any master does."""

import posixpath
from collections.abc import Iterable
from typing import ClassVar

from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.hosts import EditFile
from shiftwright.engine.changes.on_host import host_checks, log_in, ssh_command, ssh_state_of
from shiftwright.engine.value import Json
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.redaction import redact_text
from shiftwright.model.snapshot import Snapshot

MASTER_CONFIG_INVALID = declare(
    "master-config-invalid", "OpenShift's validator refuses a new `master-config.yaml`, or could not be run."
)

_VALIDATOR = ("oc", "adm", "diagnostics", "MasterConfigCheck")
# The copy lies beside the file, because the paths in it count from there.
_VALIDATE = (
    'PATH="$PATH:/usr/local/bin"; new=$(mktemp -- "$1/.shiftwright.XXXXXXXX") || exit; '
    """trap 'rm -f -- "$new"' EXIT; trap 'exit 1' HUP TERM; """
    f'cat >"$new" && {" ".join(_VALIDATOR)} --master-config="$new" 2>&1'
)


class ValidateMasterConfig(Change):
    """Validate what an edit would write. It leaves nothing behind."""

    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True
    private: ClassVar[bool] = True

    validate_master_config: EditFile

    @property
    def subject(self) -> str:
        return self.validate_master_config.subject

    def read(self, cluster: Snapshot) -> Json:
        return ssh_state_of(cluster, self.validate_master_config.host)

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        return Preview(command=ssh_command(before, (*_VALIDATOR, "--master-config=EDITED_COPY"), root=True))

    def checks(self, before: Json, cluster: Snapshot) -> Iterable[Finding]:
        """The hosts can be reached, and are this cluster's."""
        return host_checks(cluster, self.validate_master_config.host, root=True)

    async def apply(self, run: StepContext, before: Json) -> None:
        edit = self.validate_master_config
        await log_in(run, edit.host, root=True)
        argv = ("sh", "-c", _VALIDATE, "validate-master-config", posixpath.dirname(edit.edit_file))
        output = await run.session.hosts.run(edit.host, argv, root=True, stdin=edit.content or b"", timeout=run.timeout)
        said = redact_text(output.text)
        run.save(f"validation on {edit.host}", said.encode())
        if output.status == 0:
            return
        summary = f"OpenShift's validator does not accept the new {self.subject}. No master's file was changed"
        fix = "Correct the value. If it blames what was there before, or cannot run, plan with validator=false."
        lines = [line.strip()[:400] for line in (*said.splitlines(), *output.complaints) if line.strip()]
        first = next((at for at, line in enumerate(lines) if line.startswith("ERROR")), 0)
        evidence, about = tuple(lines[first : first + 8]), Ref("Host", edit.host)
        raise Problem(Finding(MASTER_CONFIG_INVALID, Severity.ERROR, edit.host, summary, evidence, fix, about=about))
