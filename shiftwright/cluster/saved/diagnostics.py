"""What a must-gather or an Insights archive holds besides objects: logs, alerts and etcd's own status."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from shiftwright.cluster.saved.files import SavedFile
from shiftwright.cluster.saved.log_ends import ANY_HOST, host_of, is_second_try, log_in
from shiftwright.model.address import Obj, Source
from shiftwright.model.alerts import firing_in, unread_alerts
from shiftwright.model.finding import BadInput
from shiftwright.model.sources import ContainerLog, EtcdInfo, FiringAlerts, NodeLog

_KUBELETS_STAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) ")
_ETCD = re.compile(r"(?:^|/)etcd_info/(member_list|endpoint_status|endpoint_health|alarm_list)\.json$")
_ALERTS = re.compile(r"(?:^|/)(?:monitoring/(?:prometheus/rules|alerts)|config/alerts)\.json$")


class Diagnostics:
    def __init__(self, files: Sequence[SavedFile]) -> None:
        second_tries_last = sorted(files, key=lambda file: is_second_try(file.name))
        self._logs = {log: file for file in second_tries_last if file.log_end and (log := log_in(file.name))}
        self._etcd = {found[1]: file for file in files if (found := _ETCD.search(file.name))}
        self._alerts = [file for file in files if _ALERTS.search(file.name)]

    def answer(self, source: Source[Any]) -> Any:
        """None for what is not here, or is damaged. Raises Problem for alerts that are here and cannot be read."""
        if isinstance(source, ContainerLog) and (file := self._logs.get(source)):
            lines = [_KUBELETS_STAMP.sub("", line) for line in file.last_lines()]
            return None if is_second_try(file.name) and not lines else lines
        if isinstance(source, NodeLog):
            return self._journal(replace(source, unit=f"{source.unit.removesuffix('.service')}.service")) or None
        if isinstance(source, EtcdInfo):
            return {name: said for name, file in self._etcd.items() if (said := _json_in(file)) is not None} or None
        return self._firing() if isinstance(source, FiringAlerts) and self._alerts else None

    def _firing(self) -> list[Obj]:
        for file in self._alerts:
            if (alerts := firing_in(_json_in(file))) is not None:
                return alerts
        raise unread_alerts(f"{self._alerts[0].name.rpartition('/')[2]} is empty or damaged")

    def _journal(self, log: NodeLog) -> list[str]:
        if log in self._logs and (own := self._logs[log].last_lines()):
            return [line for line in own if not line.startswith("-- ")]
        shared = self._logs.get(replace(log, node=ANY_HOST))
        lines = shared.last_lines() if shared else []
        # A journal may name a host without its domain, and a Node may be named so.
        short = log.node.partition(".")[0]
        exact = [line for line in lines if host_of(line) in (log.node, short)]
        return exact or [line for line in lines if str(host_of(line)).startswith(f"{log.node}.")]


def _json_in(file: SavedFile) -> Any:
    with suppress(BadInput, ValueError, RecursionError):
        return json.loads(file.text())
    return None
