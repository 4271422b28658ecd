import pytest

from tests.diagnosis.units.recorded import Recorded


@pytest.fixture
def hosts(tmp_path):
    def recorded(release="3.9", answers=None, **boxes):
        return Recorded(tmp_path, boxes, release, answers)

    return recorded
