from tests.builders import ago, api_object, node, server, service
from tests.lab.cases import case


@case("load-balancer-pending", says=["has no address: could not find any suitable subnets"])
def test_the_cloud_refuses():
    said = "Error syncing load balancer: failed to ensure load balancer: could not find any suitable subnets"
    about = {"kind": "Service", "namespace": "shop", "name": "web"}
    event = api_object(
        "v1", "Event", "web.1", "shop", involvedObject=about, reason="SyncLoadBalancerFailed", message=said
    )
    return [node("a"), service(type="LoadBalancer"), server(), event]


@case("load-balancer-pending", says=["MetalLB"])
def test_no_controller_answers():
    return [node("a"), service(type="LoadBalancer"), server()]


@case()
def test_one_is_new_and_one_has_its_address():
    ready = service("wiki", type="LoadBalancer", status={"loadBalancer": {"ingress": [{"ip": "127.0.0.9"}]}})
    new = service(type="LoadBalancer", metadata={"creationTimestamp": ago(minutes=3)})
    return [node("a"), new, server(), ready, server("wiki")]
