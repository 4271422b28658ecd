"""Must-gathers, in the layout that oc and the `gather` script give them."""

import json

import pytest

from shiftwright.cluster.dumps import load_dump
from shiftwright.diagnosis.objects import name_of
from shiftwright.diagnosis.snapshot import Unread

WORKLOADS = {"pods": ("v1", "Pod"), "events": ("v1", "Event"), "daemonsets.apps": ("apps/v1", "DaemonSet")}


def thing(api_version, kind, name, namespace=None, **rest):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def inspect(root, namespace):
    write(root / f"namespaces/{namespace}/{namespace}.yaml", thing("v1", "Namespace", namespace))
    for resource, (version, kind) in WORKLOADS.items():
        plural, _, group = resource.partition(".")
        listed = {"apiVersion": version, "kind": f"{kind}List", "items": [thing(version, kind, "one", namespace)]}
        write(root / f"namespaces/{namespace}/{group or 'core'}/{plural}.yaml", listed)


@pytest.fixture
def gather(tmp_path):
    inspect(tmp_path, "openshift-dns")
    inspect(tmp_path, "openshift-machine-api")
    group = thing("operators.coreos.com/v1", "OperatorGroup", "global-operators", "openshift-operators")
    write(tmp_path / "namespaces/openshift-operators/operators.coreos.com/operatorgroups/global-operators.yaml", group)
    machine = thing("machine.openshift.io/v1beta1", "Machine", "m", "openshift-machine-api")
    write(tmp_path / "namespaces/openshift-machine-api/machine.openshift.io/machines/m.yaml", machine)
    return tmp_path


@pytest.mark.parametrize("resource", WORKLOADS)
def test_a_folder_with_only_olm_objects_leaves_the_rest_known(gather, resource):
    cluster = load_dump(gather)
    assert len(cluster.all(resource)) == 2
    with pytest.raises(Unread):
        cluster.all(f"openshift-operators/{resource}")


def test_machines_need_no_file_in_every_namespace(gather):
    assert [*map(name_of, load_dump(gather).all("machines.machine.openshift.io"))] == ["m"]


def test_a_list_that_an_inspected_namespace_lacks_is_unknown_and_named(gather):
    (gather / "namespaces/openshift-dns/core/events.yaml").unlink()
    with pytest.raises(Unread) as unread:
        load_dump(gather).all("events")
    assert unread.value.finding.fix.endswith("oc adm inspect ns/openshift-dns")
