import pytest

from shiftwright.cli import main
from tests.lab.ansible import ansible
from tests.lab.command import SHIFTWRIGHT, ids, in_process
from tests.lab.control_plane import free_port
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.tmux import Terminal
from tests.workflows.scaleup.clusters import cluster


@pytest.fixture
def doctor(capsys):
    def examine(*arguments):
        code, answer = in_process(capsys, "doctor", *arguments)
        assert all(finding["fix"] for finding in answer["findings"] if finding["severity"] != "info")
        return code, answer["checks"], ids(answer)

    return examine


def files_of(practice):
    return "--kubeconfig", practice.kubeconfig, "-i", practice.inventory, "-F", practice.ssh_config


def test_with_nothing_configured_nothing_is_called_ready(doctor):
    code, checks, found = doctor()
    assert (code, checks["kubeconfig"], checks["rights"], checks["ssh"]) == (3, "unknown", "skipped", "skipped")
    assert "no-kubeconfig" in found


def test_a_check_that_is_skipped_says_why(capsys):
    main(["doctor"])
    skipped = [line.split()[2:] for line in capsys.readouterr().out.splitlines() if " skipped" in line]
    assert len(skipped) == 5 and all(skipped)


@pytest.mark.parametrize(
    ("user", "code", "login", "rights"),
    [
        ("operator", 0, "ok", "ok"),
        ("viewer", 0, "ok", "warning"),
        ({"token": "expired"}, 3, "unknown", "skipped"),
        ("tenant", 3, "ok", "unknown"),
    ],
)
def test_logins_and_rights_on_a_real_api_server(api, doctor, tmp_path, user, code, login, rights):
    if user == "viewer":
        api.kubectl("create", "clusterrole", "lists", "--verb=get,list,watch", "--resource=pods")
        api.kubectl("create", "clusterrolebinding", "lists", "--clusterrole=lists", "--user=viewer")
    since = len(api.audit())
    got, checks, _ = doctor("--kubeconfig", one_login(tmp_path / "kubeconfig", cluster_of(api), user))
    assert (got, checks["kubeconfig"], checks["rights"]) == (code, login, rights)
    assert not api.writes(since)


@pytest.mark.parametrize("skips", [True, False])
def test_a_login_that_could_go_to_an_impostor(api, doctor, tmp_path, skips):
    entry = cluster_of(api) if not skips else {"server": api.server, "insecure-skip-tls-verify": True}
    assert ("tls-unverified" in doctor("--kubeconfig", one_login(tmp_path / "kubeconfig", entry))[2]) == skips


def test_a_misspelt_context_and_a_missing_lock_namespace(api, doctor, settle, tmp_path):
    settle('[contexts.lba]\nread_only = true\n[contexts.lab]\nlock_namespace = "nowhere"')
    code, checks, found = doctor("--kubeconfig", one_login(tmp_path / "kubeconfig", cluster_of(api)))
    assert (code, checks["settings"], checks["rights"]) == (1, "warning", "error")
    assert {"settings-unused", "no-lock"} <= found


def test_a_server_that_is_down(doctor, tmp_path):
    kubeconfig = one_login(tmp_path / "kubeconfig", {"server": f"https://127.0.0.1:{free_port()}"})
    code, checks, _ = doctor("--kubeconfig", kubeconfig)
    assert (code, checks["kubeconfig"], checks["rights"]) == (3, "unknown", "skipped")


@pytest.mark.slow
def test_a_ready_bastion_and_one_with_too_new_an_ansible(practice3, doctor, monkeypatch, tmp_path):
    old, current = (str(ansible("ansible-playbook", *version)).rpartition("/")[0] for version in (["2.9"], []))
    with cluster(tmp_path / "3.11", "3.11") as last_release:
        monkeypatch.setenv("PATH", old)
        code, checks, _ = doctor(*files_of(last_release))
        assert (code, {name for name, verdict in checks.items() if verdict != "ok"}) == (0, {"terminal"})
        assert doctor(*files_of(practice3))[1]["ansible"] == "warning"  # 3.6 needs a still older one
        monkeypatch.setenv("PATH", current)
        assert doctor(*files_of(last_release))[1]["ansible"] == "warning"


@pytest.mark.parametrize(
    ("option", "broken", "other"), [("--kubeconfig", "kubeconfig", "ssh"), ("-i", "inventory", "rights")]
)
def test_an_unreadable_input_leaves_the_other_checked(practice3, doctor, option, broken, other):
    code, checks, _ = doctor(*files_of(practice3), option, "missing")
    assert (code, checks[broken], checks[other]) == (2, "error", "ok")


def test_broken_settings_are_named_and_nothing_is_contacted(doctor, settle):
    settle("[contexts")
    code, checks, _ = doctor()
    assert (code, checks["settings"], checks["kubeconfig"]) == (2, "error", "skipped")


def test_a_host_that_is_down(doctor, tmp_path):
    (tmp_path / "hosts").write_text(f"[nodes]\n127.0.0.1 ansible_port={free_port()}\n")
    code, checks, found = doctor("-i", tmp_path / "hosts", "-F", "/dev/null")
    assert code and (checks["ssh"], checks["sudo"]) == ("unknown", "skipped") and "host-unreachable" in found


@pytest.mark.slow
@pytest.mark.parametrize(("user", "sudo"), [("ops", "ok"), ("tty", "ok"), ("asked", "unknown"), ("plain", "unknown")])
def test_ssh_and_sudo_on_a_real_host(guest, doctor, user, sudo):
    _, checks, _ = doctor("-i", guest.inventory("masters", "nodes", user=user), "-F", guest.ssh_config)
    assert (checks["ssh"], checks["sudo"]) == ("ok", sudo)


def test_a_state_folder_that_cannot_be_made(doctor, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    code, _, found = doctor()
    assert code == 1 and "state-unwritable" in found


def test_a_small_dumb_terminal_with_no_utf8():
    command = ["sh", "-c", 'TERM=dumb LC_ALL=C "$@"; read _', "sh", *SHIFTWRIGHT, "doctor"]
    with Terminal(command, size=(70, 50)) as terminal:
        terminal.wait_for("terminal-small", "70x50", "terminal-dumb", "terminal-ascii")
