"""The disk and kernel of the guest: Debian with systemd, OpenSSH and sudo, and the stand-ins in guest_files.

Building needs root and the Debian packages mmdebstrap, e2fsprogs and openssh-client. It mounts and starts nothing.
"""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from tests.lab.parts import LAB

FILES = Path(__file__).with_name("guest_files")
PACKAGES = "systemd,systemd-sysv,dbus,openssh-server,sudo,kmod,iproute2,procps,openssl,curl,python3,containerd"
PASSWORD = "correct horse $taple"
USERS = ("ops", "asked", "tty", "ttyasked", "reader", "plain")
# Every process costs time under emulation.
MASKED = (
    "dev-hugepages.mount dev-mqueue.mount sys-fs-fuse-connections.mount sys-kernel-config.mount "
    "sys-kernel-debug.mount sys-kernel-tracing.mount e2scrub_reap.service kmod-static-nodes.service "
    "modprobe@.service systemd-logind.service systemd-modules-load.service systemd-random-seed.service "
    "systemd-remount-fs.service systemd-sysusers.service systemd-tmpfiles-setup-dev.service "
    "systemd-update-utmp.service systemd-update-utmp-runlevel.service"
)
# This kernel has NVMe and ext4 built in, so it needs no initrd and is only unpacked.
FETCH_KERNEL = (
    "apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: //p' "
    "| xargs apt-get download -qq -o APT::Sandbox::User=root"
)


def image_folder():
    """Named after everything that goes into the image."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for path in sorted(path for path in FILES.rglob("*") if path.is_file()):
        digest.update(f"{path.relative_to(FILES)}\0".encode() + path.read_bytes())
    return LAB / f"guest-{digest.hexdigest()[:12]}"


def build():
    missing = [tool for tool in ("mmdebstrap", "mke2fs", "ssh-keygen", "qemu-system-x86_64") if not shutil.which(tool)]
    LAB.mkdir(exist_ok=True)
    with (LAB / "guest.lock").open("w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        image, work = image_folder(), LAB / "guest.partial"
        if image.exists():
            return image
        if missing or os.geteuid() != 0:
            sys.exit(
                "The guest is built by root, after: apt-get install qemu-system-x86 mmdebstrap e2fsprogs openssh-client"
            )
        print("Building the guest's image, which takes a few minutes")
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        _bootstrap(work)
        _add_kernel(work)
        _furnish(work, work / "tree")
        _run(work, "mke2fs", "-q", "-t", "ext4", "-d", "tree", "disk.img", "3G")
        shutil.rmtree(work / "tree")
        return work.rename(image)


def _run(folder, *command, stdin=""):
    return subprocess.run(command, cwd=folder, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def _bootstrap(work):
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    line = "deb $(REPO_URI) $(RELEASE) main"
    sources = _run(work, "apt-get", "indextargets", "--format", line, "Origin: Debian", f"Codename: {suite}")
    if not sources:
        sys.exit("apt knows no Debian packages. On Debian, run: apt-get update")
    _run(
        work,
        *("mmdebstrap", "--quiet", "--mode=root", "--variant=apt", "--skip=chroot/mount", f"--include={PACKAGES}"),
        *(f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "locale")),
        *(suite, "tree", "-"),
        stdin="\n".join(sorted(set(sources.splitlines()))) + "\n",
    )


def _add_kernel(work):
    unpacked = work / "kernel"
    unpacked.mkdir()
    _run(unpacked, "sh", "-c", FETCH_KERNEL)
    _run(unpacked, "dpkg-deb", "--extract", next(unpacked.glob("*.deb")), ".")
    next(unpacked.glob("boot/vmlinuz-*")).rename(work / "vmlinuz")
    modules = next(unpacked.glob("**/lib/modules"))
    version = next(modules.iterdir()).name
    shutil.copytree(modules, work / "tree/usr/lib/modules", symlinks=True, dirs_exist_ok=True)
    _run(work, "chroot", "tree", "depmod", version)
    shutil.rmtree(unpacked)


def _furnish(work, tree):
    for source in (path for path in FILES.rglob("*") if path.is_file()):
        target = tree / source.relative_to(FILES)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes())
        target.chmod({"bin": 0o755, "sudoers.d": 0o440}.get(target.parent.name, 0o644))
    for folder in ("etcd", "origin"):
        (tree / "var/lib" / folder).mkdir()

    for user in USERS:
        _run(work, "chroot", "tree", "useradd", "--create-home", "--no-user-group", "--shell=/bin/bash", user)
    _run(work, "chroot", "tree", "usermod", "--append", "--groups=systemd-journal", "reader")
    logins = "".join(f"{user}:{PASSWORD}\n" for user in USERS)
    _run(work, "chroot", "tree", "chpasswd", "--crypt-method=SHA256", stdin=logins)
    _run(work, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", "id")
    (work / "id").chmod(0o644)  # each Guest takes a private copy, whoever runs the tests
    shutil.copy(work / "id.pub", tree / "etc/ssh/lab_keys")
    shutil.copy(tree / "etc/ssh/ssh_host_ed25519_key.pub", work / "host_key.pub")

    units = tree / "etc/systemd/system"
    unwanted = [*units.glob("timers.target.wants/*"), *units.glob("getty.target.wants/*")]
    unwanted += [*units.glob("*.wants/containerd.service"), *tree.glob("etc/update-motd.d/*")]
    for path in [*unwanted, tree / "etc/hostname", tree / "etc/resolv.conf"]:
        path.unlink(missing_ok=True)
    for unit in MASKED.split():
        (units / unit).symlink_to("/dev/null")
    (tree / "etc/machine-id").write_bytes(b"")
