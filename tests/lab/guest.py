"""A disposable host with real systemd, journald, OpenSSH and sudo, emulated by QEMU.

`python -m tests.lab.guest` builds its image. Whatever a test writes in a guest is gone when the guest ends.
`python -m tests.lab.guest FOLDER` keeps one running, and tests with SHIFTWRIGHT_GUEST=FOLDER use it and skip the boot.

| User | May |
|---|---|
| root | everything |
| ops | sudo |
| asked | sudo, with `PASSWORD` |
| tty | sudo, with requiretty |
| ttyasked | sudo, with `PASSWORD` and requiretty |
| reader | read the journal |
| plain | nothing more than any user |

Stand-in units are installed for every role, and all are disabled and stopped until `Guest(units=...)` or a test
starts them. `openshift-node.service` has a flag in its sysconfig file that its program does not know.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.lab.control_plane import eventually, free_port
from tests.lab.guest_image import PASSWORD, build, image_folder
from tests.lab.parts import lacks, part

__all__ = ["HA_MASTER", "MASTER", "NODE", "PASSWORD", "Guest", "write_inventory", "write_ssh_config"]

NODE = ("docker", "openvswitch", "atomic-openshift-node")
MASTER = ("etcd", "atomic-openshift-master", *NODE)
HA_MASTER = ("etcd", "atomic-openshift-master-api", "atomic-openshift-master-controllers", *NODE)

RESET = Path(__file__).with_name("guest_reset.sh")
# Without address randomisation, QEMU reuses the code that it has translated for a program.
BOOT = (
    "root=/dev/nvme0n1 rw console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests systemd.getty_auto=no "
    "norandmaps nokaslr init_on_alloc=0 audit=0"
)


class Guest:
    """Use it as a context manager. `units` are enabled and started; `nic` adds to QEMU's -nic, such as a guestfwd.

    Its own address is 10.0.2.15, and it can reach nothing. `ssh_config` lets ssh and shiftwright reach it by `name`.
    """

    def __init__(self, folder, name="node1.example.com", *, units=(), memory=384, nic=None):
        self.folder, self.name, self.units, self.memory, self.nic = Path(folder), name, units, memory, nic
        self.port = free_port()
        self.key = self.folder / f"{name}.id"
        self.known_hosts = self.folder / f"{name}.known_hosts"
        self.ssh_config = self.folder / f"{name}.ssh_config"
        self.console = self.folder / f"{name}.console"
        self.qemu = self.pid = None

    @classmethod
    def running_in(cls, folder):
        """The guest that `python -m tests.lab.guest FOLDER` keeps."""
        guest = cls(folder)
        guest.port, guest.pid = map(int, (guest.folder / "running").read_text("utf-8").split())
        return guest

    def __enter__(self):
        image = image_folder()
        if not image.exists() or not shutil.which("qemu-system-x86_64"):
            lacks("the guest's image", "make guest")
        self.key.write_bytes((image / "id").read_bytes())
        self.key.chmod(0o600)
        self.known_hosts.write_bytes(f"[127.0.0.1]:{self.port} ".encode() + (image / "host_key.pub").read_bytes())
        write_ssh_config(self.ssh_config, self)
        self.console.write_bytes(b"")
        self.qemu = subprocess.Popen(self._qemu_command(image), stdin=subprocess.DEVNULL)
        self.pid = self.qemu.pid
        try:
            # QEMU accepts connections long before sshd does.
            eventually(self._has_booted, f"{self.name} to boot", seconds=400)
            if self.units:
                self.start(*self.units)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.qemu.kill()
        self.qemu.wait()

    def ssh(self, script, *, user="root", stdin=b""):
        """Run shell text with OpenSSH's own client. The result holds bytes."""
        # A login costs the guest about a second, so root's is kept open. It ends with the guest.
        control = Path(tempfile.gettempdir(), f"guest-{self.pid}")  # a socket's path has to be short
        shared = ["-o", f"ControlPath={control}", "-o", "ControlMaster=auto", "-o", "ControlPersist=600"]
        command = [part("ssh"), "-F", self.ssh_config, "-o", "BatchMode=yes", *(shared if user == "root" else [])]
        return subprocess.run([*command, "-l", user, self.name, script], input=stdin, capture_output=True, timeout=400)

    def run(self, script, **options):
        """What shell text prints. It has to succeed."""
        done = self.ssh(script, **options)
        assert done.returncode == 0, f"{script}: {done.stderr.decode(errors='replace')}"
        return done.stdout.decode(errors="replace")

    def read(self, path):
        done = self.ssh(f"cat {shlex.quote(path)}")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write(self, path, content, mode=None):
        """Put text, bytes or a local `Path` there, making the folder if need be."""
        if isinstance(content, Path):
            content = content.read_bytes()
        target, folder = shlex.quote(path), shlex.quote(str(Path(path).parent))
        script = f"mkdir -p {folder} && cat >{target}" + (f" && chmod {mode:o} {target}" if mode else "")
        self.run(script, stdin=content.encode() if isinstance(content, str) else content)

    def start(self, *units):
        """Enable and start them."""
        self.run(f"systemctl enable --quiet --now {shlex.join(units)}")

    def reset(self):
        """Go back to how it was at the first call: units, their logs, mounts, the clock, and the files of RESET."""
        self.thaw()
        write_ssh_config(self.ssh_config, self)
        self.run(f"bash -s {time.time():.0f}", stdin=RESET.read_bytes())

    def freeze(self):
        """Stop it dead, with its connections left open."""
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self):
        os.kill(self.pid, signal.SIGCONT)

    def inventory(self, *groups, user="ops"):
        """An inventory of this host alone, to be used together with `ssh_config`."""
        path = self.folder / f"{self.name}.{user}.ini"
        return write_inventory(path, {group: [self] for group in groups or ["nodes"]}, user=user)

    def _has_booted(self):
        console = self.console.read_text("utf-8", "replace")
        assert self.qemu.poll() is None, f"QEMU ended: {console}"
        return "guest-is-ready" in console

    def _qemu_command(self, image):
        nic = f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"
        return [
            # setpriv ends QEMU with the test process, however that dies.
            *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-accel", "tcg", "-cpu", "qemu64"),
            *("-m", str(self.memory), "-nodefaults", "-no-reboot", "-display", "none"),
            *("-serial", f"file:{self.console}", "-kernel", image / "vmlinuz"),
            *("-append", f"{BOOT} systemd.hostname={self.name} systemd.unit=multi-user.target"),
            *("-drive", f"id=disk,if=none,format=raw,snapshot=on,file={image / 'disk.img'}"),
            *("-device", "nvme,drive=disk,serial=lab", "-device", "virtio-rng-pci"),
            *("-nic", f"{nic},{self.nic}" if self.nic else nic),
        ]


def write_ssh_config(path, *guests):
    """An ssh_config that leads each guest's name to its port, as the user ops."""
    blocks = (
        f"Host {guest.name}\n  HostName 127.0.0.1\n  Port {guest.port}\n  User ops\n  IdentitiesOnly yes\n"
        f'  IdentityFile "{guest.key}"\n  UserKnownHostsFile "{guest.known_hosts}"\n  ConnectTimeout 120\n'
        for guest in guests
    )
    path.write_text("".join(blocks), "utf-8")
    return path


def write_inventory(path, groups, user="ops"):
    """An openshift-ansible inventory from `{"masters": [guest], "nodes": [guest, other]}`."""
    lines = ["[OSEv3:children]", *groups, "", "[OSEv3:vars]", f"ansible_ssh_user={user}", "ansible_become=true"]
    lines += ["openshift_deployment_type=openshift-enterprise", "openshift_release=v3.6"]
    for group, guests in groups.items():
        lines += ["", f"[{group}]", *(guest.name for guest in guests)]
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def keep_running(folder):
    folder.mkdir(exist_ok=True)
    with Guest(folder) as guest:
        guest.reset()
        (folder / "running").write_text(f"{guest.port} {guest.pid}", "utf-8")
        print(f"ssh -F {guest.ssh_config} {guest.name}", flush=True)
        guest.qemu.wait()


if __name__ == "__main__":
    print(build())
    if sys.argv[1:]:
        keep_running(Path(sys.argv[1]).absolute())
