"""The `oidc` auth-provider. The kubernetes package renews its tokens.

That package is large, and waits for a provider without limit, so this module runs it in a process of its own,
as a credential plugin.
"""

import base64
import json
import os
import ssl
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from shiftwright.cluster.api.failures import LoginExpired
from shiftwright.cluster.api.login.exec_plugin import Grant, run_plugin
from shiftwright.cluster.api.login.kubeconfig import Target
from shiftwright.cluster.api.login.kubeconfig_file import Plugin, Variable
from shiftwright.cluster.atomic_write import atomic_write
from shiftwright.cluster.gate import Gate

_PROTOCOL = "client.authentication.k8s.io/v1"
_REQUEST = "SHIFTWRIGHT_OIDC_RENEWAL"
_LONG_EXPIRED = "e30.eyJleHAiOjF9.x"  # {"exp":1}; the package renews only when it is shown such a token


async def oidc_grant(settings: dict[str, str], target: Target, gate: Gate) -> Grant:
    token = settings.get("id-token", "")
    if (end := _end_of(token)) and end.timestamp() > time.time() + 10:
        return Grant(token, expiration_timestamp=end)
    if not settings.get("refresh-token"):
        return Grant(token)  # the server has the last word on it
    request = Variable(_REQUEST, json.dumps({"settings": settings, "files": list(map(str, target.files))}))
    try:
        plugin = Plugin(sys.executable, ("-P", "-m", __name__), (request,), _PROTOCOL)
        token = (await run_plugin(plugin, target.cluster_entry, gate)).token or ""
    except LoginExpired as failure:
        summary = f"The login of {target.user} has expired, and {settings.get('idp-issuer-url')} did not renew it"
        fix = "Log in at the identity provider again."
        raise LoginExpired(target.server, summary, fix, failure.finding.evidence[-1:]) from None
    return Grant(token, expiration_timestamp=_end_of(token))


def _end_of(token: str) -> datetime | None:
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return datetime.fromtimestamp(claims["exp"], UTC)
    except (LookupError, TypeError, ValueError, OverflowError):
        return None


def _renewed(settings: dict[str, str]) -> dict[str, str]:
    import certifi
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    # Given no authority, the package would trust any certificate.
    authority = ssl.get_default_verify_paths().cafile or certifi.where()
    renewed = {"client-secret": "", "idp-certificate-authority": authority}
    renewed |= {key: value for key, value in settings.items() if value} | {"id-token": _LONG_EXPIRED}
    config = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {}}],
        "users": [{"name": "only", "user": {"auth-provider": {"name": "oidc", "config": renewed}}}],
    }
    KubeConfigLoader(config, "only").load_and_set(Configuration())  # type: ignore[no-untyped-call]
    if renewed["id-token"] == _LONG_EXPIRED:
        raise ValueError("the provider gave no new token")
    return renewed


def _write_back(files: Iterable[str], before: dict[str, str], after: dict[str, str]) -> None:
    """Write the renewed tokens into the kubeconfigs.

    A refresh token may be good for one use. Without its successor in the file, `oc` would be logged out.
    """
    for path in (Path(name).resolve() for name in files):
        with suppress(OSError):
            if before["refresh-token"].encode() not in (content := path.read_bytes()):
                continue
            for key in filter(before.get, ("refresh-token", "id-token")):
                content = content.replace(before[key].encode(), after[key].encode())
            with atomic_write(path) as file:
                file.write(content)


def _act_as_plugin() -> None:
    request = json.loads(os.environ[_REQUEST])
    try:
        renewed = _renewed(request["settings"])
    except Exception as error:  # three libraries' worth, and all mean the same to the operator
        sys.exit(f"{type(error).__name__}: {error}")
    if renewed["refresh-token"] != request["settings"]["refresh-token"]:
        _write_back(request["files"], request["settings"], renewed)
    print(json.dumps({"apiVersion": _PROTOCOL, "kind": "ExecCredential", "status": {"token": renewed["id-token"]}}))


if __name__ == "__main__":
    _act_as_plugin()
