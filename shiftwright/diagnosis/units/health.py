"""Whether a running daemon answers. Where it cannot be asked, that is said, and the unit's state has to do."""

import re
from contextlib import suppress
from dataclasses import replace

from shiftwright.diagnosis.units.command_line import CommandLine, command_line
from shiftwright.diagnosis.units.configuration import config_of
from shiftwright.diagnosis.units.fault import unit_finding, unit_on_host
from shiftwright.diagnosis.units.roles import SERVES_API, UnitRole, unit_role
from shiftwright.model.finding import BadInput, Finding, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.health import AskHealth
from shiftwright.probes.systemd import EnvironmentFile, Unit

HEALTH_UNVERIFIED = declare("health-unverified", "A unit runs, and its health endpoint could not be asked.")
UNIT_HEALTHY = declare("unit-healthy", "A unit's health endpoint answers that it is healthy.")
UNIT_UNHEALTHY = declare(
    "unit-unhealthy", "A daemon runs, but its health endpoint fails, or its process was stopped by a signal."
)

_ETCD_CONF = "/etc/etcd/etcd.conf"


def has_endpoint(name: str) -> bool:
    return unit_role(name) in (UnitRole.ETCD, *SERVES_API, UnitRole.NODE)


def health_of(cluster: Snapshot, host: str, unit: Unit) -> Finding:
    """Ask the unit's health endpoint: `info` if healthy, an error if not, and a warning if it cannot be asked."""
    who, why = unit_on_host(host, unit), "its settings do not say where it listens"
    try:
        if question := _question(cluster, host, unit):
            reply = cluster.read(question)
            if reply.healthy:
                return unit_finding(UNIT_HEALTHY, Severity.INFO, host, unit, f"{question.url} {reply.said}")
            fix = "Read its log. Then look at what it needs: etcd, etcd's peers, or a node's runtime."
            return unit_finding(
                UNIT_UNHEALTHY, Severity.ERROR, host, unit, f"{who} runs, but {question.url} {reply.said}", fix=fix
            )
        if unit_role(unit.name) is UnitRole.NODE:
            return unit_finding(UNIT_HEALTHY, Severity.INFO, host, unit, "its settings name no endpoint to ask")
    except Unread as unread:
        why = unread.finding.summary
    summary = f"{who} runs, but its health endpoint could not be asked, so only the process is known to be up"
    return unit_finding(HEALTH_UNVERIFIED, Severity.WARNING, host, unit, summary, (why,))


def etcd_urls(cluster: Snapshot, host: str, unit: Unit) -> list[str]:
    """Where etcd listens for clients."""
    settings = etcd_settings(cluster, host, unit)
    urls = settings.option("--listen-client-urls") or settings.variable("ETCD_LISTEN_CLIENT_URLS") or ""
    return [url.strip().rstrip("/") for url in urls.split(",") if url.strip()]


def _question(cluster: Snapshot, host: str, unit: Unit) -> AskHealth | None:
    with suppress(BadInput):  # an address or path in the host's files that makes no sense
        if unit_role(unit.name) is UnitRole.ETCD:
            return _etcd_question(cluster, host, unit)
        if unit.name == "kubelet.service":
            return AskHealth(host, "http://127.0.0.1:10248/healthz")
        if unit_role(unit.name) is UnitRole.NODE:
            return _node_question(cluster, host, unit)
        return _api_question(cluster, host, unit)
    return None


def etcd_settings(cluster: Snapshot, host: str, unit: Unit) -> CommandLine:
    """etcd's command line and variables. It reads etcd.conf as a pod or a container too."""
    if not any(file.path == _ETCD_CONF for file in unit.environment_files):
        unit = replace(unit, environment_files=(EnvironmentFile(_ETCD_CONF, True), *unit.environment_files))
    return command_line(cluster, host, unit)


def _etcd_question(cluster: Snapshot, host: str, unit: Unit) -> AskHealth | None:
    settings = etcd_settings(cluster, host, unit)
    certificate, key = (settings.variable(f"ETCD_PEER_{kind}_FILE") for kind in ("CERT", "KEY"))
    for url in etcd_urls(cluster, host, unit):
        return AskHealth(host, f"{_local(url)}/health", (certificate, key) if certificate and key else None)
    return None


def _node_question(cluster: Snapshot, host: str, unit: Unit) -> AskHealth | None:
    """OpenShift 3 turns the kubelet's own health port off, so its main port is asked."""
    config = config_of(cluster, host, command_line(cluster, host, unit))
    bound = dig(config and config.data, "servingInfo", "bindAddress")
    return AskHealth(host, f"{_local(f'https://{bound}')}/healthz", refusal_counts=True) if bound else None


def _api_question(cluster: Snapshot, host: str, unit: Unit) -> AskHealth | None:
    command = command_line(cluster, host, unit)
    config = config_of(cluster, host, command)
    bound = dig(config and config.data, "servingInfo", "bindAddress")
    url = f"https://{bound}" if bound else None
    # The single master ignores --listen once it has a configuration file; the split API lets it override that.
    if unit_role(unit.name) is UnitRole.API:
        url = command.option("--listen") or url
    return AskHealth(host, f"{_local(url)}/healthz/ready") if url else None


def _local(url: str) -> str:
    return re.sub(r"//(0\.0\.0\.0|\[::\])?:", "//127.0.0.1:", url.rstrip("/"))
