"""How to restore OpenShift 3. Nothing is deleted: the data that is replaced stays beside the new."""

from collections.abc import Iterator
from shlex import join, quote

from shiftwright.workflows.backup_control_plane.artifacts import EMBEDDED_DATA, SNAPSHOT, V2_DATA, archive_of
from shiftwright.workflows.backup_control_plane.etcd import Member, Store, master_units
from shiftwright.workflows.backup_control_plane.guide import Guide, Section, on
from shiftwright.workflows.backup_control_plane.layout import ETCD_CONF, ETCDCTL, ControlPlaneHost

_PODS = "/etc/origin/node/pods"
_DATA = {3: SNAPSHOT, 2: V2_DATA}


def sections(guide: Guide, store: Store) -> Iterator[Section]:
    layout, made = guide.contents.layout, {name for artifact in guide.contents.artifacts for name in artifact.yields}
    archives = {server.name: archive_of(server) for server in layout.servers if archive_of(server) in made}
    files = {host: [archive] for host, archive in archives.items()}
    for member in store.members:
        files.setdefault(member.server.name, []).extend([_DATA[api] for api in store.apis] or [EMBEDDED_DATA])
    yield guide.copy_section(files)
    unpack = [
        on(host, f"tar -xpzf {guide.remote_folder}/{name} -C /", _relabel("/etc")) for host, name in archives.items()
    ]
    yield "Only where it is lost or damaged: put the configuration back", unpack
    masters = {server.name: _switches(guide, server) for server in layout.masters}
    yield "Stop the masters", [on(host, *stop) for host, (stop, _) in masters.items()]
    if store.apis:
        yield "Stop etcd", [on(member.server.name, *_stop(member)) for member in store.members]
    if not store.apis:
        yield "Put etcd's data back", [_embedded(guide, store.source)]
    for api in store.apis:
        instead = "Only if the cluster used the v2 store, instead of the last section: restore that"
        heading = f"Restore etcd's v{api} store" if api == store.apis[0] else instead
        yield heading, list((_from_snapshot if api == 3 else _from_v2)(guide, store))
    starts = [on(host, *start) for host, (_, start) in masters.items()]
    yield "Start the masters", [*starts, "Then check that the cluster is healthy, with `shiftwright diagnose`."]
    yield guide.cleanup_section(files)


def _switches(guide: Guide, server: ControlPlaneHost) -> tuple[list[str], list[str]]:
    """The commands that stop a master, and those that start it."""
    if units := master_units(guide.cluster, server):
        return [join(["systemctl", "stop", *reversed(units)])], [join(["systemctl", "start", *units])]
    manifests = ("apiserver.yaml", "controller.yaml")
    stop = [f"mkdir -p {_PODS}-stopped", f"mv {' '.join(f'{_PODS}/{one}' for one in manifests)} {_PODS}-stopped/"]
    return stop, [f"mv {' '.join(f'{_PODS}-stopped/{one}' for one in manifests)} {_PODS}/"]


def _stop(member: Member) -> list[str]:
    if member.unit:
        return [f"systemctl stop {member.unit}"]
    moved = f"mv {_PODS}/etcd.yaml {_PODS}-stopped/"
    return [f"mkdir -p {_PODS}-stopped", moved, "while pgrep -x etcd >/dev/null; do sleep 2; done"]


def _start(member: Member) -> str:
    """The command that starts etcd. Without waiting, as the first member is not ready until a second one runs."""
    return f"systemctl start --no-block {member.unit}" if member.unit else f"mv {_PODS}-stopped/etcd.yaml {_PODS}/"


def _set_aside(member: Member) -> list[str]:
    """The commands that move etcd's data aside.

    Only what is in the data folder moves, since the folder may be a mount point.
    """
    return [f"cd {quote(member.data)}", '{ test ! -e member || mv member "member.replaced-$(date +%s)"; }']


def _hand_over(member: Member) -> list[str]:
    return ["chown -R --reference=. member", _relabel(member.data)]


def _relabel(folder: str) -> str:
    return f"{{ ! command -v restorecon >/dev/null || restorecon -R {quote(folder)}; }}"


def _until_healthy(member: Member, api: int) -> str:
    """master-exec ends with 0 when it finds no container, so there the answer itself has to show."""
    in_pod = member.unit is None
    words = ("endpoint", "health") if api == 3 else ("cluster-health",) if in_pod else ("ls", "--quorum", "/")
    answer = " 2>&1 | grep ' is healthy'" if in_pod else ""
    return f"until {member.etcdctl(api, *words)}{answer}; do sleep 2; done"


def _from_snapshot(guide: Guide, store: Store) -> Iterator[str]:
    everyone = ",".join(f"{member.name}={member.peer_url}" for member in store.members)
    if lacking := [member.server.name for member in store.members if not member.server.first(*ETCDCTL)]:
        yield (
            f"This needs `etcdctl` outside the container, and there was none on {', '.join(lacking)}. "
            "Get it with `yum install etcd`, and leave that package's unit disabled."
        )
    for member in store.members:
        fresh = f"{member.data}/restored-{guide.stamp}"
        words = [member.server.first(*ETCDCTL) or "etcdctl", "snapshot", "restore", f"{guide.remote_folder}/{SNAPSHOT}"]
        words += ["--data-dir", fresh, "--name", member.name, "--initial-cluster", everyone]
        words += [
            "--initial-cluster-token",
            f"restored-{guide.stamp}",
            "--initial-advertise-peer-urls",
            member.peer_url,
        ]
        swap = [*_set_aside(member), f"mv {quote(fresh)}/member member", f"rmdir {quote(fresh)}"]
        yield on(member.server.name, f"ETCDCTL_API=3 {join(words)}", *swap, *_hand_over(member), _start(member))
    yield "Wait until etcd answers."
    yield on(store.source.server.name, _until_healthy(store.source, 3))


def _from_v2(guide: Guide, store: Store) -> Iterator[str]:
    """The commands that restore the v2 store.

    The saved store has no members, so one host starts as a cluster of its own and the others join it.
    """
    first = store.source
    unpack = [*_set_aside(first), f"tar -xzf {guide.remote_folder}/{V2_DATA}", *_hand_over(first)]
    force = [_setting("ETCD_FORCE_NEW_CLUSTER=true"), _start(first), _until_healthy(first, 2)]
    its_id = f"id=$({first.etcdctl(2, 'member', 'list')} | cut -d : -f 1)"
    relax = [f"sed -i /^ETCD_FORCE_NEW_CLUSTER=/d {ETCD_CONF}", *_stop(first), _start(first), _until_healthy(first, 2)]
    # It comes up with localhost as its peer address.
    update = first.etcdctl(2, "member", "update", "MEMBER_ID", first.peer_url)
    shown = "'\"$id\"'" if first.enter else '"$id"'
    yield on(first.server.name, *unpack, *force, *relax, its_id, update.replace("MEMBER_ID", shown))
    joined = [first]
    for member in (one for one in store.members if one is not first):
        joined.append(member)
        everyone = ",".join(f"{one.name}={one.peer_url}" for one in joined)
        joining = _setting(f"ETCD_INITIAL_CLUSTER={everyone}"), _setting("ETCD_INITIAL_CLUSTER_STATE=existing")
        yield on(
            first.server.name,
            f"until {first.etcdctl(2, 'member', 'add', member.name, member.peer_url)}; do sleep 2; done",
        )
        yield on(member.server.name, *_set_aside(member), *joining, _start(member), _until_healthy(member, 2))


def _setting(line: str) -> str:
    """The command that appends a setting to etcd.conf. The last assignment wins."""
    return f"printf '\\n%s\\n' {quote(line)} >>{ETCD_CONF}"


def _embedded(guide: Guide, member: Member) -> str:
    data = quote(member.data)
    aside = f'{{ test ! -e {data} || mv {data} {data}".replaced-$(date +%s)"; }}'
    unpack = f"tar -xpzf {guide.remote_folder}/{EMBEDDED_DATA} -C {data}"
    return on(member.server.name, aside, f"mkdir -p {data}", unpack, _relabel(member.data))
