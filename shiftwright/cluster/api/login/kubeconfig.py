"""Finding the cluster and the login, by the rules of client-go's clientcmd."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from shiftwright.cluster.api.login.kubeconfig_file import Cluster, Kubeconfig, User, read_kubeconfigs
from shiftwright.cluster.options import Options
from shiftwright.model.finding import BadInput, Finding, Problem, Severity
from shiftwright.model.ids import NO_KUBECONFIG
from shiftwright.text import quote, some

_PORTS = {"http": 80, "https": 443}


class NoKubeconfig(Problem):
    """Nothing is configured at all."""

    def __init__(self, files: Iterable[Path]) -> None:
        looked = tuple(f"{path} {'names no context' if path.exists() else 'does not exist'}" for path in files)
        fix = "Log in with `oc login SERVER`, or name a kubeconfig with --kubeconfig FILE."
        super().__init__(
            Finding(NO_KUBECONFIG, Severity.UNKNOWN, "kubeconfig", "No cluster is configured", looked, fix)
        )


@dataclass(frozen=True)
class Target:
    """The cluster that this process talks to, and the login it started with."""

    context: str
    cluster: str
    server: str
    user: str
    namespace: str | None
    files: tuple[Path, ...]
    context_is_fixed: bool = False  # named with --context, so the kubeconfig's current one never matters
    cluster_entry: Cluster = field(default_factory=Cluster, repr=False)
    user_entry: User = field(default_factory=User, repr=False)
    same_server_contexts: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def uses_certificate(self) -> bool:
        return self.user_entry.has_certificate


def load_target(options: Options) -> Target:
    files = kubeconfig_files(options)
    config = read_kubeconfigs(files, required=options.kubeconfig is not None)
    if not (config.contexts or options.context or config.current_context):
        raise NoKubeconfig(files)
    name = options.context or config.current_context
    if options.server and not options.context:
        name = next(_contexts_for(options.server, config, config.current_context), "")
    if not (name or options.server):
        fix = f"Choose one with --context NAME: {some(config.contexts)}"
        raise BadInput("kubeconfig", "The kubeconfig has no current context", fix, map(str, files))
    target = _target(config, name, files, fixed=bool(options.context)) if name else None
    if target is None or (options.server and not same_server(target.server, options.server)):
        found = f"Context {name} is not" if target else "The kubeconfig has no context"
        fix = f"Log in to it: oc login {quote(options.server)}"
        raise BadInput("kubeconfig", f"{found} for the run's cluster, {options.server}", fix, map(str, files))
    return replace(target, same_server_contexts=tuple(_contexts_for(target.server, config)))


def login_now(target: Target, *, refused: bool) -> Target:
    """The login that the files hold now for the same cluster; `target` itself when they hold none.

    `refused` says that the server no longer takes the old login, so that there is nothing to lose.
    """
    try:
        config = read_kubeconfigs(filter(Path.is_file, target.files), required=False)  # a pipe cannot be read twice
        preferred = [target.context] if target.context_is_fixed else [config.current_context, target.context]
        for name in _contexts_for(target.server, config, *preferred):
            fresh = _target(config, name, target.files, fixed=target.context_is_fixed)
            if name not in preferred and fresh.user != target.user:  # nobody chose to act as that user
                continue
            # Tunnels give different clusters one address; then only the authority tells them apart.
            same_authority = _authority(fresh.cluster_entry) == _authority(target.cluster_entry)
            if (same_authority or refused) and not _written_for_another_cluster(fresh, config):
                return fresh
    except (BadInput, OSError):  # as when the file is half written
        pass
    return target


def same_server(one: str, other: str) -> bool:
    return _endpoint(one) is not None and _endpoint(one) == _endpoint(other)


def kubeconfig_files(options: Options) -> tuple[Path, ...]:
    if options.kubeconfig:
        return (options.kubeconfig.absolute(),)
    if listed := os.environ.get("KUBECONFIG"):
        return tuple(dict.fromkeys(Path(name).absolute() for name in listed.split(os.pathsep) if name))
    return (Path.home() / ".kube/config",)


def _contexts_for(server: str, config: Kubeconfig, *preferred: str) -> Iterator[str]:
    for name in dict.fromkeys([*preferred, *config.contexts]):
        cluster = config.clusters.get(config.contexts[name].cluster) if name in config.contexts else None
        if cluster and same_server(cluster.server, server):
            yield name


def _written_for_another_cluster(fresh: Target, config: Kubeconfig) -> bool:
    """Whether the latest login went to another cluster, and into a user entry that this one shares."""
    current = config.contexts.get(config.current_context)
    if fresh.context_is_fixed or current is None or current.user != fresh.user:
        return False
    return not same_server(config.clusters.get(current.cluster, Cluster()).server, fresh.server)


def _authority(cluster: Cluster) -> tuple[str, str]:
    return cluster.certificate_authority, cluster.certificate_authority_data


def _target(config: Kubeconfig, name: str, files: tuple[Path, ...], *, fixed: bool) -> Target:
    if name not in config.contexts:
        near = get_close_matches(name, config.contexts, 1) or [known for known in config.contexts if name in known]
        fix = f"Did you mean {near[0]}?" if near else f"Its contexts are: {some(config.contexts) or 'none'}"
        raise BadInput("kubeconfig", f"The kubeconfig has no context {name}", fix, map(str, files))
    context = config.contexts[name]
    cluster, user = config.clusters.get(context.cluster), config.users.get(context.user, User())
    if cluster is None or _endpoint(cluster.server) is None:
        lack = "is not defined" if cluster is None else "has no server address like https://HOST:PORT"
        summary = f"Context {name} names cluster {context.cluster!r}, which {lack}"
        raise BadInput("kubeconfig", summary, "Log in again with `oc login SERVER`.", map(str, files))
    for entry, fault in ((f"Cluster {context.cluster}", cluster.fault), (f"User {context.user}", user.fault)):
        if fault:
            raise BadInput("kubeconfig", f"{entry} {fault}", "Correct the kubeconfig.", map(str, files))
    url = urlsplit(_with_scheme(cluster.server))
    server = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
    return Target(name, context.cluster, server, context.user, context.namespace or None, files, fixed, cluster, user)


def _with_scheme(server: str) -> str:
    return server if "://" in server else f"http://{server}"


def _endpoint(server: str) -> tuple[Any, ...] | None:
    try:
        url = urlsplit(_with_scheme(server))
        if url.scheme not in _PORTS or not url.hostname:
            return None
        return url.scheme, url.hostname, url.port or _PORTS[url.scheme], url.path.rstrip("/")
    except ValueError:
        return None
