"""Faults that administrators make, on real systemd: several at once, each on a unit of its own."""

import json

import pytest

from tests.lab.command import ids, shiftwright_json
from tests.lab.control_plane import eventually
from tests.workflows.units.operator import Operator, state

pytestmark = pytest.mark.slow

NODE, MASTER = "atomic-openshift-node", "atomic-openshift-master"
SYSCONFIG, MASTER_CONFIG = f"/etc/sysconfig/{NODE}", "/etc/origin/master/master-config.yaml"
SET_UP = f"""
for name in dnsmasq haproxy crio; do
    cp /usr/bin/idle-daemon /usr/bin/$name
    sed "/^Env/d; s|^ExecStart=.*|ExecStart=/usr/bin/$name|; s/dockerd/$name/" /usr/lib/systemd/system/docker.service \\
        >/usr/lib/systemd/system/$name.service
done
systemctl enable --quiet --now etcd docker openvswitch dnsmasq haproxy crio {MASTER} {NODE}
"""
HELPERS = """
program() { rm -f /usr/bin/$1; printf '#!/bin/sh\\n%s\\n' "$2" >/usr/bin/$1; chmod +x /usr/bin/$1; }
drop_in() { mkdir -p /etc/systemd/system/$1.service.d; printf "$2\\n" >/etc/systemd/system/$1.service.d/local.conf; }
"""
PODS = f"""
systemctl disable --quiet --now {MASTER} etcd haproxy crio; rm /usr/lib/systemd/system/{MASTER}*.service
mkdir -p /etc/origin/node/pods /var/log/containers; touch /etc/origin/node/pods/{{apiserver,controller}}.yaml
cp /bin/sleep /opt/openshift
cat >/opt/pod <<'END'
#!/bin/bash
if grep -qP '^\\t|refused' {MASTER_CONFIG}; then
    echo '{{"log":"F0301 10:00:00.1 1 start_api.go:68] the configuration is not valid\\n"}}' \\
        >/var/log/containers/master-$1-m_kube-system_$1-0.log
    exit 255
fi
exec -a "openshift start master $1" /opt/openshift infinity
END
printf '#!/bin/sh\\nsystemctl restart pod@$1\\n' >/usr/local/bin/master-restart
printf '#!/bin/sh\\nprintf "ok\\\\\\\\n200"\\n' >/usr/local/bin/curl
printf '[Service]\\nExecStart=/opt/pod %%i\\n' >/etc/systemd/system/pod@.service
chmod +x /opt/pod /usr/local/bin/*; systemctl daemon-reload; systemctl start pod@api pod@controllers
until [ "$(pgrep -cx openshift)" = 2 ]; do sleep 0.2; done
"""


@pytest.fixture
def host(guest):
    """Does to a master on which every unit runs what a script says."""

    def after(script):
        guest.ssh("bash -s", stdin=f"{SET_UP}{HELPERS}{script}".encode())
        return Operator(guest, "masters", "nodes")

    return after


def by_unit(answer, severity="error"):
    """The first finding on each unit."""
    found = (one for one in reversed(answer["findings"]) if one["severity"] == severity)
    return {one["subject"].partition(" on ")[0].removesuffix(".service"): one for one in found}


def assert_says(answer, expected, severity="error"):
    found = by_unit(answer, severity)
    for unit, (id, *words) in expected.items():
        assert found[unit]["id"] == id and all(word in found[unit]["summary"] for word in words), found[unit]


def test_unit_files_and_programs(host, guest, tmp_path):
    operator = host(f"""
        drop_in haproxy '[Service]\\nExecStart=/usr/bin/haproxy -d'
        systemctl stop haproxy dnsmasq crio; rm /usr/bin/dnsmasq /etc/sysconfig/{MASTER}; systemctl mask crio
        printf '\\tnodeIP: 10.0.0.1\\n' >>/etc/origin/node/node-config.yaml; systemctl stop {NODE}
        systemctl daemon-reload; systemctl restart haproxy dnsmasq {MASTER}
    """)
    code, answer = operator("diagnose", "hosts", "--save", tmp_path / "saved.json")
    expected = {
        "haproxy": ("unit-config-broken", "second ExecStart=", "haproxy.service.d/local.conf, line 2"),
        "dnsmasq": ("unit-program-missing", "/usr/bin/dnsmasq does not exist"),
        "crio": ("unit-masked",),
        MASTER: ("unit-config-missing", f"/etc/sysconfig/{MASTER}"),
        NODE: ("unit-config-broken", "at line 4"),
    }
    assert_says(answer, expected)
    assert_says(shiftwright_json("diagnose", "hosts", "--from", tmp_path / "saved.json")[1], expected)
    assert code == 1


def test_memory_ports_and_permissions(host, guest):
    operator = host("""
        program haproxy 'systemd-notify --ready; exec tail /dev/zero'; drop_in haproxy '[Service]\\nMemoryMax=20M'
        systemd-run --quiet --unit=holder systemd-socket-activate --listen=127.0.0.1:53 /bin/true
        program dnsmasq 'echo dnsmasq: failed to create listening socket for port 53: Address already in use; exit 2'
        chmod -x /usr/bin/crio
        program etcd 'echo "10:00:00.1 E | etcdmain: forgot to set Type=notify?"
            echo "10:00:00.2 C | etcdserver: cannot access data directory: permission denied"; exit 1'
        drop_in etcd '[Service]\\nStartLimitInterval=600\\nStartLimitBurst=2\\nExecStart=\\nExecStart=/usr/bin/etcd'
        systemctl daemon-reload; systemctl restart haproxy dnsmasq crio etcd
    """)
    eventually(lambda: state(guest, "haproxy") == state(guest, "etcd") == "failed", "the failures")
    expected = {
        "haproxy": ("unit-out-of-memory", "out of memory"),
        "dnsmasq": ("unit-port-in-use", "port 53", f"(pid {state(guest, 'holder', 'MainPID')})"),
        "crio": ("unit-program-missing", "/usr/bin/crio", "permission denied"),
        "etcd": ("unit-failed", "cannot access data directory"),
    }
    assert_says(operator("diagnose", "hosts")[1], expected)


def test_units_that_run_and_would_not_start_again(host, guest, tmp_path):
    operator = host("")
    assert ids(operator("diagnose", "hosts")[1], "warning") == set()
    guest.run(f"""
        sed -i 's/loglevel=2/loglevel=3 --max-pods=20/' {SYSCONFIG}
        systemctl mask haproxy; rm /usr/bin/crio; mount -t tmpfs -o size=8m,ro none /var/lib/etcd
        sed -i 's/$OPTIONS/$OPTIONS --nonsense/' /usr/lib/systemd/system/docker.service
    """)
    _, answer = operator("diagnose", "hosts", "--save", tmp_path / "saved.json")
    expected = {
        NODE: ("unit-command-changed", f"adds --max-pods=20 ({SYSCONFIG}, line 1)", "--loglevel=2 to --loglevel=3"),
        "haproxy": ("unit-masked",),
        "crio": ("unit-program-missing",),
        "etcd": ("unit-data-unwritable", "read-only"),
        "docker": ("unit-needs-reload",),
    }
    assert_says(answer, expected, "warning")
    assert_says(shiftwright_json("diagnose", "hosts", "--from", tmp_path / "saved.json")[1], expected, "warning")
    assert "docker.service on node1.example.com adds --nonsense" in json.dumps(answer)

    before = state(guest, NODE, "MainPID")
    code, answer = operator.run("restart-services", "--set=units=node")
    [blocker] = by_unit(answer).values()
    assert (code, answer["status"], state(guest, NODE, "MainPID")) == (1, "blocked", before)
    assert [line.rpartition(".yaml ")[2] for line in blocker["evidence"]] == [
        "--loglevel=2",
        "--loglevel=3 --max-pods=20",
    ]
    code, answer = operator.run("restart-services", "--set=units=node", "--accept=unit-command-changed")
    assert (code, answer["status"], answer["findings"][0]["id"]) == (1, "failed", "unit-bad-flag")


def test_the_cause_among_noise_and_behind_prerequisites(host):
    operator = host(f"""
        program node 'echo "E0301 10:00:00.1 9 kubelet.go:1] Image garbage collection failed once"
            echo "F0301 10:00:01.1 9 server.go:2] Running with swap on is not supported"; exit 255'
        drop_in {NODE} '[Service]\\nExecStart=\\nExecStart=/usr/bin/node'
        program haproxy 'echo "[ALERT] 060/100000 (9) : parsing [/etc/haproxy/haproxy.cfg:41] : a server has no address"
            echo "[ALERT] 060/100000 (9) : Fatal errors found in configuration."; exit 1'
        drop_in dnsmasq '[Service]\\nExecStartPre=/usr/bin/test -f /etc/dnsmasq.d/origin-dns.conf'
        program volumes 'echo ERROR: Volume group docker-vg not found; exit 1'
        printf '[Service]\\nType=oneshot\\nExecStart=/usr/bin/volumes\\n' >/etc/systemd/system/volumes.service
        printf '[Service]\\nType=oneshot\\nExecStart=/bin/true\\n' >/etc/systemd/system/storage.service
        drop_in storage '[Unit]\\nRequires=volumes.service\\nAfter=volumes.service'
        drop_in crio '[Unit]\\nRequires=storage.service\\nAfter=storage.service'
        systemctl stop crio; systemctl daemon-reload; systemctl restart haproxy dnsmasq crio {NODE}
    """)
    expected = {
        NODE: ("unit-failed", "swap on"),
        "haproxy": ("unit-failed", "haproxy.cfg:41"),
        "dnsmasq": ("unit-failed", "`/usr/bin/test -f /etc/dnsmasq.d/origin-dns.conf`", "local.conf, line 2"),
        "volumes": ("unit-failed", "docker-vg not found"),
        "storage": ("unit-dependency-down", "volumes.service"),
        "crio": ("unit-dependency-down", "storage.service"),
    }
    assert_says(operator("diagnose", "hosts")[1], expected)


def test_flags_in_two_places_and_in_a_comment_behind_a_noisy_login(host, guest):
    settings = 'OPTIONS=--max-pods=10\n# A second try.\nOPTIONS="--loglevel=4 \\\n{} --hostname=a"\n'
    guest.write(SYSCONFIG, settings.format(" --max-pods 40"))
    guest.write(f"/etc/sysconfig/{MASTER}", f"OPTIONS=--loglevel=2 # was --debug\nCONFIG_FILE={MASTER_CONFIG}\n")
    guest.write(
        "/root/.bashrc", 'printf "Willkommen \\xe4 Id=x"; export LANG=de_DE.UTF-8 TZ=Asia/Tokyo SYSTEMD_COLORS=1\n'
    )
    operator = host(f"""
        drop_in {NODE} '[Service]\\nExecStart=\\nExecStart=/usr/bin/openshift start node \\\\\\n --max-pods=30 $OPTIONS'
        systemctl daemon-reload; systemctl restart {NODE}
        printf '#!/bin/sh\\nexit 127\\n' >/usr/local/bin/curl; chmod +x /usr/local/bin/curl
    """)
    operator.options[1] = guest.inventory("masters", "nodes", user="root")
    diagnosis, (code, answer) = operator("diagnose", "hosts")[1], operator.run("repair-units")
    guest.ssh("rm /root/.bashrc")
    expected = {
        NODE: ("unit-bad-flag", "local.conf, line 4", f"{SYSCONFIG}, line 4"),
        MASTER: ("unit-bad-flag", f"--debug (/etc/sysconfig/{MASTER}, line 1)"),
    }
    assert_says(diagnosis, expected)
    assert (code, guest.read(SYSCONFIG).decode()) == (0, settings.format("")), answer
    assert guest.read(f"/etc/sysconfig/{MASTER}").startswith(b"OPTIONS=--loglevel=2\n")


def test_what_the_node_only_wants_a_frozen_node_and_a_stopped_balancer(host, guest):
    host(f"""
        sed -i 's/^Requires=.*/Wants=docker.service dnsmasq.service/' /usr/lib/systemd/system/{NODE}.service
        systemctl daemon-reload; systemctl mask --now docker dnsmasq; systemctl disable --now haproxy {MASTER}
        kill -STOP $(systemctl show --value -p MainPID {NODE})
    """)
    operator = Operator(guest, "lb", "nodes")
    expected = {
        "docker": ("unit-masked",),
        "dnsmasq": ("unit-masked",),
        "haproxy": ("unit-stopped",),
        NODE: ("unit-unhealthy", "frozen"),
    }
    assert_says(operator("diagnose", "hosts")[1], expected)
    code, answer = operator.run("repair-units", "--set=units=dnsmasq")
    assert (code, state(guest, "dnsmasq")) == (0, "active"), answer
    assert (operator("undo", answer["run"], "--yes")[0], state(guest, "dnsmasq", "LoadState")) == (0, "masked")


def test_a_node_that_takes_connections_and_answers_none(guest):
    guest.run(f"""
        printf 'servingInfo:\\n  bindAddress: 0.0.0.0:10250\\n' >>/etc/origin/node/node-config.yaml
        systemd-run --quiet --unit=deaf systemd-socket-activate --listen=10250 sleep 600
        systemctl enable --quiet --now docker openvswitch {NODE}
    """)
    assert_says(Operator(guest)("diagnose", "hosts")[1], {NODE: ("unit-unhealthy", "10250/healthz does not answer")})


def test_a_broken_file_under_running_pods_blocks_their_restart_and_is_put_back(host, guest):
    host(f"{PODS}\ncp -p {MASTER_CONFIG} {MASTER_CONFIG}.20180301T120000; printf '\\ta: 1\\n' >>{MASTER_CONFIG}")
    operator = Operator(guest, "masters", "nodes", release="3.11")
    assert_says(operator("diagnose", "hosts")[1], {"the api pod": ("unit-config-broken", "at line 5")}, "warning")
    restart = ("restart-services", "--set=units=api", "--accept=last-api-server")
    code, answer = operator.run(*restart)
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"unit-config-broken"})
    code, answer = operator.run(*restart, "--accept=unit-config-broken")
    assert (code, answer["status"], answer["findings"][0]["id"]) == (1, "failed", "unit-config-broken")

    code, answer = operator.run("repair-units", "--set=restore=true")
    assert (code, state(guest, "pod@api")) == (0, "active"), answer
    assert guest.read(MASTER_CONFIG) == guest.read(f"{MASTER_CONFIG}.20180301T120000")


def test_a_setting_that_the_master_refuses_is_named_and_taken_back(host, guest):
    guest.write(
        "/usr/local/bin/oc", '#!/bin/sh\n! grep invalid "${4#*=}" || { echo "ERROR: [DH0004]"; exit 255; }', 0o755
    )
    host(PODS)
    operator, before = Operator(guest, "masters", "nodes", release="3.11"), guest.read(MASTER_CONFIG)
    edit = ("edit-master-config", "--set=key=servingInfo.certFile", "--accept=last-api-server")
    code, answer = operator.run(*edit, "--set=value=invalid")
    assert (code, answer["findings"][0]["id"], guest.read(MASTER_CONFIG)) == (1, "master-config-invalid", before)
    assert guest.run("ls -A /etc/origin/master") == "master-config.yaml\n"
    code, answer = operator.run(*edit, "--set=value=refused")
    assert code == 1 and "the configuration is not valid" in answer["findings"][0]["summary"], answer
    code, undone = operator("undo", answer["run"], "--yes")
    assert (code, guest.read(MASTER_CONFIG), state(guest, "pod@api")) == (0, before, "active"), undone
