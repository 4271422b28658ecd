"""The firing alerts that the rules count, one row for each instance. Enter shows all that the alert says."""

import asyncio
import time
from dataclasses import replace
from typing import NamedTuple

from rich.text import Text

from shiftwright.cluster.slim.shape import seconds
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.objects import dig, moment
from shiftwright.model.sources import FiringAlerts
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.objects.age import age, age_column
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.screens.widgets.plain import BAD, QUIET, WARN, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph
from shiftwright.screens.widgets.table import Table


class AlertRow(NamedTuple):
    name: str
    is_critical: bool
    place: str
    since: float
    summary: str
    description: str
    runbook: str
    labels: str
    about: Ref | None  # the object whose state the alert repeats

    @property
    def severity(self) -> str:
        return "critical" if self.is_critical else "warning"


_LISTING: Listing[AlertRow] = Listing(
    "alert",
    [
        Column("SEVERITY", lambda alert: alert.severity, lambda alert: BAD if alert.is_critical else WARN),
        age_column("SINCE", lambda alert: alert.since),
        Column("NAME", lambda alert: alert.name, least=28),
        Column("OBJECT", lambda alert: alert.place, least=26, keep_end=True),
        Column("SUMMARY", lambda alert: alert.summary, QUIET, least=24, spare=2, rest=True),
    ],
    order=lambda alert: (not alert.is_critical, alert.name, alert.place),
    words=lambda alert: f"{alert.severity} {alert.place} {alert.summary} {alert.labels}",
    when_empty="No critical or warning alert is firing.",
)


class AlertPane(Pane[AlertRow]):
    def __init__(self, namespace: str | None) -> None:
        super().__init__(_LISTING)
        self._namespace, self._scope = namespace, f"only namespace {namespace}" if namespace else ""
        self._contact: float | None = None

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._follow, group="watch", failed=self._failed)

    def last_contact(self) -> float | None:
        return self._contact

    def object_of(self, row: AlertRow) -> Ref | None:
        return row.about

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        alert: AlertRow = chosen.row
        facts = {"Object": alert.place, "Since": age(alert.since), "Runbook": alert.runbook, "Labels": alert.labels}
        text = [Paragraph(plain(alert.description or alert.summary)), GAP]
        text += [Paragraph(plain(fact), Text(f"{label:<9}", QUIET)) for label, fact in facts.items() if fact]
        self.app.push_screen(Notice(f"{alert.severity}: {alert.name}", text))

    async def _follow(self) -> None:
        await self.shell.load("cluster.live.watch", "cluster.live.shared_alerts", "diagnosis.extensions.firing")
        if saved := self.shell.saved:
            self._show(await saved.fetch(FiringAlerts()))
            return
        alerts = self.shell.watches.alerts
        while True:
            try:
                firing = await alerts.read()
            except Problem as problem:
                self._failed(problem.finding)
            else:
                self._contact = alerts.last_contact
                self._show(firing)
            await asyncio.sleep(alerts.expiry - time.monotonic())

    def _show(self, firing: list[Obj]) -> None:
        from shiftwright.diagnosis.extensions.firing import counts

        rows = (_row(alert) for alert in firing if counts(alert, self._namespace))
        self.table.replace({row.labels: row for row in rows})
        self.report(Health(loaded=True, scope=self._scope))

    def _failed(self, finding: Finding) -> None:
        if finding.id == "not-collected":
            summary = "The alerts were not saved, so nothing is known of them"
            finding = replace(finding, subject="alerts", summary=summary, fix=None)
        else:
            finding = replace(finding, summary=f"The alerts cannot be read: {finding.summary}")
        self.report(Health(self.health.loaded, finding, self._contact, self._scope))


def _row(alert: Obj) -> AlertRow:
    from shiftwright.diagnosis.extensions import alert_causes, firing

    labels = alert["labels"]
    return AlertRow(
        name=labels["alertname"],
        is_critical=firing.severity_of(alert) is Severity.ERROR,
        place=firing.place_of(alert),
        since=seconds(moment(alert.get("activeAt"))),
        summary=dig(alert, "annotations", "summary") or firing.description_of(alert),
        description=firing.description_of(alert),
        runbook=dig(alert, "annotations", "runbook_url", default=""),
        labels=", ".join(f"{key}={value}" for key, value in sorted(labels.items())),
        about=alert_causes.object_of(labels),
    )
