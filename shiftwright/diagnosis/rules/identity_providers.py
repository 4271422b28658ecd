"""Identity providers that the authentication operator cannot apply.

The messages are those of cluster-authentication-operator's pkg/controllers/configobservation/oauth and
pkg/operator/datasync.
"""

import re
from collections.abc import Iterator

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import EDITS, last_edit
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.needs import read
from shiftwright.model.objects import condition, dig, holds, name_of, since
from shiftwright.model.resources import CLUSTER_OPERATORS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

IDENTITY_PROVIDER = declare(
    "identity-provider",
    "The authentication operator cannot apply an identity provider: a Secret or ConfigMap is missing or invalid, the "
    "CA does not sign the issuer's certificate, or the issuer does not answer.",
)

_OAUTH, _CONFIG = Address("oauths.config.openshift.io", name="cluster"), "openshift-config"
_REFUSED = re.compile(r"failed to apply IDP (?P<provider>.+?) config: (?P<error>.*)")
_INVALID = re.compile(rf"error validating (?P<kind>secret|configMap) {_CONFIG}/(?P<name>[\w.-]+): (?P<error>.*)")
_NOT_FOUND = re.compile(r'(secret|configmap)s? \\?"([\w.-]+)\\?" not found')
_KEY = re.compile(r"""(?:required key:|no CA data at key|a value for the) \\?["']([\w.-]+)""")
_KEYS = {"fileData": "htpasswd", "ca": "ca.crt", "tlsClientCert": "tls.crt", "tlsClientKey": "tls.key"}


@rule(
    Layer.SERVICES,
    needs.OPERATORS,
    read(_OAUTH.resource, "spec.identityProviders", EDITS, names=["cluster"]),
    optional="identity providers",
)
def identity_providers(cluster: Snapshot) -> Iterator[Finding]:
    operator = next((one for one in cluster.all(CLUSTER_OPERATORS) if name_of(one) == "authentication"), {})
    lines = (
        str(condition(operator, "Degraded").get("message") or "").splitlines() if holds(operator, "Degraded") else []
    )
    if not (errors := [found for line in lines if (found := _REFUSED.search(line) or _INVALID.search(line))]):
        return
    read = cluster.attempt(cluster.get, _OAUTH)
    oauth = {} if isinstance(read, Unread) else read or {}
    providers = dig(oauth, "spec", "identityProviders", default=[])
    for found in errors:
        said = found.groupdict()
        is_its = (
            one for one in providers if one.get("name") == said.get("provider") or said.get("name") in _references(one)
        )
        provider: Obj = next(is_its, {})
        name = provider.get("name") or said.get("provider")
        what, fix = _of_object(said, provider) or _of_issuer(said["error"], _settings(provider))
        yield Finding(
            IDENTITY_PROVIDER,
            Severity.ERROR,
            "oauth/cluster",
            f"{f'Identity provider {name}' if name else 'An identity provider'} is not applied: {what}",
            (f"The authentication operator says: {found[0][:400]}", *last_edit(cluster, "OAuth", oauth)),
            fix,
            about=Ref("OAuth", "cluster"),
            since=since(operator, "Degraded"),
            impact=Impact.ROUTES,
            breaks=(links.operator_cause("authentication"),),
            caused_by=(links.ROUTER,) if re.search(r"\.apps\.", said["error"]) and "x509" not in said["error"] else (),
        )


def _settings(provider: Obj) -> Obj:
    return next((value for value in provider.values() if isinstance(value, dict)), {})


def _references(provider: Obj) -> dict[str, str]:
    """The key that it reads from each Secret and ConfigMap, by that object's name."""
    named = ((dig(value, "name"), field) for field, value in _settings(provider).items())
    return {name: _KEYS.get(field, field) for name, field in named if isinstance(name, str) and name}


def _of_object(said: dict[str, str], provider: Obj) -> tuple[str, str] | None:
    """What is wrong with a Secret or ConfigMap, and the advice."""
    error, references = said["error"], _references(provider)
    absent, lacking = _NOT_FOUND.search(error), _KEY.search(error)
    name = said.get("name") or (absent and absent[2])
    name = name or next((one for one, key in references.items() if lacking and key == lacking[1]), None)
    if not name:
        return None
    key = lacking[1] if lacking else references.get(name, "KEY")
    is_map = (said.get("kind") or (absent[1] if absent else "")).lower() == "configmap" or key == "ca.crt"
    kind, source = "ConfigMap" if is_map else "Secret", f"-n {_CONFIG} --from-file={quote(key)}=<FILE>"
    if absent:
        create = f"oc create {'configmap' if is_map else 'secret generic'} {quote(name)} {source}"
        return (
            f"its {kind} {_CONFIG}/{name} does not exist",
            f"Correct the name with `oc edit oauth cluster`, or: {create}",
        )
    what = f"has no key {key}" if lacking else f"is not valid ({error.strip(' [:')[:120]})"
    return f"its {kind} {_CONFIG}/{name} {what}", f"Set it: oc set data {kind.lower()}/{quote(name)} {source}"


def _of_issuer(error: str, settings: Obj) -> tuple[str, str]:
    """What is wrong with the way to an OpenID issuer, and the advice."""
    issuer, ca = f"the issuer {settings.get('issuer') or ''}".strip(), dig(settings, "ca", "name")
    if "unknown authority" in error and ca:
        command = f"oc set data configmap/{quote(ca)} -n {_CONFIG} --from-file=ca.crt=FILE"
        what = f"its CA ConfigMap {_CONFIG}/{ca} does not hold the CA that signs the certificate of {issuer}"
        return what, f"Get that CA's chain from whoever runs the issuer. This replaces the present one: {command}"
    if "unknown authority" in error:
        fix = f"Put the issuer's CA into a ConfigMap of {_CONFIG} as ca.crt, and name it in the provider's `ca`."
        return f"the CA that signs the certificate of {issuer} is not trusted", fix
    if "x509: " in error:
        what = f"the certificate of {issuer} is refused ({error.partition('x509: ')[2][:160]})"
        return what, "Whoever runs the issuer has to renew its certificate, for the name in the issuer's URL."
    if found := re.search(
        r"no such host|connection refused|timeout|deadline exceeded|no route to host|EOF|status 5\d\d", error
    ):
        fix = "Check the issuer's URL, and that the cluster's DNS, proxy and firewall let the control plane reach it."
        return f"{issuer} does not answer ({found[0]})", fix
    if found := re.search(r"status 4\d\d|decode metadata|invalid metadata", error):
        fix = "Correct the URL. It is the part before /.well-known/openid-configuration: oc edit oauth cluster"
        return f"{issuer} gives no OpenID configuration ({found[0]})", fix
    return error[:200], "Correct the provider: oc edit oauth cluster"
