"""Telling OpenShift 3, OpenShift 4, MicroShift and plain Kubernetes apart on a live server."""

import asyncio

from shiftwright.cluster.api.discovery import LEGACY_GROUPS, Discovery
from shiftwright.cluster.api.failures import Forbidden, NotFound
from shiftwright.cluster.api.transport import Transport
from shiftwright.cluster.gate import ApiRequest
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig
from shiftwright.model.platform import Flavour, Platform, release_of

OPENSHIFT4_GROUPS = frozenset({"config.openshift.io", "machine.openshift.io"})
# Routes and SCCs are also installed on other clusters, as custom resources.
_OPENSHIFT_GROUPS = LEGACY_GROUPS - {"route.openshift.io", "security.openshift.io"}
_MICROSHIFT_VERSION = "/api/v1/namespaces/kube-public/configmaps/microshift-version"


async def detect_flavour(transport: Transport, discovery: Discovery) -> Platform:
    """The platform, but for OpenShift 4's own version, which is in an object."""
    groups, version = await asyncio.gather(discovery.groups(), _open_to_all(transport, "/version"))
    kubernetes = _git_version(version)
    if OPENSHIFT4_GROUPS & groups.keys():
        return Platform(Flavour.OPENSHIFT4, kubernetes)
    release, legacy = await asyncio.gather(*(_open_to_all(transport, path) for path in ("/version/openshift", "/oapi")))
    openshift = _git_version(release)
    if openshift == kubernetes:
        openshift = None
    if openshift or legacy.get("versions") or _OPENSHIFT_GROUPS & groups.keys():
        return Platform(Flavour.OPENSHIFT3, kubernetes, openshift and openshift.lstrip("v").partition("+")[0])
    if "security.openshift.io" in groups:
        microshift = await _open_to_all(transport, _MICROSHIFT_VERSION)
        if microshift or "security.internal.openshift.io" in groups:
            return Platform(Flavour.MICROSHIFT, kubernetes, dig(microshift, "data", "version"))
    return Platform(Flavour.KUBERNETES, kubernetes)


async def _open_to_all(transport: Transport, path: str) -> Obj:
    """A document that anyone may read where it exists, so that a refusal means what 404 does."""
    try:
        return await transport.json(ApiRequest("GET", path), path)
    except (NotFound, Forbidden):
        return {}


def _git_version(document: Obj) -> str | None:
    version = document.get("gitVersion")
    return version if isinstance(version, str) and release_of(version) else None
