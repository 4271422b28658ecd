"""Kubeconfigs for a control plane, connections made from them, and what kubectl makes of them."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager

import yaml

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.login.kubeconfig import load_target
from shiftwright.cluster.gate import Gate
from shiftwright.cluster.options import Options
from shiftwright.model.finding import Problem
from tests.lab.parts import part


def inline(blob):
    return base64.b64encode(blob.bytes()).decode()


def cluster_of(plane, **settings):
    """A cluster entry. Write `_` for `-` in a key, and None to leave one out."""
    entry = {"server": plane.server, "certificate_authority_data": inline(plane.ca.cert_pem)} | settings
    return {key.replace("_", "-"): value for key, value in entry.items() if value is not None}


def write_kubeconfig(path, *, clusters=None, users=None, contexts=None, current=None):
    """`contexts` maps a name to (cluster, user) or (cluster, user, namespace)."""
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": entry} for name, entry in (clusters or {}).items()],
        "users": [{"name": name, "user": entry} for name, entry in (users or {}).items()],
        "contexts": [
            {"name": name, "context": dict(zip(("cluster", "user", "namespace"), entry, strict=False))}
            for name, entry in (contexts or {}).items()
        ],
        "current-context": current,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(config), "utf-8")
    return path


def one_login(path, cluster, user="operator", namespace=None):
    """`user` is an entry, or the name of one of the control plane's users."""
    entry = {"token": f"{user}-token"} if isinstance(user, str) else user
    contexts = {"lab": ("lab", "me", namespace)}
    return write_kubeconfig(path, clusters={"lab": cluster}, users={"me": entry}, contexts=contexts, current="lab")


@asynccontextmanager
async def connected(kubeconfig=None, *, read_only=False, **options):
    kube = Kube(load_target(Options(kubeconfig=kubeconfig, **options)), Gate(read_only))
    try:
        yield kube
    finally:
        await kube.close()


async def kubectl_is(kubeconfig=None, context=None):
    """Whom the server takes kubectl for; None when kubectl fails."""
    flags = [f"--{flag}={value}" for flag, value in (("kubeconfig", kubeconfig), ("context", context)) if value]
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(part("kubectl"), *flags, "auth", "whoami", "-ojson", **pipes)
    output, _ = await process.communicate()
    return None if process.returncode else json.loads(output)["status"]["userInfo"]["username"]


async def agree(expected, kubeconfig=None, context=None):
    """Both act as the user `expected`; or both fail, shiftwright with the Problem `expected`."""
    assert await kubectl_is(kubeconfig, context) == (expected if isinstance(expected, str) else None)
    try:
        async with connected(kubeconfig, context=context, read_only=True) as kube:
            assert await kube.whoami() == expected
            return None
    except Problem as problem:
        assert type(problem) is expected, problem.finding
        assert problem.finding.fix
        return problem.finding


def certificate_user(plane, name="carol", **validity):
    issued = plane.ca.issue_cert("client.example", common_name=name, **validity)
    return {
        "client-certificate-data": inline(issued.cert_chain_pems[0]),
        "client-key-data": inline(issued.private_key_pem),
    }
