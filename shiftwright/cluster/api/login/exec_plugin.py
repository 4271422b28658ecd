"""Running a kubeconfig's exec plugin, as client-go's ExecCredential protocol has it."""

import asyncio
import base64
import os
import shlex
import signal
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from shiftwright.cluster.api.failures import LoginExpired
from shiftwright.cluster.api.login.kubeconfig_file import Cluster, Plugin
from shiftwright.cluster.api.login.tls import authority_of
from shiftwright.cluster.gate import Gate, LocalRequest

TIMEOUT = 12
_MAX_OUTPUT = 2**20
_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")


class Grant(Struct, frozen=True, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: datetime | None = None

    def __repr__(self) -> str:
        return "Grant(...)"


class _ExecCredential(Struct, rename="camel"):
    api_version: str
    status: Grant


async def run_plugin(plugin: Plugin, cluster: Cluster, gate: Gate) -> Grant:
    """Get a token or certificate from the plugin.

    Raises `LoginExpired`: a plugin that fails never leads to an anonymous request.
    """
    gate.permit(LocalRequest("credential-plugin", plugin.command))
    if plugin.api_version not in _VERSIONS:
        raise _failed(plugin, f"speaks {plugin.api_version}, where {' or '.join(_VERSIONS)} is needed")
    if plugin.interactive_mode == "Always":
        raise _failed(plugin, "always needs the terminal (interactiveMode: Always), and shiftwright cannot lend it")
    output = await _output(plugin, cluster)
    try:
        answer = msgspec.json.decode(output, type=_ExecCredential)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise _failed(plugin, "did not print an ExecCredential") from None
    grant = answer.status
    if answer.api_version != plugin.api_version:
        raise _failed(plugin, f"answered in {answer.api_version}, but the kubeconfig says {plugin.api_version}")
    if bool(grant.client_certificate_data) != bool(grant.client_key_data) or not (grant.token or grant.client_key_data):
        raise _failed(plugin, "gave neither a token nor a certificate with its key")
    return grant


async def _output(plugin: Plugin, cluster: Cluster) -> bytes:
    variables = {variable.name: variable.value for variable in plugin.env}
    try:
        process = await asyncio.create_subprocess_exec(
            plugin.command,
            *plugin.args,
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": _exec_info(plugin, cluster)},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,  # so that it cannot draw on the screen or take its keys
        )
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", error)
        raise _failed(plugin, f"cannot be started: {why}", plugin.install_hint) from None
    output, complaint = bytearray(), bytearray()
    try:
        async with asyncio.timeout(TIMEOUT):
            await asyncio.gather(_collect(process.stdout, output), _collect(process.stderr, complaint))
            await process.wait()
    except BaseException as error:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        if isinstance(error, TimeoutError):
            raise _failed(plugin, f"did not finish in {TIMEOUT} s", complaint.decode("utf-8", "replace")) from None
        raise
    if process.returncode:
        raise _failed(plugin, f"failed with exit code {process.returncode}", complaint.decode("utf-8", "replace"))
    return bytes(output)


async def _collect(stream: asyncio.StreamReader | None, into: bytearray) -> None:
    while stream and (chunk := await stream.read(2**16)):
        into += chunk[: _MAX_OUTPUT - len(into)]


def _exec_info(plugin: Plugin, cluster: Cluster) -> str:
    spec: dict[str, Any] = {"interactive": False}
    if plugin.provide_cluster_info:
        extensions = {str(named.get("name")): named.get("extension") for named in cluster.extensions}
        details = {
            "server": cluster.server,
            "tls-server-name": cluster.tls_server_name,
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
            "certificate-authority-data": base64.b64encode(authority_of(cluster)).decode(),
            "proxy-url": cluster.proxy_url,
            "disable-compression": cluster.disable_compression,
        }
        spec["cluster"] = {key: value for key, value in details.items() if value}
        spec["cluster"]["config"] = extensions.get("client.authentication.k8s.io/exec")
    return msgspec.json.encode({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}).decode()


def _failed(plugin: Plugin, what: str, said: str = "") -> LoginExpired:
    fix = f"Run `oc whoami` in a shell, where {shlex.quote(plugin.command)} can ask and explain; then try again."
    evidence = [line[:300] for line in said.strip().splitlines()[-8:]]
    return LoginExpired(plugin.command, f"No login: the credential plugin {plugin.command} {what}", fix, evidence)
