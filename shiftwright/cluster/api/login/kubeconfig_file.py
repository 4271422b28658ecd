"""The kubeconfig format, and merging several files of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct

from shiftwright.model.finding import BadInput
from shiftwright.model.plain_yaml import load_documents, where_and_why

MAX_BYTES = 16 * 2**20
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_OPAQUE_KEYS = ("extension", "config", "as-user-extra")

Entry = TypeVar("Entry")


class Cluster(Struct, frozen=True, rename="kebab"):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: tuple[dict[str, Any], ...] = ()

    @property
    def fault(self) -> str | None:
        """What kubectl refuses in the entry."""
        if self.certificate_authority and self.certificate_authority_data:
            return "has both certificate-authority and certificate-authority-data"
        if self.insecure_skip_tls_verify and (self.certificate_authority or self.certificate_authority_data):
            return "has both a certificate authority and insecure-skip-tls-verify"
        if self.proxy_url and not self.proxy_url.lower().startswith(("http://", "https://", "socks5://")):
            return "has a proxy-url that is not http://, https:// or socks5://"
        return None


class Variable(Struct, frozen=True):
    name: str
    value: str = ""


class Plugin(Struct, frozen=True, rename="camel"):
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    api_version: str = ""
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = ""


class AuthProvider(Struct, frozen=True):
    name: str = ""
    config: dict[str, str] = {}


class User(Struct, frozen=True, rename="kebab"):
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    username: str = ""
    password: str = ""
    plugin: Plugin | None = msgspec.field(default=None, name="exec")
    auth_provider: AuthProvider | None = None
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}

    def __repr__(self) -> str:
        return "User(...)"

    @property
    def has_certificate(self) -> bool:
        return bool(self.client_certificate or self.client_certificate_data)

    @property
    def fault(self) -> str | None:
        """What kubectl refuses in the entry."""
        has_key = self.client_key or self.client_key_data
        faults = {
            "has both a token and a password": self.token and (self.username or self.password),
            "has both client-certificate and its -data": self.client_certificate and self.client_certificate_data,
            "has both client-key and client-key-data": self.client_key and self.client_key_data,
            "has a client certificate but no client-key": self.has_certificate and not has_key,
            "has both exec and auth-provider": self.plugin and self.auth_provider,
            "has an exec plugin with no command": self.plugin and not self.plugin.command,
            "has an exec plugin with no apiVersion": self.plugin and not self.plugin.api_version,
            "impersonates a group, uid or extra, but names no user in `as`": not self.as_user
            and (self.as_groups or self.as_uid or self.as_user_extra),
        }
        return next((fault for fault, found in faults.items() if found), None)


class Context(Struct, frozen=True):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


@dataclass(frozen=True)
class Kubeconfig:
    current_context: str = ""
    contexts: dict[str, Context] = field(default_factory=dict)
    clusters: dict[str, Cluster] = field(default_factory=dict)
    users: dict[str, User] = field(default_factory=dict)


def read_kubeconfigs(files: Iterable[Path], *, required: bool) -> Kubeconfig:
    """The files as one. The first to set the current context, or to define a name, wins whole."""
    merged = Kubeconfig()
    for path in files:
        later = _read(path, required)
        merged = Kubeconfig(
            merged.current_context or later.current_context,
            merged.contexts | later.contexts | merged.contexts,
            later.clusters | merged.clusters,
            later.users | merged.users,
        )
    return merged


def _read(path: Path, required: bool) -> Kubeconfig:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
        document = _without_nulls(next(load_documents(content), (0, None))[1] or {})
        if not isinstance(document, dict) or document.get("kind", "Config") != "Config":
            raise ValueError("it is not a mapping of kind Config")
        return Kubeconfig(
            _text(document.get("current-context", "")),
            _entries(document, "context", Context, path),
            _entries(document, "cluster", Cluster, path),
            _entries(document, "user", User, path),
        )
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not required:
            return Kubeconfig()
        fix = "Check the path given with --kubeconfig or in KUBECONFIG, and its permissions."
        raise BadInput(str(path), f"Cannot read the kubeconfig {path}: {error.strerror}", fix) from None
    except (yaml.YAMLError, ValueError, msgspec.ValidationError) as error:
        why = where_and_why(error) if isinstance(error, yaml.YAMLError) else error
        fix = "Correct it, or move it away and log in again with `oc login SERVER`."
        raise BadInput(str(path), f"{path} is not a valid kubeconfig: {why}", fix) from None


def _entries(document: dict[str, Any], kind: str, shape: type[Entry], path: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for named in msgspec.convert(document.get(f"{kind}s", []), list[dict[str, Any]]):
        name = _text(named.get("name", ""))
        if name in entries:
            raise ValueError(f"it defines {kind} {name} twice")
        try:
            entries[name] = msgspec.convert(_anchored(named.get(kind, {}), path.parent), shape)
        except msgspec.ValidationError as error:
            raise ValueError(f"{kind} {name}: {error}") from None
    return entries


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"a name has to be text, not {type(value).__name__}; put it in quotes")
    return value


def _anchored(entry: Any, folder: Path) -> Any:
    """The entry with its paths taken from the folder of the file that holds it."""
    if not isinstance(entry, dict):
        return entry
    anchored = {
        key: os.path.normpath(folder / value) if key in _PATH_KEYS and value and isinstance(value, str) else value
        for key, value in entry.items()
    }
    plugin = entry.get("exec")
    if isinstance(plugin, dict) and isinstance(command := plugin.get("command"), str) and os.sep in command:
        anchored["exec"] = plugin | {"command": os.path.normpath(folder / command)}
    return anchored


def _without_nulls(value: Any) -> Any:
    """The data without its nulls. Go reads null as the empty value, and writes `args: null` itself."""
    if isinstance(value, dict):
        return {
            key: inner if key in _OPAQUE_KEYS else _without_nulls(inner)
            for key, inner in value.items()
            if inner is not None
        }
    return [_without_nulls(inner) for inner in value] if isinstance(value, list) else value
