from tests.builders import ago, condition, crashing, node, pod, running, waiting
from tests.lab.cases import case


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
