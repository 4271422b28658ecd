"""The firing alerts of a live cluster, from Thanos behind its Route, as `oc adm inspect-alerts` reads them."""

import asyncio
import re
import ssl
from contextlib import suppress

import aiohttp
import msgspec
from yarl import URL

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.failures import Forbidden
from shiftwright.cluster.api.login.tls import authority_of, tls_context
from shiftwright.cluster.api.proxies import proxy_for
from shiftwright.cluster.api.transport import read_up_to
from shiftwright.cluster.gate import ApiRequest
from shiftwright.diagnosis.extensions.firing import counts, has_watchdog
from shiftwright.model.address import Address, Obj
from shiftwright.model.alerts import INGRESS_CA, MAX_BYTES, THANOS_ROUTE, firing_in, unread_alerts
from shiftwright.model.objects import dig, holds

PORT = 443
SECONDS = 4.0
_REQUEST = ApiRequest("GET", "/api/v1/alerts")


async def firing_alerts(kube: Kube) -> list[Obj]:
    """The token goes only to the Route's host, and only once its certificate is verified."""
    host = await _host(kube)
    headers = dict((await kube.transport.credentials.current()).headers)
    if not headers.get("Authorization", "").startswith("Bearer "):
        raise unread_alerts("the monitoring Route needs a token, and this login has none: use oc login")
    if any(name.startswith("Impersonate-") for name in headers):
        raise unread_alerts("the monitoring Route does not support impersonation")
    tls, url = await _trusting(kube), URL.build(scheme="https", host=host, port=PORT, path=_REQUEST.path)
    kube.gate.permit(_REQUEST)
    try:
        async with asyncio.timeout(SECONDS):
            status, content = await _get(url, headers, tls, proxy_for(url, kube.target.cluster_entry.proxy_url))
    except (aiohttp.ClientConnectorCertificateError, ssl.SSLCertVerificationError):
        raise unread_alerts(f"the certificate of {host} cannot be verified") from None
    except TimeoutError:
        raise unread_alerts(f"{host} did not answer within {SECONDS:g} seconds") from None
    except aiohttp.ClientPayloadError:
        raise unread_alerts(f"the answer of {host} was cut short") from None
    except (aiohttp.ClientError, OSError):
        raise unread_alerts(f"{host} cannot be reached") from None
    if status in (401, 403):
        raise unread_alerts("reading them needs the ClusterRole cluster-monitoring-view")
    if len(content) > MAX_BYTES:
        raise unread_alerts(f"the answer of {host} is over the limit of {MAX_BYTES >> 20} MiB")
    with suppress(ValueError, RecursionError):
        if status == 200 and (alerts := firing_in(msgspec.json.decode(content))) is not None:
            if not has_watchdog(alerts) and not any(counts(one, None) for one in alerts):
                raise unread_alerts("not even Watchdog fires, so the platform's Prometheus is down or has no rules")
            return alerts
    raise unread_alerts(f"{host} answered with HTTP {status} and no list of alerts")


async def _host(kube: Kube) -> str:
    try:
        routes = await kube.read(THANOS_ROUTE)
    except Forbidden:
        raise unread_alerts(f"you may not read the Route {THANOS_ROUTE.namespace}/{THANOS_ROUTE.name}") from None
    for ingress in (one for route in routes for one in dig(route, "status", "ingress", default=[])):
        if holds({"status": ingress}, "Admitted") and re.fullmatch(
            r"[a-z0-9][a-z0-9.-]*", str(ingress.get("host", ""))
        ):
            return str(ingress["host"])
    raise unread_alerts("no router has admitted the monitoring Route" if routes else "there is no monitoring Route")


async def _trusting(kube: Kube) -> ssl.SSLContext:
    """The system's CAs, the kubeconfig's and the default router's, whatever insecure-skip-tls-verify says."""
    bundles = [authority_of(kube.target.cluster_entry).decode("ascii", "ignore")]
    with suppress(Forbidden):
        published = await kube.read(Address("configmaps", "openshift-config-managed", INGRESS_CA))
        bundles += [dig(one, "data", "ca-bundle.crt", default="") for one in published]
    context = tls_context(b"", b"", verify=True)
    for bundle in filter(None, bundles):
        with suppress(ssl.SSLError, ValueError, TypeError):
            context.load_verify_locations(cadata=bundle)
    return context


async def _get(url: URL, headers: dict[str, str], tls: ssl.SSLContext, proxy: URL | None) -> tuple[int, bytes]:
    connector = None
    if proxy and proxy.scheme.startswith("socks"):
        from shiftwright.cluster.api.socks import SocksConnector

        connector, proxy = SocksConnector.through(proxy), None
    async with (
        aiohttp.ClientSession(connector=connector) as session,
        session.get(url, headers=headers, ssl=tls, proxy=proxy, allow_redirects=False) as response,
    ):
        return response.status, await read_up_to(response.content, MAX_BYTES + 1)
