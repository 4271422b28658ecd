"""Our reader of ssh_config against `ssh -G`, which prints a host's settings and connects to nothing."""

import os
import pwd
import re
import subprocess
from urllib.parse import urlsplit

import pytest

from shiftwright.cluster.gate import Gate
from shiftwright.cluster.ssh.route import Destination, route_to
from shiftwright.inventory.model import Login
from tests.lab.parts import part

HOSTS = ["master-1", "master-2.prod.test", "Master-3.PROD.test", "node1", "node12", "bastion", "127.0.0.5", "::1"]
INCLUDED = {
    "conf.d/20-all.conf": "Host *\n User second\n Port 2020\n IdentityFile /keys/%h",
    "conf.d/10-masters.conf": "Host master-*\n User first\n Include DIR/nested",
    "conf.d/.hidden.conf": "User hidden",
    "nested": "Port 1010\nHost nothing\n Port 1",
    "with space": "User spaced",
}
CONFIGS = {
    "empty": "",
    "patterns": "Host master-? node?\n User one\nHost *.prod.test 127.0.0.*\n User two\nHost node[12] ::1\n Port 23",
    "negation": "Host * !bastion !*.prod.test\n User inner\nHost !node1\n Port 23",
    "a comma separates no Host patterns": "Host node1,node12\n User listed",
    "case of Host": "Host master-3.prod.test NODE1\n User lower\nHost Master-*\n Port 23",
    "first value wins": "Port 21\nHost node*\n User a\n User b\n Port 23\nHost *\n User c\n HostName 127.0.0.9",
    "equals and case": "HOST=node1\n\tuser=a\n pOrT = 23\nHost = node12\n HostName =127.0.0.9\n IdentitiesOnly= YES",
    "quotes": 'Host "node1" \'node12\'\n User "a b"\n IdentityFile "/my keys/a"\n IdentityFile /my\\ keys/b\n'
    ' IdentityFile /my" "keys/\'c d\'\n UserKnownHostsFile "/k h" /kh2',
    "backslashes": "Host node1\n User CORP\\ops\nHost node12\n User \"CORP\\\\ops\"\nHost *\n User 'a\\\\b'",
    "comments": "# Host *\nHost node1 # node12\n User a # b\n IdentityFile /k#1\n #Port 23\n ProxyJump bastion # hop",
    "crlf": "Host node1\r\n User a\r\n Port 23 \r\n\r\n",
    "hostname": "Host node*\n HostName %h.Prod.test\nHost *.prod.test\n User late\nHost bastion\n HostName 127.0.0.2",
    "tokens": "Host node*\n HostName %h.PROD.test\n HostKeyAlias Alias\nHost *\n Port 23\n User a\n"
    " UserKnownHostsFile /%h/%n/%p/%r/%u/%i/%k/%l/%L/%% %d/kh ~/kh2\n IdentityAgent /run/%h-%r.sock",
    "connection hash": "Host node1\n ProxyJump ops@bastion:23\nHost *\n UserKnownHostsFile /%C /via-%j",
    "environment": "UserKnownHostsFile ${SITE}/kh\nIdentityAgent ${SITE}/agent",
    "tokens in User": "Host node1\n User %u-adm\nHost node12\n User ${LOGIN}\nHost *\n UserKnownHostsFile /%r",
    "identity files": "IdentityFile /a\nHost node*\n IdentityFile ~/b\n CertificateFile /b-cert.pub\n"
    "Host *\n IdentityFile /a\n IdentityFile /c\n CertificateFile /c-cert.pub\n IdentitiesOnly yes",
    "no files": "IdentityFile none\nUserKnownHostsFile none\nGlobalKnownHostsFile /dev/null\nIdentityAgent none",
    "match host": "Host node1\n HostName real.prod.test\nMatch host *.prod.test,!master-2*\n User a\n"
    "Match originalhost node1,bastion\n Port 23",
    "case of Match": "Match Host *.PROD.test\n User a\nMatch originalhost master-3.*,NODE1\n Port 23",
    "match user": "Host node*\n User core\nMatch user core host node1\n Port 23\nMatch !user core\n Port 24\n"
    "Match localuser *\n IdentityFile /mine\nMatch all\n User rest",
    "match with equals": 'Match host=node1\n User a\nMatch host "node12,bastion" # two\n User b',
    "match exec": 'Match exec "test %h = node1"\n User a\nMatch !exec false host node*\n Port 23',
    "match final": "Host node1\n HostName real.prod.test\nMatch final host *.prod.test\n User a\n"
    "Host *.prod.test\n Port 23\nHost * !node1\n IdentityFile /others\nHost *\n UserKnownHostsFile /%n/%h",
    "match canonical": "Match canonical all\n User a\nMatch !canonical host node*\n Port 23",
    "match not final": "Host node1\n HostName real.prod.test\nMatch !final\n User a\nHost *.prod.test\n Port 23",
    "match tagged": "Host node*\n Tag workers\nMatch tagged work*\n User a\nMatch !tagged workers\n Port 23",
    "include": "Include DIR/conf.d/*.conf DIR/missing\nUser last\nHostKeyAlias after",
    "include in a block": 'Host node1\n Include "DIR/with space" DIR/nested\n HostKeyAlias after\nHost *\n Port 23',
    "jump": "Host bastion\n HostName 127.0.0.2\n User hop\n ProxyJump none\nHost *\n ProxyJump bastion",
    "jumps": "Host node1\n ProxyJump a@one:21,two,b@[::1]:23\nHost node12\n ProxyJump ssh://one:24\nHost one\n Port 9",
    "tokens in a jump": "Host node*\n User a\n ProxyJump %r@gate-%h",
    "jump or command": "Host node1\n ProxyCommand nc %h %p\nHost node* master-1\n ProxyJump bastion\n"
    "Host master-*\n ProxyCommand ssh -W '%h:%p' \"bastion\"",
    "no proxy": "Host node1\n ProxyCommand none\nHost node12\n ProxyJump NONE\nHost node*\n ProxyJump bastion\n"
    " ProxyCommand nc %h %p",
    "authentication": "Host node1\n PasswordAuthentication no\n ChallengeResponseAuthentication no\n"
    "Host node12\n PubkeyAuthentication false\n BatchMode yes\nHost master-*\n PreferredAuthentications "
    "gssapi-with-mic,publickey\nHost *\n KbdInteractiveAuthentication yes",
    "host keys": "Host node1\n StrictHostKeyChecking yes\nHost node12\n StrictHostKeyChecking accept-new\n"
    "Host *\n StrictHostKeyChecking no\n GlobalKnownHostsFile /a /b",
    "connection": "Host node1\n ConnectTimeout 1m30s\n AddressFamily inet\n BindAddress 127.0.0.3\n"
    "Host node12\n ConnectTimeout 1d\nHost *\n ConnectTimeout 7",
    "settings that we do not use": "IgnoreUnknown UseKeychain\nUseKeychain yes\nSendEnv LANG LC_*\nControlMaster auto\n"
    "ControlPath /tmp/%C\nServerAliveInterval 30\nLocalForward 8443 localhost:443\nUser a",
}
ARGUMENTS = [
    ("-l", "given", "-p", "2200", "-i", "/dev/null"),
    ("-o", "User=given", "-oPort 2200", "-o", "IdentityFile=/given", "-o", "User=later"),
    ("-o", "ProxyCommand=ssh -W %h:%p -q bastion"),
    ("-J", "ops@gate:2200"),
]


@pytest.fixture
def write(tmp_path, monkeypatch):
    me = pwd.getpwuid(os.getuid())  # ssh asks the user database, not the environment
    for name, value in {"HOME": me.pw_dir, "LOGNAME": me.pw_name, "SITE": "/site", "LOGIN": "ops"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)

    def files(text):
        (tmp_path / "conf.d").mkdir()
        for name, content in {**INCLUDED, "ssh_config": text}.items():
            (tmp_path / name).write_text(content.replace("DIR", str(tmp_path)) + "\n")
            (tmp_path / name).chmod(0o600)
        return tmp_path / "ssh_config"

    return files


def ssh_says(config, *arguments):
    done = subprocess.run([part("ssh"), "-G", "-F", config, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    settings = {}
    for line in done.stdout.splitlines():
        keyword, _, value = line.partition(" ")
        settings.setdefault(keyword, []).append(value)
    return settings


def compare(route, config, host, arguments=()):
    said = ssh_says(config, *arguments, host)
    one = {keyword: values[0] for keyword, values in said.items()}
    tokens = {"%h": one["hostname"], "%p": one["port"], "%r": one["user"]}

    def filled(text):  # -G prints some settings before their tokens are filled in
        for token, value in tokens.items():
            text = text.replace(token, value)
        return os.path.expanduser(text)  # noqa: PTH111

    def paths(keyword):
        return [filled(path) for path in said.get(keyword, []) if path != "none"]

    preferred = one.get("preferredauthentications", "publickey,password,keyboard-interactive").split(",")
    switches = {"publickey": "pubkey", "password": "password", "keyboard-interactive": "kbdinteractive"}
    system_files = re.sub(r"\S*/(ssh_known_hosts)", r"/etc/ssh/\1", one["globalknownhostsfile"])  # set when it is built
    keys = paths("identityfile")
    if "~/.ssh/id_rsa" in said["identityfile"]:  # the defaults, which vary with the release
        assert filled("~/.ssh/id_rsa") in map(str, route.key_files)
        keys = list(map(str, route.key_files))
    theirs = {
        "hostname": one["hostname"],
        "port": int(one["port"]),
        "user": one["user"],
        "key_files": keys,
        "certificate_files": paths("certificatefile"),
        "identities_only": one["identitiesonly"] == "yes",
        "agent": next(iter(paths("identityagent")), None),
        "methods": tuple(
            method
            for method, switch in switches.items()
            if method in preferred and one[f"{switch}authentication"] in ("yes", "true")
        ),
        "may_ask": one["batchmode"] == "no",
        "known_hosts": " ".join([*paths("userknownhostsfile"), system_files]),
        "host_key_alias": one.get("hostkeyalias"),
        "strict": one["stricthostkeychecking"] == "true",
        "family": one["addressfamily"],
        "bind_address": one.get("bindaddress"),
        "seconds": int(one["connecttimeout"].replace("none", "15")),
        "proxy_command": next(iter(paths("proxycommand")), None),
    }
    ours = {field: getattr(route, field) for field in theirs}
    ours |= {field: list(map(str, ours[field])) for field in ("key_files", "certificate_files")}
    assert ours | {"known_hosts": " ".join(map(str, route.known_hosts))} == theirs, host
    assert bool(route.jump) == ("proxyjump" in one), host
    if route.jump:  # ssh starts another ssh for the last hop, and hands it the earlier ones
        earlier, _, last = filled(one["proxyjump"]).rpartition(",")
        hop = urlsplit(f"ssh://{last}")
        given = {"-l": hop.username, "-p": hop.port, "-J": earlier}
        compare(route.jump, config, hop.hostname, [f"{flag}{value}" for flag, value in given.items() if value])


@pytest.mark.parametrize("case", CONFIGS)
def test_every_host_gets_the_settings_that_ssh_gives_it(write, case):
    config = write(CONFIGS[case])
    for host in HOSTS:
        compare(route_to(Destination(host, Login(host)), config, Gate(read_only=True)), config, host)


@pytest.mark.parametrize("arguments", ARGUMENTS, ids=" ".join)
def test_the_inventorys_arguments_count_as_on_the_command_line(write, arguments):
    config = write(
        "Host node1\n User a\n Port 23\n IdentityFile /a\n ProxyJump bastion\nMatch user given\n BatchMode yes"
    )
    route = route_to(Destination("node1", Login("node1", ssh_args=arguments)), config, Gate(read_only=True))
    compare(route, config, "node1", arguments)
