"""Why each node has or lacks a DaemonSet's pod.

A pod passes three stages: the controller picks its nodes, admission rewrites or refuses it, and the
scheduler binds it. `forecast` says what they would do with new pods; `explain` sets that against
what they did, and where the two differ it says so and believes the cluster.
"""

from shiftwright.diagnosis.daemonset.explanation import explain
from shiftwright.diagnosis.daemonset.prediction import forecast
from shiftwright.diagnosis.daemonset.report import NodeReport, Report, Verdict
from shiftwright.diagnosis.daemonset.workload import DaemonSet, status_problem

__all__ = ["DaemonSet", "NodeReport", "Report", "Verdict", "explain", "forecast", "status_problem"]
