import pytest

from shiftwright.diagnosis.triage import triage
from shiftwright.model.address import Address
from shiftwright.model.sources import ContainerLog
from tests.builders import (
    LONG_AGO,
    account,
    ago,
    api_object,
    condition,
    crashing,
    daemonset,
    event,
    mounting,
    node,
    owner,
    pod,
    pvc,
    replica,
    running,
    waiting,
    workload,
)
from tests.lab.cases import Objects, case


@case("crash-loop", says=["3 pods of StatefulSet shop/web", "out of memory"])
def test_a_crash_loop_is_one_finding_however_many_replicas():
    return [node("a"), *(pod(f"web-{n}", crashing("OOMKilled"), of="web", nodeName="a") for n in range(3))]


@case("image-pull", "image-pull", says=["2 images from gone.example"])
def test_a_silent_registry_is_one_finding_and_a_wrong_tag_another():
    silent, absent = waiting("ErrImagePull", "dial tcp: no such host"), waiting("ImagePullBackOff", "not found")
    pods = [pod(name, silent, of=name, image=f"gone.example/{name}", nodeName="a") for name in ("api", "cart")]
    return [node("a"), *pods, pod("db", absent, image="images.example/db:lates", nodeName="a")]


@case()
def test_a_pod_that_is_only_young_is_no_finding():
    starting = waiting("ContainerCreating")
    starting["conditions"][1]["lastTransitionTime"] = ago(seconds=20)
    return [node("a"), pod("starting", starting, nodeName="a")]


@case("node-pressure", "pod-not-ready", never=["Leads to"])
def test_pressure_is_only_a_possible_cause_of_a_pod_that_is_not_ready():
    return [node("a", condition("MemoryPressure", True)), pod("web-0", running(ready=False), of="web", nodeName="a")]


def web(status, **spec):
    return pod("web-0", status, of="web", nodeName="a", **spec)


def container(**fields):
    return [{"name": "main", "image": "images.example/web:1", **fields}]


def ended(code, reason="Error", lived=25, **more):
    status = crashing(reason)
    times = {"startedAt": ago(seconds=60 + lived), "exitCode": code}
    status["containerStatuses"][0]["lastState"]["terminated"] |= times | more
    return status


def creating(minutes=30):
    status = waiting("ContainerCreating")
    status["conditions"][1]["lastTransitionTime"] = ago(minutes=minutes)
    return status


def told(its_pod, reason, message):
    return [node("a"), its_pod, event(its_pod, reason, message)]


LOG = ContainerLog("shop", "web-0", "main", previous=True)
REFUSED = 'probe failed: Get "http://127.0.0.9:{0}/up": dial tcp 127.0.0.9:{0}: connect: connection refused'
PORTS = [{"containerPort": 8080}]
MOUNTED = [{"name": "conf", "configMap": {"name": "prices"}}]
NO_CONFIG_MAP = 'MountVolume.SetUp failed for volume "conf" : configmap "prices" not found'


@case("crash-loop", says=["exits with: ", "/data/lock: permission denied", "arbitrary user"], never=["oc logs"])
def test_the_deciding_line_is_in_the_headline():
    return [node("a"), web(ended(2)), (LOG, ["starting", "panic: open /data/lock: permission denied"])]


@case("crash-loop", says=["main keeps exiting", "The log of main could not be read", "oc logs"])
def test_a_crash_loop_says_that_its_log_could_not_be_read():
    return [node("a"), web(ended(2))]


@case("crash-loop", says=["main keeps exiting"], never=["could not be read"])
def test_an_empty_log_was_read():
    return [node("a"), web(ended(2)), (LOG, [])]


@case("crash-loop", says=["unknown flag: --fast"])
def test_the_termination_message_stands_in_for_the_log():
    return [node("a"), web(ended(1, message="Error: unknown flag: --fast")), (LOG, [])]


@case("crash-loop", says=["(OOMKilled) at its limit of 64Mi"])
def test_an_oom_kill_names_the_limit():
    return [node("a"), web(crashing("OOMKilled"), containers=container(resources={"limits": {"memory": "64Mi"}}))]


@case("container-restarts", says=["restarted again and again", "OOMKilled"])
def test_a_container_that_is_up_between_two_oom_kills():
    status = crashing("OOMKilled")
    status["containerStatuses"][0] |= {"ready": True, "state": {"running": {}}}
    return [node("a"), web(status | {"conditions": running()["conditions"]})]


@case()
def test_a_container_that_restarted_by_itself_and_is_ready():
    status = ended(1)
    status["containerStatuses"][0] |= {"ready": True, "state": {"running": {}}}
    return [node("a"), web(status | {"conditions": running()["conditions"]})]


@case("crash-loop", says=["init container main exits with", "no such table"])
def test_an_init_container_is_named_as_one():
    status = {"initContainerStatuses": ended(1)["containerStatuses"], "phase": "Pending"}
    its_pod = web(status, initContainers=container(), containers=container(name="app"))
    return [node("a"), its_pod, (LOG, ["ERROR: no such table: orders"])]


def initializing():
    status = running(ready=False) | {"phase": "Pending"}
    status["initContainerStatuses"] = status.pop("containerStatuses")
    return web(status, initContainers=container(), containers=container(name="app"))


@case("pod-stuck", says=["init container main has not ended", "waiting for db"], never=["could not be read"])
def test_an_init_container_that_waits():
    return [node("a"), initializing(), (ContainerLog("shop", "web-0", "main"), ["waiting for db"])]


@case("pod-stuck", says=["init container main has not ended", "The log of main could not be read"])
def test_an_init_container_that_waits_and_whose_log_could_not_be_read():
    return [node("a"), initializing()]


@case("crash-loop", says=["killed by its liveness probe", "about 30s to start", "startupProbe"])
def test_a_liveness_probe_kills_a_slow_start():
    probed = container(ports=PORTS, livenessProbe={"httpGet": {"path": "/up", "port": 8080}})
    return told(web(ended(137), containers=probed), "Unhealthy", f"Liveness {REFUSED.format(8080)}")


@case("crash-loop", says=["probably killed by its liveness probe"])
def test_the_same_once_the_events_have_expired():
    return [node("a"), web(ended(143), containers=container(livenessProbe={"tcpSocket": {"port": 8080}}))]


@case("crash-loop", says=["FATAL: bad key"], never=["probe"])
def test_a_probe_is_not_blamed_for_a_program_that_ends_by_itself():
    its_pod = web(ended(1), containers=container(livenessProbe={"tcpSocket": {"port": 8080}}))
    return [*told(its_pod, "Unhealthy", f"Liveness {REFUSED.format(8080)}"), (LOG, ["FATAL: bad key"])]


@case("pod-not-ready", says=["readiness probe of container main asks port 9090", "declares 8080"])
def test_a_readiness_probe_asks_the_wrong_port():
    probed = container(ports=PORTS, readinessProbe={"httpGet": {"path": "/up", "port": 9090}})
    return told(web(running(ready=False), containers=probed), "Unhealthy", f"Readiness {REFUSED.format(9090)}")


@case("pod-not-ready", says=["gets HTTP 404 for /helth"])
def test_a_readiness_probe_asks_the_wrong_path():
    its_pod = web(
        running(ready=False), containers=container(readinessProbe={"httpGet": {"path": "/helth", "port": 80}})
    )
    return told(its_pod, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 404")


@case()
def test_a_new_pod_may_fail_its_readiness_probe_for_some_minutes():
    status = running(ready=False)
    status["conditions"][1]["lastTransitionTime"] = ago(minutes=4)
    its_pod = web(status, metadata={"creationTimestamp": ago(minutes=4)})
    return told(its_pod, "Unhealthy", f"Readiness {REFUSED.format(8080)}")


@case("container-start", "container-start", says=["2 pods of shop/api, shop/cart", "Secret shop/db does not exist"])
def test_a_missing_secret_is_one_finding_and_a_missing_key_another():
    messages = dict.fromkeys(("api", "cart"), 'secret "db" not found')
    messages["web"] = "couldn't find key PORT in ConfigMap shop/settings"
    pods = (
        pod(name, waiting("CreateContainerConfigError", said), of=name, nodeName="a") for name, said in messages.items()
    )
    return [node("a"), *pods]


@case("container-start", says=["the command /bin/serve of container main is not in the image"])
def test_a_command_that_is_not_in_the_image():
    said = "container create failed: executable file `/bin/serve` not found in $PATH: No such file or directory"
    return [node("a"), web(waiting("CreateContainerError", said))]


@case("container-start", says=["2 pods", "cannot start on a"])
def test_an_error_that_differs_only_in_ids_is_one_finding():
    said = "relabel failed /var/lib/kubelet/pods/{}1c2d3e4-aaaa-4bbb-8ccc-0123456789ab/etc-hosts: invalid argument"
    pods = (pod(f"p{n}", waiting("CreateContainerError", said.format(n)), namespace=n * 3, nodeName="a") for n in "ab")
    return [node("a"), *pods]


@case("image-pull", says=["no such tag"])
def test_the_event_tells_a_wrong_tag_during_the_back_off():
    its_pod = web(waiting("ImagePullBackOff", 'Back-off pulling image "images.example/web:1"'))
    return told(its_pod, "Failed", 'Failed to pull image "images.example/web:1": reading manifest 1: manifest unknown')


@case("image-pull", says=["its pull secret login does not exist", "unauthorized"])
def test_a_missing_pull_secret():
    its_pod = web(waiting("ErrImagePull", "reading manifest 1: unauthorized: authentication required"))
    said = "Unable to retrieve some image pull secrets (login); attempting to pull the image may not succeed."
    return told(its_pod, "FailedToRetrieveImagePullSecret", said)


@case("pod-stuck", says=["ConfigMap shop/prices does not exist"])
def test_a_missing_config_map_needs_no_event():
    return [node("a"), web(creating(), volumes=MOUNTED)]


@case("pod-stuck", says=["Secret shop/tls does not exist"])
def test_a_missing_secret_of_a_volume():
    return told(web(creating(3)), "FailedMount", 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found')


@case()
def test_an_event_is_not_believed_once_the_config_map_is_there():
    made = api_object("v1", "ConfigMap", "prices", "shop")
    return [*told(web(creating(3), volumes=MOUNTED), "FailedMount", NO_CONFIG_MAP), made]


@case("pod-stuck", says=["cannot attach PVC shop/data", "pod web-1-a has it on b", "Recreate"])
def test_a_rolling_update_cannot_share_a_volume():
    old = replica("web", "1", "a", running(), nodeName="b", volumes=mounting("data"))
    new = replica("web", "2", "a", creating(), nodeName="a", volumes=mounting("data"))
    said = 'Multi-Attach error for volume "pv1" Volume is already used by pod(s) web-1-a'
    return [node("b"), old, pvc("data", "Bound", volumeName="pv1"), *told(new, "FailedAttachVolume", said)]


def sharing(mode):
    old = replica("web", "1", "a", running(), nodeName="b", volumes=mounting("data"))
    new = replica("web", "2", "a", creating(), nodeName="a", volumes=mounting("data"))
    return [node("a"), node("b"), old, new, pvc("data", "Bound", volumeName="pv1", accessModes=[mode])]


@case("pod-stuck", says=["cannot attach PVC shop/data", "No current event", "Recreate"])
def test_a_shared_volume_is_named_after_its_event_has_expired():
    return sharing("ReadWriteOnce")


@case("pod-stuck", never=["PVC"])
def test_a_volume_for_many_nodes_is_not_blamed():
    return sharing("ReadWriteMany")


@case(("crash-loop", ["pod-not-ready"]))
def test_a_guard_pod_follows_its_static_pod():
    there = {"namespace": "openshift-kube-scheduler", "nodeName": "a"}
    guard = pod("openshift-kube-scheduler-guard-a", running(ready=False), labels={"app": "guard"}, **there)
    return [node("a"), node("b"), guard, pod("openshift-kube-scheduler-a", crashing(), **there)]


@case(("crash-loop", ["pod-stuck"]), says=["CSI driver disk.csi.example is not registered on a"])
def test_a_csi_driver_whose_pod_crashes():
    socket = [{"name": "socket", "hostPath": {"path": "/var/lib/kubelet/plugins/disk.csi.example/"}}]
    counts = dict.fromkeys(("desiredNumberScheduled", "currentNumberScheduled"), 1)
    plugin = pod("agent-x", crashing(), of=("DaemonSet", "agent"), labels={"app": "agent"}, nodeName="a")
    said = (
        "MountVolume.MountDevice failed: driver name disk.csi.example not found in the list of registered CSI drivers"
    )
    return [
        *told(web(creating()), "FailedMount", said),
        account("shop"),
        daemonset("agent", counts, volumes=socket),
        plugin,
    ]


@case(("crash-loop", ["pod-stuck"]), says=["cannot get a pod network on a: the network plug-in is not ready"])
def test_a_network_plugin_that_crashes():
    plugin = pod("ovn-x", crashing(), of=("DaemonSet", "ovn"), namespace="openshift-ovn-kubernetes", nodeName="a")
    said = "network is not ready: NetworkReady=false reason:NetworkPluginNotReady message:no CNI configuration file"
    return [*told(web(creating()), "NetworkNotReady", said), plugin]


@case("pod-terminating", says=["held by the finalizer backup.example/flush"])
def test_a_finalizer_holds_a_finished_pod():
    held = {"deletionTimestamp": ago(hours=1), "finalizers": ["backup.example/flush"]}
    return [node("a"), web({"phase": "Succeeded"}, metadata=held)]


def rollout(*failing):
    def revision(number, available):
        metadata = {"ownerReferences": [owner("Deployment", "web")], "creationTimestamp": "2020-01-02T00:00:00Z"}
        metadata["annotations"] = {"deployment.kubernetes.io/revision": number}
        status, image = {"replicas": 1, "availableReplicas": available}, f"images.example/web:{number}"
        return workload("ReplicaSet", f"web-{number}", status, metadata=metadata, image=image)

    pods = (
        replica("web", number, "a", crashing() if number in failing else running(), nodeName="a") for number in "12"
    )
    return [node("a"), revision("1", 1), revision("2", 0), *pods]


@case(
    "crash-loop",
    says=["web:1 -> images.example/web:2", "rollback-deployment --set deployment=shop/web --set revision=1"],
)
def test_a_new_revision_that_fails_can_be_taken_back():
    return rollout("2")


@case("crash-loop", never=["rollback"])
def test_no_rollback_is_offered_when_the_old_pods_fail_too():
    return rollout("1", "2")


@pytest.mark.parametrize(
    ("made", "updated", "is_read"),
    [(LONG_AGO, 2, False), (LONG_AGO, 1, True), (ago(hours=1), 2, True)],
    ids=["old", "under way", "new"],
)
def test_replica_sets_are_read_only_if_a_rollout_is_recent_or_under_way(made, updated, is_read):
    failing = replica("web", "2", "a", crashing(), nodeName="a", metadata={"creationTimestamp": made})
    deployment = workload("Deployment", "web", {"replicas": 2, "updatedReplicas": updated})
    triage(cluster := Objects([node("a"), deployment, failing]))
    assert (Address("replicasets.apps", "shop") in cluster.asked) is is_read


def crashing_beside(name):
    status = crashing("OOMKilled")
    status["containerStatuses"].append(ended(127)["containerStatuses"][0] | {"name": name})
    return status


@case("crash-loop", says=["main runs out of memory", "Container proxy fails too", "was not found", "-c proxy"])
def test_two_crashing_containers_of_a_pod_are_one_finding_with_both_causes():
    return [node("a"), web(crashing_beside("proxy"), containers=container() + container(name="proxy"))]


@case("crash-loop", "crash-loop", never=["fails too"])
def test_containers_that_crash_in_different_pods_stay_apart():
    return [node("a"), web(crashing("OOMKilled")), pod("db-0", ended(127), of="db", nodeName="a")]
