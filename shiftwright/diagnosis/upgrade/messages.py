"""Taking apart what the machine-config daemon and the cluster version operator report."""

import re
from typing import NamedTuple

from shiftwright.text import quote

_DIGEST = re.compile(r"(sha256:[0-9a-f]{8})[0-9a-f]+")
_PULL_FAILURES = {
    r"no space left": ("the disk is full", "Free space on the node's root disk."),
    r"unauthorized|authentication required|invalid username|access.* denied": (
        "the registry refuses the pull secret: unauthorized",
        "Correct the registry's entry in the Secret openshift-config/pull-secret.",
    ),
    r"x509|certificate signed by": (
        "the registry's certificate is not trusted",
        "Renew the registry's certificate, or add its CA to the cluster's trusted ones.",
    ),
    r"manifest unknown|name unknown": (
        "the registry does not have it: manifest unknown",
        "Mirror the whole release, and check the ImageDigestMirrorSet or ImageContentSourcePolicy.",
    ),
    r"proxyconnect": ("the proxy cannot be reached", "Check the Proxy named cluster, and the proxy itself."),
    r"lookup \S+": ("the DNS {0} fails", "Check the node's DNS servers."),
    r"i/o timeout|connection refused|no route to host|network is unreachable": (
        "the registry cannot be reached: {0}",
        "Check the route, firewall and proxy between the node and the registry.",
    ),
}
_PULLS = re.compile(r"failed to update OS|podman pull|rpm-ostree rebase|pulling|oc image extract|pinging|skopeo")
_IN_A_MACHINE_CONFIG = "To keep the change, make it in a MachineConfig afterwards."


class Failure(NamedTuple):
    what: str  # completes "Node NAME cannot apply its configuration: ..."
    fix: str


def clause(message: str, most: int = 240) -> str:
    """A message on one line, with short digests. A long one loses its middle: the end of a Go error has the cause."""
    text = _DIGEST.sub(r"\1", " ".join(message.split())).rstrip(".")
    return text if len(text) <= most else f"{text[: most // 2].rstrip()} ... {text[-most // 2 :].lstrip()}"


def pull_failure(message: str) -> Failure | None:
    for pattern, (what, fix) in _PULL_FAILURES.items():
        if found := re.search(pattern, message):
            return Failure(what.format(found[0].rstrip(":")), fix)
    return None


def node_failure(reason: str, node: str) -> Failure:
    """The cause in a Degraded or Unreconcilable node's reason. `node` goes only into the advice."""
    log = (
        "oc logs -n openshift-machine-config-operator -c machine-config-daemon $(oc get pods -o name "
        f"-n openshift-machine-config-operator -l k8s-app=machine-config-daemon --field-selector "
        f"{quote(f'spec.nodeName={node}')})"
    )
    force = (
        "have the daemon write every file again, which drains and reboots the node: "
        f"oc debug {quote(f'node/{node}')} -- touch /host/run/machine-config-daemon-force"
    )
    if found := re.search(r'(content mismatch for|mode mismatch for|could not stat) file:? "?([^\s";]+)', reason):
        state = {"content": "was edited on the host", "mode": "has another mode", "could": "is missing"}
        return Failure(
            f"{found[2].rstrip(':')} {state[found[1].split()[0]]}, so it has drifted from its MachineConfig",
            f"Put the file back as it is on another node of the pool. {_IN_A_MACHINE_CONFIG}\nOr {force}",
        )
    if "bootstrap generated MC" in reason:
        return Failure(
            "the MachineConfig rendered at bootstrap differs from the cluster's own",
            "A manifest or setting changed during the installation. The difference is on the node, in "
            "/etc/machine-config-daemon/bootstrapconfigdiff.",
        )
    if found := re.search(r'"(rendered-[^"]+)" not found|missing MachineConfig (\S+)', reason):
        return Failure(
            f"the rendered MachineConfig {found[1] or found[2]} is not found: it was deleted, or never rendered",
            "Create it again from a backup, or from /etc/machine-config-daemon/currentconfig on a node that runs it. "
            "Do not delete rendered MachineConfigs that a node or a pool names.",
        )
    if found := re.search(r"(?:can't reconcile config \S+ with \S+|not reconcilable[^:]*): (.*)", reason, re.S):
        return Failure(
            f"a MachineConfig changes what cannot be changed on a running node ({clause(found[1], 160)})",
            "Take that change back in the newest MachineConfig, or delete that one if it holds nothing else: "
            "oc get machineconfigs --sort-by=.metadata.creationTimestamp",
        )
    if re.search(r"expected target osImageURL|missing expected kernel arguments", reason):
        what = "OS image (osImageURL)" if "osImageURL" in reason else f"kernel arguments ({clause(reason, 120)})"
        return Failure(
            f"it did not boot with the expected {what}",
            "Find out why in the node's journal of ostree-finalize-staged and rpm-ostreed; a full /boot is common."
            f"\nThen {force}",
        )
    if re.search(r"no space left|min-free-space", reason, re.I):
        return Failure("its disk is full (no space left)", "Free space in /sysroot and /boot. The daemon tries again.")
    if _PULLS.search(reason) and (pull := pull_failure(reason)):
        image = re.search(r"([\w.-]+\.[a-z]+(?::\d+)?)/[\w./-]+[@:]", reason)
        where = f" from {image[1]}" if image else ""
        return Failure(f"it cannot pull the OS image{where}, as {pull.what}", f"{pull.fix} The daemon tries again.")
    return Failure(clause(reason.replace(node, "NODE")) or "no reason is given", f"Read the daemon's log: {log}")
