import pytest

from shiftwright.demo.practice import practising
from tests.demo.kubectl import Kubectl
from tests.demo.played import Played
from tests.demo.trainee import Trainee

QUICK_BEAT = 0.02


@pytest.fixture
def practice(tmp_path):
    with practising(tmp_path / "practice", 4, QUICK_BEAT) as started:
        yield started


@pytest.fixture
def practice3(tmp_path):
    with practising(tmp_path / "practice", 3, QUICK_BEAT) as started:
        yield started


@pytest.fixture
def drill(tmp_path, incident):
    """The practice cluster with the test's parameter `incident` staged."""
    with practising(tmp_path / "practice", seconds_per_beat=QUICK_BEAT, incident=incident) as started:
        yield started


@pytest.fixture
def played():
    return Played()


@pytest.fixture
def kubectl(practice):
    return Kubectl(practice.kubeconfig)


@pytest.fixture
def trainee(practice, capsys):
    return Trainee(practice, capsys)
