"""The values at which a release's playbooks stop, before they change anything."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from shiftwright.inventory.findings import at, error
from shiftwright.inventory.ids import REJECTED_VALUE
from shiftwright.inventory.model import Inventory, Opaque, Release
from shiftwright.inventory.release import DEPLOYMENT_NAMES
from shiftwright.inventory.variable_checks import if_read
from shiftwright.model.finding import Finding

_PLUGINS = {"flannel": 1, "nuage": 1, "contiv": 5, "calico": 6, "kuryr": 10, "nsx": 10}  # checked from this release on
_SDN, _PROVIDERS = "openshift_use_openshift_sdn", "openshift_master_identity_providers"
_UNSUPPORTED = "openshift_enable_unsupported_configurations"
_STRUCTURED = re.compile(
    "openshift_(build(defaults|overrides)_json|additional_(repos|projects)|hosted_routers|(node|master)_open_ports"
    "|crio_docker_gc_node_selector|master_(admission_plugin_config|audit_config|oauth_templates|identity_providers"
    "|htpasswd_users|image_policy_(config|allowed_registries_for_import)))|container_runtime_extra_storage"
)
_SECRETS = ("openshift_master_session_auth_secrets", "openshift_master_session_encryption_secrets")


class _Refusal(NamedTuple):
    name: str  # the variable whose line is named
    what: str
    fix: str
    for_lack: bool = False  # whether a variable in a file that could not be read might settle it


@dataclass(frozen=True)
class _Host:
    inventory: Inventory
    name: str
    release: Release

    def __call__(self, variable: str) -> Any:
        return self.inventory.value(self.name, variable)

    def text(self, variable: str) -> str:
        """Empty where it is unset, or only Ansible can know it."""
        return str(value) if isinstance(value := self(variable), str | int | float) else ""

    def may_be_true(self, variable: str) -> bool:
        return isinstance(self(variable), Opaque) or self.is_true(variable)

    def is_true(self, variable: str) -> bool:
        return self.inventory.is_true(self.name, variable)

    @property
    def deployment(self) -> tuple[str, str]:
        return next(((name, self.text(name)) for name in DEPLOYMENT_NAMES if self(name) is not None), ("", ""))


def rejected(inventory: Inventory) -> Iterator[Finding]:
    """The scale-up playbooks look at the masters and the new hosts, and the others at every host."""
    if not (release := inventory.release):
        return
    refusals: dict[tuple[Any, ...], Finding] = {}
    for name in inventory.members("masters", "new_masters", "new_nodes", "nodes"):
        host = _Host(inventory, name, release)
        for one in (one for since, check in _CHECKS if release >= (3, since) for one in check(host)):
            place = inventory.settings[name][one.name].place
            summary = f"The playbooks of 3.{release[1]} stop because {one.what}"
            finding = error(REJECTED_VALUE, place, summary, one.fix, at(place, f"{one.name}, as {name} gets it"))
            refusals.setdefault((place, one), if_read(inventory, [name], finding) if one.for_lack else finding)
    yield from refusals.values()


def _network_plugins(host: _Host) -> Iterator[_Refusal]:
    names = [f"openshift_use_{plugin}" for plugin, since in _PLUGINS.items() if host.release >= (3, since)]
    if chosen := [name for name in names if host.is_true(name)]:
        on = [*chosen, *([_SDN] if host(_SDN) is None or host.is_true(_SDN) else [])]
        if len(on) > 1:
            fix = f"Keep one network plug-in. {_SDN} is true unless you set it to false."
            yield _Refusal(chosen[-1], f"{' and '.join(on)} are each true", fix, host(_SDN) is None)


def _long_names(host: _Host) -> Iterator[_Refusal]:
    own = "openshift_kubelet_name_override" if host.release >= (3, 10) else "openshift_hostname"
    for name in (name for name in (own, "openshift_public_hostname") if len(host.text(name)) > 63):
        yield _Refusal(name, f"{name} is longer than 63 characters", "Give the host a shorter name.")


def _versions(host: _Host) -> Iterator[_Refusal]:
    name, kind = host.deployment
    if kind and kind not in ("origin", "openshift-enterprise"):
        yield _Refusal(name, f"{name} is neither origin nor openshift-enterprise", "Set it to one of the two.")
    origin_tag = r"v?\d+\.\d+.*" if host.release >= (3, 10) else r"v?\d+\.\d+\.\d+(-[\w.-]*)?"
    tag = origin_tag if kind == "origin" else r"v\d+(\.\d+)+(-\d+(\.\d+)*)?" if kind else ".*"
    minor = host.release[1]
    forms = {
        "openshift_image_tag": (f"latest|{tag}", f"v3.{minor}.0"),
        "openshift_pkg_version": ("-.*", f"-3.{minor}.0"),
        "openshift_release": (r"v?\d+(\.\d+){0,2}", f"v3.{minor}"),
    }
    for name, (form, example) in forms.items():
        if (text := host.text(name)) and not re.fullmatch(form, text):
            yield _Refusal(name, f"{name} does not have the form that they expect", f"Write it as in {example}.")


def _nfs(host: _Host) -> Iterator[_Refusal]:
    users = ["logging", "loggingops", "metrics"]
    if host.release < (3, 11):
        users += ["hosted_registry", "prometheus", "prometheus_alertmanager", "prometheus_alertbuffer"]
    for name in (f"openshift_{user}_storage_kind" for user in users):
        if host(name) == "nfs" and not host.may_be_true(_UNSUPPORTED):
            fix = f"If the cluster runs on NFS already, set {_UNSUPPORTED}=true."
            yield _Refusal(name, f"{name} is nfs", fix, True)


def _dnsmasq(host: _Host) -> Iterator[_Refusal]:
    if host.release < (3, 11) and not host.may_be_true(_UNSUPPORTED):
        for name in ("openshift_use_dnsmasq", "openshift_node_dnsmasq_install_network_manager_hook"):
            if host(name) is not None and not host.may_be_true(name):
                yield _Refusal(name, f"{name} is false", "Remove it: these releases need dnsmasq on each node.", True)


def _session_secrets(host: _Host) -> Iterator[_Refusal]:
    given = [host(name) for name in _SECRETS]
    if given == [None, None] or any(isinstance(one, Opaque) for one in given):
        return
    signing, encrypting = map(_structure, given)
    if isinstance(signing, list) and isinstance(encrypting, list) and len(signing) == len(encrypting):
        short = any(isinstance(one, str) and "{{" not in one and len(one) < 32 for one in signing)
        if not short and all(not isinstance(one, str) or "{{" in one or len(one) in (16, 24, 32) for one in encrypting):
            return
    fix = "Give two lists of one length: secrets of 32 or more characters to sign, and of 16, 24 or 32 to encrypt."
    yield _Refusal(_SECRETS[given[0] is None], "the session secrets do not fit together", fix, None in given)


def _htpasswd(host: _Host) -> Iterator[_Refusal]:
    manage, providers = "openshift_master_manage_htpasswd", _structure(host(_PROVIDERS))
    if host(manage) is None or host.may_be_true(manage) or not isinstance(providers, list):
        return
    for provider in (one for one in providers if isinstance(one, dict)):
        keys = sorted(provider.keys() & {"file", "fileName", "file_name", "filename"})
        if keys and provider.get("kind") == "HTPasswdPasswordIdentityProvider":
            fix = "Move the file to /etc/origin/master/htpasswd, name that in master-config.yaml, and remove the key."
            yield _Refusal(_PROVIDERS, f"an htpasswd provider has the key {keys[0]}, and {manage} is false", fix)


def _structures(host: _Host) -> Iterator[_Refusal]:
    for name in filter(_STRUCTURED.fullmatch, host.inventory.settings[host.name]):
        if isinstance(_structure(host(name)), str):
            fix = "Look for a missing bracket or quote. With single quotes, write True and False with a capital."
            yield _Refusal(name, f"{name} is neither JSON nor a Python list or dictionary", fix)


def _registry_login(host: _Host) -> Iterator[_Refusal]:
    name, kind = host.deployment
    if host("oreg_url") is not None:
        name, is_needed = "oreg_url", "registry.redhat.io" in host.text("oreg_url")
    else:
        is_needed = kind == "openshift-enterprise"
    if is_needed and host("oreg_auth_password") is None:
        fix = "Set oreg_auth_user and oreg_auth_password, or name a mirror of your own in oreg_url."
        yield _Refusal(name, "Red Hat's registry needs a login, and oreg_auth_password is not set", fix, True)


def _structure(value: Any) -> Any:
    """The value, or what it holds if it is JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


_CHECKS: tuple[tuple[int, Callable[[_Host], Iterator[_Refusal]]], ...] = (
    *((1, _network_plugins), (6, _dnsmasq), (7, _long_names), (9, _versions), (9, _nfs)),
    *((10, _session_secrets), (10, _htpasswd), (11, _structures), (11, _registry_login)),
)
