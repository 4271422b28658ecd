"""What the monitor's tests put on the real API server."""

import ssl
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import builders
from tests.lab.command import SHIFTWRIGHT
from tests.lab.tmux import Terminal

HOSTILE = "[/etc/origin] [bold]x[/] \x1b[2J\x1b]0;title\x07\u202eend"
AS_TEXT = r"[/etc/origin] [bold]x[/] \x1b[2J\x1b]0;title\x07\u202eend"


def monitor(plane, *flags, user="operator", **settings):
    return Terminal([*SHIFTWRIGHT, "monitor", "--kubeconfig", plane.kubeconfig(user), *flags], **settings)


core = partial(builders.api_object, "v1")


def namespace(name):
    return [builders.namespace(name), builders.account(name)]


def node(name, ready="True", kubelet_port=0):
    """A node whose kubelet is on loopback."""
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
    }
    return builders.node(name, builders.condition("Ready", ready), status=status)


def event(where, pod, message):
    about = {"kind": "Pod", "namespace": where, "name": pod}
    return core("Event", f"{pod}.1", where, involvedObject=about, type="Warning", reason="BackOff", message=message)


def run_pod(plane, where, name, on, waiting=None):
    """With the status that a kubelet would report."""
    status = (builders.waiting(waiting) | {"phase": "Running"}) if waiting else builders.running()
    if waiting == "CrashLoopBackOff":
        status = builders.crashing()
    builders.put(plane, builders.pod(name, status, namespace=where, nodeName=on))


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


def drop_start_up_events(plane):
    """An API server sometimes warns about its own Service's address as it starts."""
    plane.kubectl("delete", "events", "-n=default", "--field-selector=involvedObject.kind=Service")
