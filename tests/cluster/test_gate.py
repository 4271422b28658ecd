import pytest

from shiftwright.cluster.gate import ApiRequest, Gate, HostRequest, LocalRequest, Refused

READS = [
    ApiRequest("GET", "/api/v1/pods", {"watch": "1"}),
    ApiRequest("GET", "/api/v1/namespaces/a/pods/b/log"),
    ApiRequest("GET", "/api/v1/namespaces/proxy/pods/exec"),
    ApiRequest("GET", "/api/v1/nodes/n/proxy/logs/journal"),
    ApiRequest("GET", "/api/v1/nodes/n/proxy/healthz"),
    ApiRequest("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"),
    ApiRequest("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews"),
    HostRequest("node1", "systemctl show", probe=True),
    LocalRequest("credential-plugin", "oc get-token"),
]
WRITES = [
    *(ApiRequest(method, "/api/v1/namespaces/a") for method in ("POST", "PUT", "PATCH", "DELETE", "CONNECT")),
    *(
        ApiRequest("GET", f"/api/v1/namespaces/a/pods/b/{part}")
        for part in ("exec", "attach", "portforward", "proxy/x")
    ),
    ApiRequest("PATCH", "/api/v1/namespaces/a", {"dryRun": "All"}),
    ApiRequest("GET", "/api/v1/namespaces/a/services/b/proxy"),
    ApiRequest("GET", "/api/v1/nodes/n/proxy/exec/a/b/c"),
    ApiRequest("GET", "/api/v1/nodes/n/proxy/logs/../run/a/b/c"),
    ApiRequest("GET", "/api/v1/proxy/nodes/n/run"),
    ApiRequest("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews"),
    HostRequest("node1", "systemctl show"),
    LocalRequest("change", "ansible-playbook"),
]


@pytest.mark.parametrize("request_", READS + WRITES, ids=str)
def test_read_only_lets_through_only_what_reads(request_):
    Gate(read_only=False).permit(request_)
    try:
        Gate().permit(request_)
    except Refused as refusal:
        assert request_ in WRITES and refusal.finding.id == "read-only"
    else:
        assert request_ in READS
