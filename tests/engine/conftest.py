import itertools

import pytest

from tests.engine.scenario import config_map

_numbers = itertools.count()


@pytest.fixture
def fresh_namespace(api):
    """Makes a namespace with the ConfigMaps `settings` and `old`."""

    def make():
        name = f"scenario-{next(_numbers)}"
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
        api.create(namespace, config_map(name, "settings", level="2", legacy="on", other="x"), config_map(name, "old"))
        return name

    yield make
    api.kubectl("delete", "configmap", "shiftwright-lock", "-n", "kube-system", "--ignore-not-found")


@pytest.fixture
def ns(fresh_namespace):
    return fresh_namespace()
