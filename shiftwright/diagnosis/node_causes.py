"""Why a node is NotReady: from the logs of its kubelet and of CRI-O, or from its network plug-in's pod."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from shiftwright.diagnosis import logs
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.operator_messages import shortened
from shiftwright.diagnosis.pods.failures import statuses_of, waits_for
from shiftwright.diagnosis.pods.workloads import addressed
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.model.address import Obj
from shiftwright.model.objects import condition, controller_of, dig, name_of, qualified_name
from shiftwright.model.quantity import amount
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

NO_NETWORK = re.compile(r"NetworkPluginNotReady|network (?:is )?not ready|cni (?:plugin not|config uninit)")
_NO_RUNTIME = re.compile(r"container runtime (?:is down|status check|not ready)|PLEG is not healthy")
_PLUG_INS = re.compile(r"ovnkube|sdn|ovs|multus|calico|cilium|flannel|kuryr|weave|antrea|aws-node|kindnet")
_PREFIX = re.compile(r"^.*?\[\d+\]: (?:time=\"[^\"]*\" level=\w+ msg=|[IWEF]\d{4} [\d:.]+ +\d+ [\w.-]+:\d+\] )?")
_STARTED = re.compile(r"systemd\[1\]: Started ")
_FATAL = re.compile(
    r"level=(?:fatal|panic)|\]: (?:F\d{4} |panic: |Error: )|\"command failed\"|Dependency failed for"
    r"|(?i:failed to (?:run kubelet|start ContainerManager))|Failed (?:at step|to load environment files)"
)
_ENDED = re.compile(r"systemd\[1\]: .*Failed with result")
# A kubelet logs many errors while it is healthy. These make it unhealthy, or keep it from reporting.
_NO_DISK = re.compile(r"no space left on device|read-only file system")
_NO_API = re.compile(
    r"certificate has expired|client certificate.{0,80}expired|User \\?\"system:anonymous"
    r"|(?:node|lease).*(?:Unauthorized|x509: )"
    r"|api-int.*(?:no such host|connection refused|i/o timeout|no route to host)"
)
_WAS_USING = re.compile(r"Container (\S+) was using (\d+(?:[KMGT]i)?),")
_LATEST = 50


@dataclass(frozen=True)
class Cause:
    words: str  # they complete "Node a is NotReady: "
    fix: str | None = None
    is_found: bool = False  # whether it says more than the node's condition


def stated_cause(message: str) -> Cause:
    """The cause as the kubelet gives it in the `Ready` condition."""
    if NO_NETWORK.search(message) and not _NO_RUNTIME.search(message):
        said = message.rpartition("message:")[2].removeprefix("Network plugin returns error: ")
        return Cause(f"its network plug-in is not ready ({shortened(said.partition('. Has your')[0])})")
    return Cause(shortened(message) if len(message) > 200 else " ".join(message.split()))


def cause_of(cluster: Snapshot, node: Obj, pods: Iterable[Obj]) -> Cause:
    """`pods` are those on the node."""
    message, name = why_not_ready(node), name_of(node)
    if NO_NETWORK.search(message) and not _NO_RUNTIME.search(message):
        return _plug_in(cluster, pods) or stated_cause(message)
    # The API server reads a node's logs from its kubelet, and would wait in vain for one that is silent.
    is_silent = condition(node, "Ready").get("status") != "False"
    if cluster.live and is_silent:
        return stated_cause(message)
    # The kubelet does not start without CRI-O, so that is the deeper cause.
    for unit, lines in [(unit, logs.node_log(cluster, name, unit)) for unit in ("crio.service", "kubelet.service")]:
        if line := _deciding_line(lines, is_silent=is_silent):
            fix = f"Correct that on {name}, and then start {unit} again if it has stopped."
            return Cause(f"{unit} fails with: {line}", fix, is_found=True)
    return stated_cause(message)


def _deciding_line(lines: Sequence[str], *, is_silent: bool) -> str | None:
    """Why the unit fails, in what it has logged since it last started."""
    latest = list(takewhile(lambda line: not _STARTED.search(line), reversed(lines)))
    found = [*filter(_FATAL.search, latest), *filter(_NO_DISK.search, latest[:_LATEST])]
    found += filter(_NO_API.search, latest[:_LATEST] if is_silent else ())
    if ended := list(filter(_ENDED.search, latest)):
        found += [*(line for line in latest[:_LATEST] if "level=error" in line), *ended]
    return shortened(_PREFIX.sub("", found[0]).removeprefix('"command failed" err=')).strip('"') if found else None


def largest_evicted(pods: Iterable[Obj], resource: str) -> str | None:
    """In words, the container that used the most of a resource, among the pods that were evicted for it."""
    uses = [
        (amount(found[2]), f"container {found[1]} of the evicted pod {qualified_name(pod)} used {found[2]}")
        for pod in pods
        if f"low on resource: {resource}" in (message := dig(pod, "status", "message", default=""))
        for found in _WAS_USING.finditer(message)
    ]
    return max(uses)[1] if uses else None


def _plug_in(cluster: Snapshot, pods: Iterable[Obj]) -> Cause | None:
    """Find the network pod that fails. Multus waits for the main plug-in, so it is the last suspect."""
    daemons = (pod for pod in pods if dig(controller_of(pod), "kind") == "DaemonSet" and not is_finished(pod))
    for pod in sorted((one for one in daemons if _PLUG_INS.match(name_of(one))), key=lambda p: "multus" in name_of(p)):
        for status in statuses_of(pod):
            waiting, container = dig(status, "state", "waiting", default={}), str(status.get("name"))
            has_crashed = not status.get("ready") and dig(status, "lastState", "terminated", "exitCode")
            if has_crashed or waits_for([status]):
                log = logs.container_log(cluster, pod, container, previous=True) if has_crashed else []
                said = logs.deciding_line(log) or ("" if has_crashed else waiting.get("message"))
                words = f"container {container} of its network pod {qualified_name(pod)} fails"
                words += f" ({waiting.get('reason') or 'it keeps exiting'})" + (f": {shortened(said)}" if said else "")
                fix = f"Its whole log: oc logs {addressed(pod)} -c {quote(container)} --previous"
                return Cause(words, fix if has_crashed else None, is_found=True)
    return None
