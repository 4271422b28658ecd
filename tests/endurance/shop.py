"""A Deployment whose pods come, go and crash. The real controllers replace and bind them; the kubelet is played."""

import asyncio
import random
from datetime import UTC, datetime

from tests.builders import node

PODS = "/api/v1/namespaces/shop/pods"
_NODES = 4


class Shop:
    def __init__(self, admin, replicas):
        self.admin, self.replicas = admin, replicas
        self.changes = 0
        self.still = asyncio.Lock()  # hold it, and the churn waits
        self._random = random.Random(7)

    async def open(self, old_events=0):
        await self.admin.send("POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
        for number in range(_NODES):
            await self.admin.send("POST", "/api/v1/nodes", _node(f"worker-{number}"))
        for first in range(0, old_events, 10):
            events = map(_event, range(first, first + 10))
            await asyncio.gather(*(self.admin.send("POST", "/api/v1/namespaces/shop/events", one) for one in events))
        await self.admin.send("POST", "/apis/apps/v1/namespaces/shop/deployments", _deployment(self.replicas))
        await self.settle()

    async def churn(self, seconds_between):
        while True:
            await asyncio.sleep(seconds_between)
            async with self.still:
                await self.change()

    async def change(self):
        """Start the pods that wait, let one restart or crash, and take one away."""
        pods = await self._start_pods()
        restarted, deleted = self._random.sample(pods, 2)
        await self._report(restarted, self._random.randrange(1, 100), ready=self._random.random() > 0.2)
        await self._remove(deleted)
        self.changes += 3

    async def settle(self):
        async with asyncio.timeout(180):
            while [pod["status"]["phase"] for pod in await self._start_pods()] != ["Running"] * self.replicas:
                await asyncio.sleep(0.3)

    async def _start_pods(self):
        pods = await self.admin.items(PODS)
        for pod in pods:
            if "deletionTimestamp" in pod["metadata"]:
                await self._remove(pod)
            elif pod["status"]["phase"] == "Pending" and pod["spec"].get("nodeName"):
                await self._report(pod, 0, ready=True)
        return pods

    async def _remove(self, pod):
        await self.admin.send("DELETE", f"{PODS}/{pod['metadata']['name']}?gracePeriodSeconds=0", tolerating=[404])

    async def _report(self, pod, restarts, *, ready):
        state = {"running": {}} if ready else {"waiting": {"reason": "CrashLoopBackOff"}}
        container = {"name": "web", "image": "web", "imageID": "", "ready": ready, "restartCount": restarts}
        status = {
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "containerStatuses": [container | {"state": state}],
        }
        await self.admin.send("PATCH", f"{PODS}/{pod['metadata']['name']}/status", {"status": status}, tolerating=[404])


def _node(name):
    return node(name, labels={"node-role.kubernetes.io/worker": ""}, allocatable={"cpu": "8", "pods": "250"})


def _event(number):
    return {
        "metadata": {"name": f"earlier.{number}"},
        "involvedObject": {"kind": "Pod", "namespace": "shop", "name": f"web-5d8f7c6b94-{number:05}"},
        "lastTimestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "type": "Normal",
        "reason": "Scheduled",
        "message": f"Successfully assigned shop/web-5d8f7c6b94-{number:05} to worker-0",
    }


def _deployment(replicas):
    labels = {"app": "web"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "web"}]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"metadata": {"name": "web"}, "spec": spec}
