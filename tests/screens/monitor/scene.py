"""What the monitor's tests put on the real API server."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.lab.command import SHIFTWRIGHT
from tests.lab.openshift import set_status
from tests.lab.tmux import Terminal

HOSTILE = "[/etc/origin] [bold]x[/] \x1b[2J\x1b]0;title\x07\u202eend"
AS_TEXT = r"[/etc/origin] [bold]x[/] \x1b[2J\x1b]0;title\x07\u202eend"


def monitor(plane, *flags, user="operator", **settings):
    return Terminal([*SHIFTWRIGHT, "monitor", "--kubeconfig", plane.kubeconfig(user), *flags], **settings)


def core(kind, name, namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


def namespace(name):
    return [core("Namespace", name), core("ServiceAccount", "default", name)]


def node(name, ready="True", kubelet_port=0):
    status = {
        "conditions": [{"type": "Ready", "status": ready}],
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
    }
    return core("Node", name, status=status)


def event(where, pod, message):
    about = {"kind": "Pod", "namespace": where, "name": pod}
    return core("Event", f"{pod}.1", where, involvedObject=about, type="Warning", reason="BackOff", message=message)


def run_pod(plane, where, name, on, waiting=None):
    """With the status that a kubelet would report."""
    plane.create(core("Pod", name, where, spec={"nodeName": on, "containers": [{"name": "app", "image": "app:1"}]}))
    state = {"waiting": {"reason": waiting}} if waiting else {"running": {}}
    container = {"name": "app", "image": "app:1", "imageID": "", "restartCount": 0, "ready": not waiting}
    conditions = [{"type": "Ready", "status": str(not waiting)}]
    status = {"phase": "Running", "conditions": conditions, "containerStatuses": [container | {"state": state}]}
    set_status(plane, "pods", name, status, where)


@contextmanager
def log_server(plane, text):
    """The port of a stand-in for the kubelet's log endpoint, which the real API server calls."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

        def log_message(self, *_):
            pass

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    plane.ca.issue_cert("127.0.0.1").configure_cert(tls)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
