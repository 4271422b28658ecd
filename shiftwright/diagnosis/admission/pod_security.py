"""The baseline and restricted Pod Security Standards. Mirrors k8s.io/pod-security-admission/policy."""

from collections.abc import Iterator
from typing import Any

from shiftwright.diagnosis.admission.review import Refusal, Review, namespace_object
from shiftwright.diagnosis.causes import POD_SECURITY, SCC
from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig, labels_of
from shiftwright.model.platform import Flavour, release_of
from shiftwright.text import quote

ENFORCE = "pod-security.kubernetes.io/enforce"
_NEWEST = 34
_CAPABILITIES = {
    "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
    "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}  # fmt: skip
_VOLUMES = {
    "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret",
}  # fmt: skip
_PROFILES = ("RuntimeDefault", "Localhost")
# Each with the minor version of Kubernetes that first allowed it.
_SELINUX_TYPES = {"": 0, "container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}
SAFE_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}


def pod_security(review: Review) -> Iterator[Refusal]:
    labels = labels_of(namespace_object(review.cluster, review.namespace))
    is_microshift = review.cluster.platform.flavour is Flavour.MICROSHIFT
    level = labels.get(ENFORCE, "restricted" if is_microshift else "privileged")
    if level == "privileged":
        return
    releases = (release_of(labels.get(f"{ENFORCE}-version")), review.cluster.platform.kubernetes_release)
    minor = min((release[1] for release in releases if release), default=_NEWEST)
    broken = list(_baseline(review.pod, minor))
    needed = "privileged" if broken else "baseline"
    if level != "baseline":
        broken += _restricted(review.pod, minor)
    if broken:
        rule = f"Pods are refused: namespace {review.namespace} enforces the {level} Pod Security Standard"
        fix = (
            "Change the pod template to meet it. If the pod needs this access, and everything in the namespace "
            f"may have it: oc label namespace {quote(review.namespace)} {ENFORCE}={quote(needed)} --overwrite"
        )
        if is_microshift and any(refusal.cause == SCC for refusal in review.refusals):
            fix = (
                "Fix the SCC first, and diagnose again. MicroShift sets a namespace's level from the SCCs of its "
                "service accounts, unless the label was set by hand or the namespace is one of the platform's."
            )
        yield Refusal(POD_SECURITY, rule, fix, tuple(dict.fromkeys(broken)))


def volume_type(volume: Obj) -> str:
    return next((key for key in volume if key != "name"), "emptyDir")


def effective(pod: Obj, container: Obj, *path: str) -> Any:
    """A security setting of the container, or else that of the pod."""
    return dig(container, "securityContext", *path, default=dig(pod, "spec", "securityContext", *path))


def _contexts(pod: Obj) -> Iterator[tuple[str, Obj]]:
    yield "the pod", pod["spec"].get("securityContext") or {}
    for container in containers_of(pod):
        yield f"container {container['name']}", container.get("securityContext") or {}


def _baseline(pod: Obj, minor: int) -> Iterator[str]:
    spec = pod["spec"]
    yield from (f"the pod sets {field}" for field in ("hostNetwork", "hostPID", "hostIPC") if spec.get(field))
    yield from (f"volume {each['name']} is a hostPath" for each in spec.get("volumes") or [] if "hostPath" in each)
    for sysctl in dig(spec, "securityContext", "sysctls", default=[]):
        if SAFE_SYSCTLS.get(sysctl["name"], minor + 1) > minor:
            yield f"the pod sets the sysctl {sysctl['name']}"
    for key, value in annotations_of(pod).items():
        allowed = value in ("", "runtime/default") or value.startswith("localhost/")
        if key.startswith("container.apparmor.security.beta.kubernetes.io/") and not allowed:
            yield f"the annotation {key} is {value}"
    for who, context in _contexts(pod):
        yield from (f"{who} {text}" for text in _baseline_context(context, minor))
    for container in containers_of(pod):
        who = f"container {container['name']}"
        yield from (f"{who} uses host port {p['hostPort']}" for p in container.get("ports") or [] if p.get("hostPort"))
        handlers = [container.get(f"{kind}Probe") for kind in ("liveness", "readiness", "startup")]
        handlers += [dig(container, "lifecycle", hook) for hook in ("postStart", "preStop")]
        if minor >= 34 and any(dig(each, way, "host") for each in handlers for way in ("httpGet", "tcpSocket")):
            yield f"{who} sets a host in a probe or hook"


def _baseline_context(context: Obj, minor: int) -> Iterator[str]:
    if context.get("privileged"):
        yield "is privileged"
    if dig(context, "windowsOptions", "hostProcess"):
        yield "is a Windows host process"
    if context.get("procMount") not in (None, "Default"):
        yield f"sets procMount {context['procMount']}"
    for name in dig(context, "capabilities", "add", default=[]):
        if name not in _CAPABILITIES:
            yield f"adds the capability {name}"
    for field in ("appArmorProfile", "seccompProfile") if minor >= 19 else ("appArmorProfile",):
        if dig(context, field, "type") not in (None, *_PROFILES):
            yield f"sets {field} {context[field]['type']}"
    selinux = context.get("seLinuxOptions") or {}
    if selinux.get("user") or selinux.get("role") or _SELINUX_TYPES.get(selinux.get("type", ""), minor + 1) > minor:
        yield "sets an SELinux user, role or type that is not allowed"


def _restricted(pod: Obj, minor: int) -> Iterator[str]:
    linux = minor < 25 or dig(pod, "spec", "os", "name") != "windows"
    for volume in pod["spec"].get("volumes") or []:
        if volume_type(volume) not in _VOLUMES:
            yield f"volume {volume['name']} is a {volume_type(volume)}"
    for who, context in _contexts(pod):
        if context.get("runAsNonRoot") is False:
            yield f"{who} must set runAsNonRoot: true"
        if minor >= 23 and context.get("runAsUser") == 0:
            yield f"{who} sets runAsUser: 0"
    for container in containers_of(pod):
        who, context = f"container {container['name']}", container.get("securityContext") or {}
        if not effective(pod, container, "runAsNonRoot"):
            yield f"{who} must set runAsNonRoot: true"
        if linux and minor >= 8 and context.get("allowPrivilegeEscalation") is not False:
            yield f"{who} must set allowPrivilegeEscalation: false"
        if linux and minor >= 19 and effective(pod, container, "seccompProfile", "type") not in _PROFILES:
            yield f"{who} must set seccompProfile.type: RuntimeDefault"
        if linux and minor >= 22:
            if "ALL" not in dig(context, "capabilities", "drop", default=[]):
                yield f"{who} must set capabilities.drop: [ALL]"
            added = dig(context, "capabilities", "add", default=[])
            yield from (f"{who} adds the capability {name}" for name in added if name != "NET_BIND_SERVICE")
