from tests.diagnosis.units.conftest import hosts

__all__ = ["hosts"]
