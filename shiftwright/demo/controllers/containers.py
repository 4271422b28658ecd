"""What the kubelet reports of a container that cannot be pulled, or that ends as soon as it has started."""

from shiftwright.demo.controllers.reporting import event
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, mebibytes, name_of, namespace_of

FIRST_BACK_OFF, LONGEST_BACK_OFF = 10, 300  # seconds


def failure(world: World, pod: Object, container: Object) -> Object | None:
    """The fields of a failing container's status. None for one that runs."""
    image = world.scenario.images.get(container["image"], {})
    limit = dig(container, "resources", "limits", "memory")
    if image.get("missing"):
        return _not_pulled(world, pod, container)
    if limit and mebibytes(limit) < image.get("mebibytes", 0):
        return _crashed(world, pod, container, 137, "OOMKilled")
    return _crashed(world, pod, container, image["exit_code"], "Error") if "exit_code" in image else None


def status_of(pod: Object, container: str) -> Object:
    return next((one for one in dig(pod, "status", "containerStatuses", default=[]) if one["name"] == container), {})


def _not_pulled(world: World, pod: Object, container: Object) -> Object:
    image = container["image"]
    repository, _, tag = image.rpartition(":")
    error = f"initializing source docker://{image}: reading manifest {tag} in {repository}: manifest unknown"
    back_off = f'Back-off pulling image "{image}"'
    said = [("Failed", f'Failed to pull image "{image}": {error}'), ("Failed", "Error: ErrImagePull")]
    for reason, message in (*said, ("BackOff", back_off), ("Failed", "Error: ImagePullBackOff")):
        event(world.store, pod, "kubelet", reason, message, every=LONGEST_BACK_OFF)
    return {"state": {"waiting": {"reason": "ImagePullBackOff", "message": f"{back_off}: ErrImagePull: {error}"}}}


def _crashed(world: World, pod: Object, container: Object, code: int, reason: str) -> Object:
    """The moment for which it runs is not played: it is always seen waiting for its next start."""
    store, before = world.store, status_of(pod, container["name"])
    ended, restarts = dig(before, "lastState", "terminated"), before.get("restartCount", 0)
    if not ended or store.has_passed(_back_off(restarts), since=ended["finishedAt"]):
        restarts += 1
        ended = {"exitCode": code, "reason": reason, "startedAt": store.now(ahead=-2), "finishedAt": store.now()}
    which = f"{name_of(pod)}_{namespace_of(pod)}({pod['metadata']['uid']})"
    said = f"Back-off restarting failed container {container['name']} in pod {which}"
    event(store, pod, "kubelet", "BackOff", said, every=LONGEST_BACK_OFF, is_warning=True)
    minutes, seconds = divmod(_back_off(restarts), 60)
    wait = f"{minutes}m{seconds}s".removeprefix("0m")
    message = f"back-off {wait} restarting failed container={container['name']} pod={which}"
    waiting = {"reason": "CrashLoopBackOff", "message": message}
    return {"restartCount": restarts, "state": {"waiting": waiting}, "lastState": {"terminated": ended}}


def _back_off(restarts: int) -> int:
    return min(FIRST_BACK_OFF << min(restarts - 1, 8), LONGEST_BACK_OFF)
