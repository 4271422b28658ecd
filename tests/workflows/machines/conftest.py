from tests.diagnosis.machines.conftest import lab, openshift

__all__ = ["lab", "openshift"]
