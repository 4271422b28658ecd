"""Putting what the server or the network did into the operator's words."""

import os
import re
import shlex
import socket
import ssl
from typing import Any

import aiohttp
import msgspec

from shiftwright.cluster.api import failures
from shiftwright.cluster.api.failures import ApiFailure, BadCertificate, Forbidden, LoginExpired, Unreachable
from shiftwright.cluster.api.login.kubeconfig import Target
from shiftwright.cluster.api.login.tls import client_expiry
from shiftwright.cluster.gate import ApiRequest
from shiftwright.model.objects import dig
from shiftwright.model.secret_values import HIDDEN
from shiftwright.text import quote

_MAX_MESSAGE = 2000
_CANNOT = re.compile(r'User "(?P<user>[^"]*)" cannot (?P<what>.*)')
# A server that cannot decode or accept an object quotes it, secrets and all, ahead of the reason.
_QUOTED_OBJECTS = re.compile(
    r"""(?<=patch: Invalid value: )"(?:[^"\\]|\\.)*+"?"""
    r"""|(?<=Invalid value: )(?=[^\s"]{0,200}\{)(?=.*(?:"[eE]nv":|Env:\[\])).*[}\]](?=: )"""
    r"""|(?<=error found in #)\d+ byte of .*""",
    re.DOTALL,
)
_MAY_HAVE_BEEN_APPLIED = "The change may or may not have been applied."
# Refusals that come as HTTP 500, before anything is written.
_REFUSED_WITH_500 = {
    "failed calling webhook": "Look at the pods behind the webhook that the message names.",
    "more than one PodDisruptionBudget": "Ask their owner to make the PodDisruptionBudgets' selectors disjoint.",
}
# What kube-aggregator's proxy answers for an APIService that is down.
_FROM_AGGREGATOR = ("service unavailable", "error trying to reach service")
_OTHERS: dict[int, tuple[type[ApiFailure], str | None]] = {
    404: (failures.NotFound, "Check the name and the namespace."),
    409: (failures.Conflict, "Look at the object as it is now, then plan again."),
    410: (failures.ResourceExpired, "Try again."),
    429: (failures.Throttled, "Wait a little, then try again."),
}
# OpenSSL's X509_V_ERR_ numbers.
_NOT_YET_VALID, _EXPIRED, _OTHER_NAME, _OTHER_ADDRESS = 9, 10, 62, 64


def status_in(body: bytes) -> dict[str, Any]:
    """The Status object in an answer; empty when something other than an API server wrote it."""
    try:
        status = msgspec.json.decode(body)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return {}
    return status if isinstance(status, dict) and status.get("kind") == "Status" else {}


def refusal(
    target: Target, request: ApiRequest, subject: str, code: int, body: bytes, retry_after: float | None = None
) -> ApiFailure:
    """The failure for an answer with a status other than 2xx."""
    status = status_in(body)
    said = str(status.get("message") or body.decode("utf-8", "replace")).strip()
    message = _QUOTED_OBJECTS.sub(HIDDEN, said).removeprefix('"" is invalid: ')[:_MAX_MESSAGE]
    cannot = _CANNOT.search(message) if code == 403 else None
    if code == 401 or (cannot and cannot["user"] == "system:anonymous" and not target.user_entry.as_user):
        return _login_refused(target, code)
    if code == 403:
        if cannot is None:
            return _denied(request, subject, status, message)
        fix = "Ask a cluster administrator for that permission, or log in as a user who has it: oc login"
        summary = f"Forbidden: {cannot['user']} may not {cannot['what']}".replace(' in API group ""', "")
        return Forbidden(subject, summary, fix, [message], status=code)
    if one_request := _failed_alone(request, subject, code, status, message):
        return one_request
    if code >= 500 or code in (407, 408):
        evidence = [f"{request}: HTTP {code}", message, "" if request.only_reads else _MAY_HAVE_BEEN_APPLIED]
        summary = f"The API server at {target.server} is unreachable or failing: HTTP {code}"
        fix = "Try again shortly. If it lasts, see which part is down: oc get --raw '/readyz?verbose'"
        unreachable = Unreachable(subject, summary, fix, evidence, status=code, retry_after=retry_after)
        unreachable.answer = message
        return unreachable
    if code < 400:
        return not_an_api(target, f"{request}: HTTP {code}, a redirect, which is never followed")
    kind, next_step = _OTHERS.get(code, (failures.Rejected, "Correct what the server's message names."))
    summary = message or f"The server answered {request} with HTTP {code}"
    failure = kind(subject, summary, next_step, [f"{request}: HTTP {code}"], status=code, retry_after=retry_after)
    if isinstance(failure, failures.NotFound):
        failure.names_an_object = bool(dig(status, "details", "name") or (status and message.endswith("not found")))
    return failure


def _denied(request: ApiRequest, subject: str, status: dict[str, Any], message: str) -> ApiFailure:
    """The failure for a 403 that is not about permissions. When admission refuses a write, the answer is known."""
    fix = "The server's message names the rule or policy that refuses this."
    if request.only_reads or not status:
        return Forbidden(subject, f"Forbidden: {message or request}", fix, status=403)
    causes = {dig(cause, "reason") for cause in dig(status, "details", "causes", default=[])}
    kind = failures.NamespaceTerminating if "NamespaceTerminating" in causes else failures.Rejected
    return kind(subject, message, fix, [f"{request}: HTTP 403"], status=403)


def _failed_alone(
    request: ApiRequest, subject: str, code: int, status: dict[str, Any], message: str
) -> ApiFailure | None:
    """The failure for a 5xx that says nothing against the API server as a whole."""
    evidence = [f"{request}: HTTP {code}"]
    if code == 500 and status:
        for words, fix in _REFUSED_WITH_500.items():
            if words in message:
                return failures.Rejected(subject, message, fix, evidence, status=code)
    evidence += [message, "" if request.only_reads else _MAY_HAVE_BEEN_APPLIED]
    api = re.match(r"/apis/([^/]+)/([^/]+)", request.path)
    if code == 503 and api and message.startswith(_FROM_AGGREGATOR):
        summary = f"The API server answers, but the server behind {api[1]}/{api[2]} does not"
        fix = f"See why: {shlex.join(['oc', 'describe', 'apiservice', f'{api[2]}.{api[1]}'])}"
        return failures.RequestFailed(subject, summary, fix, evidence, status=code)
    if code == 500 and status and "conversion webhook" in message:
        fix = "Look at the pods behind the conversion webhook that the message names."
        return failures.RequestFailed(subject, f"{subject} cannot be served: {message}", fix, evidence, status=code)
    return None


def not_an_api(target: Target, evidence: str) -> Unreachable:
    summary = f"The API is unreachable: what answers at {target.server} is not a Kubernetes API server"
    fix = "Check the server's address and port in the kubeconfig (oc whoami --show-server), and any proxy in between."
    return Unreachable(target.server, summary, fix, [evidence])


def connection_failure(target: Target, request: ApiRequest, error: Exception, proxy: str | None) -> ApiFailure:
    """The failure for a request that got no answer, or only part of one."""
    cause = getattr(error, "certificate_error", None) or getattr(error, "os_error", None) or error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return _untrusted(target, cause)
    if "ALERT" in str(cause) and re.search("CERTIFICATE|UNKNOWN_CA", str(cause)):
        summary = f"{target.server} does not accept the client certificate of user {target.user}"
        return BadCertificate(target.server, summary, "Get a fresh kubeconfig for this cluster.", [str(cause)])
    sent = not isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
    evidence = [
        f"Through the proxy {proxy}" if proxy else "",
        f"{request}: the answer was lost. {_MAY_HAVE_BEEN_APPLIED}" if sent and not request.only_reads else "",
    ]
    fix = f"Check the network, VPN or proxy, and that the API server runs: curl -k {quote(target.server)}/healthz"
    return Unreachable(target.server, f"The API server at {target.server} is unreachable: {_why(cause)}", fix, evidence)


def _why(cause: Exception) -> str:
    if isinstance(cause, TimeoutError):
        return "no answer in time"
    if isinstance(cause, socket.gaierror):
        return "the name does not resolve"
    if isinstance(cause, aiohttp.ClientHttpProxyError):
        return f"the proxy answered HTTP {cause.status}"
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({cause.reason})"
    if isinstance(cause, OSError) and cause.errno:
        return os.strerror(cause.errno).lower()
    if isinstance(cause, aiohttp.ClientResponseError):
        return "the answer is not HTTP"
    return str(cause) if type(cause) is ConnectionError else "the connection broke"


def _untrusted(target: Target, error: ssl.SSLCertVerificationError) -> BadCertificate:
    if error.verify_code in (_EXPIRED, _NOT_YET_VALID):
        what = "has expired" if error.verify_code == _EXPIRED else "is not valid yet"
        fix = "Check this machine's clock. If it is right, the cluster's certificates have to be renewed."
    elif error.verify_code in (_OTHER_NAME, _OTHER_ADDRESS):
        what = "is for another name"
        fix = "Use an address that the certificate names, or set tls-server-name in the kubeconfig."
    else:
        what = "is not signed by an authority that the kubeconfig trusts"
        fix = f"Get the cluster's CA, then: oc login {quote(target.server)} --certificate-authority=FILE"
    return BadCertificate(target.server, f"The certificate of {target.server} {what}", fix, [error.verify_message])


def _login_refused(target: Target, code: int) -> LoginExpired:
    summary = f"The login of {target.user} to {target.server} has expired or is not valid"
    if code == 403:
        summary = f"You are not logged in to {target.server}: the server sees an anonymous user"
    evidence = [f"HTTP {code} for context {target.context}", client_expiry(target.user_entry)]
    if target.server.startswith("http://"):
        evidence.append("As with kubectl, no credentials are sent to an http:// address.")
    return LoginExpired(target.server, summary, f"Log in again: oc login {quote(target.server)}", evidence, status=code)
