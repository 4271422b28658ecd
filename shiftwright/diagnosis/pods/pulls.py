"""Why an image cannot be pulled. The messages are those of containers/image, containerd and Docker."""

import re
from collections.abc import Sequence

from shiftwright.diagnosis.events import events_of, gist
from shiftwright.diagnosis.pods.failures import NODES, Failure, Reason
from shiftwright.diagnosis.pods.workloads import addressed
from shiftwright.model.finding import Ref
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

_INTERNAL = {
    "image-registry.openshift-image-registry.svc:5000": Ref("Deployment", "image-registry", "openshift-image-registry"),
    "docker-registry.default.svc:5000": Ref("DeploymentConfig", "docker-registry", "default"),
}
_WAY = "Check the registry, and the nodes' DNS, proxy and firewall on the way to it."
# Faults of the registry or the node, whatever the image: the message, what is wrong, and the advice.
_OF_THE_REGISTRY = (
    (r"no space left on device", f"the disk of {NODES} is full", "Free space for images on the node."),
    (
        r"toomanyrequests|Too Many Requests|rate limit",
        "the registry limits the rate of pulls",
        "Pull with an account that has a higher limit, or from a mirror. The kubelet tries again by itself.",
    ),
    (
        r"x509: certificate (has expired|is valid for)",
        "the registry's certificate has expired or is for another name",
        "Have the registry's certificate issued again.",
    ),
    (
        r"x509: ",
        "the nodes do not trust the registry's certificate",
        "Give the nodes its CA. On OpenShift 4 that is additionalTrustedCA in image.config.openshift.io/cluster.",
    ),
    (r"HTTP response to HTTPS client", "the registry does not serve TLS on that port", "Check its port and its TLS."),
    (r"no such host|server misbehaving", "the registry's name does not resolve", f"Check its spelling. {_WAY}"),
    (
        r"connection (refused|reset)|i/o timeout|no route to host|network is unreachable|handshake timeout"
        r"|Client\.Timeout|\b50[0234] [A-Z]|RegistryUnavailable",
        "the registry does not answer",
        _WAY,
    ),
)
_NAME = "Correct the image in the pod template, or push that image."
_LOGIN = "Check the pull secret of the pod or of its service account: it has to hold a valid login for this registry."
_OF_THE_IMAGE = (
    (r"InvalidImageName|invalid reference format", "that is no valid image name", "Correct it in the pod template."),
    (r"ErrImageNeverPull", "imagePullPolicy is Never, and the node lacks it", "Set imagePullPolicy to IfNotPresent."),
    (
        r"no image found in (manifest list|image index)|no match(ing manifest)? for",
        "it is not built for the node's architecture",
        "Use an image for that architecture, or select other nodes by kubernetes.io/arch.",
    ),
    (
        r"SignatureValidationFailed|Source image rejected|rejected by policy|is blocked in",
        "the cluster's image policy rejects it",
        "Use one that the policy allows. On OpenShift 4, see registrySources in image.config.openshift.io/cluster.",
    ),
    (r"manifest unknown|was deleted or has expired", "the registry has no such tag or digest", _NAME),
    (
        r"access to the resource is denied|repository does not exist",
        "the repository does not exist, or needs credentials that the pod lacks",
        f"Check the image's name. {_LOGIN}",
    ),
    (
        r"(?i)unauthorized|authentication required|invalid username|forbidden|denied|no basic auth",
        "the registry refuses the pod's credentials (unauthorized)",
        _LOGIN,
    ),
    (r"(?i)name unknown|not found", "the registry has no such repository or tag", _NAME),
)


def registry_of(image: str) -> str:
    host = image.partition("/")[0] if "/" in image else ""
    return host if re.search(r"[.:]|^localhost$", host) else "docker.io"


def is_bare(message: str) -> bool:
    """Whether it tells only of the back-off, and not of the error."""
    return bool(re.fullmatch(r'ImagePullBackOff(: Back-off pulling image "[^"]*")?', message))


def pull_message(cluster: Snapshot, one: Failure) -> str:
    """During the back-off, an older kubelet leaves the error only in the event."""
    if not is_bare(one.message):
        return one.message
    said = (event["message"] for event in events_of(cluster, "Pod", one.pod, "Failed"))
    return next((line for line in said if line.startswith(f'Failed to pull image "{one.image}"')), one.message)


def is_of_the_registry(message: str) -> bool:
    return any(re.search(pattern, message) for pattern, _, _ in _OF_THE_REGISTRY)


def why_no_image(cluster: Snapshot, alike: Sequence[Failure]) -> Reason:
    """`alike` want one image, or several from a registry that fails."""
    one = min(alike, key=lambda each: is_bare(pull_message(cluster, each)))
    message, registry = pull_message(cluster, one), registry_of(one.image)
    images = {each.image for each in alike}
    says = (
        f"cannot pull the image {one.image}"
        if len(images) == 1
        else f"cannot pull {len(images)} images from {registry}"
    )
    evidence = (gist(message, 400),)
    for pattern, why, fix in _OF_THE_REGISTRY:
        if re.search(pattern, message):
            cause = (_INTERNAL[registry],) if registry in _INTERNAL and fix == _WAY else ()
            return Reason(f"{says}: {why}", fix, evidence, caused_by=cause)
    unknown = "", f"Check its name, the pull secret and the way to the registry: oc describe pod {addressed(one.pod)}"
    why, fix = next(((why, fix) for pattern, why, fix in _OF_THE_IMAGE if re.search(pattern, message)), unknown)
    if not why or _LOGIN in fix:
        for event in events_of(cluster, "Pod", one.pod, "FailedToRetrieveImagePullSecret")[:1]:
            if secrets := re.search(r"pull secrets \(([^)]+)\)", event["message"]):
                why = f"its pull secret {secrets[1]} does not exist" + (f", and {why}" if why else "")
                fix = f"Create that Secret in {one.namespace}, or correct imagePullSecrets."
    source = one.image.split("/")[1] if registry in _INTERNAL else one.namespace
    if fix == _LOGIN and source != one.namespace:
        fix = (
            f"The image is in the project {source}. To let every pod of {one.namespace} pull all of that project's "
            "images: oc policy add-role-to-group system:image-puller "
            f"{quote(f'system:serviceaccounts:{one.namespace}')} -n {quote(source)}"
        )
    return Reason(f"{says}: {why}" if why else says, fix, evidence, of_template=True)
