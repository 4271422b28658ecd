"""What the API server's admission plugins would add to a new pod, and every reason they would refuse it.

The server stops at the first refusal. Here every plugin runs, so that no fault hides another.
"""

from copy import deepcopy

from shiftwright.diagnosis.admission.limit_ranges import limit_ranges
from shiftwright.diagnosis.admission.node_selectors import namespace_selector
from shiftwright.diagnosis.admission.pod_security import pod_security
from shiftwright.diagnosis.admission.quota import quotas
from shiftwright.diagnosis.admission.references import priority_class, runtime_class, service_account
from shiftwright.diagnosis.admission.review import Refusal, Review
from shiftwright.diagnosis.admission.scc import constraints
from shiftwright.diagnosis.admission.tolerations import namespace_tolerations
from shiftwright.diagnosis.causes import (
    LIMIT_RANGE,
    NAMESPACE_NODE_SELECTOR,
    NAMESPACE_TOLERATIONS,
    POD_SECURITY,
    PRIORITY_CLASS,
    QUOTA,
    RUNTIME_CLASS,
    SCC,
    SERVICE_ACCOUNT,
)
from shiftwright.model.address import Obj
from shiftwright.model.snapshot import Snapshot, Unread

__all__ = ["Refusal", "Review", "admit"]

# In the server's order: those that change the pod, then those that only judge it.
_PLUGINS = {
    LIMIT_RANGE: limit_ranges,
    SERVICE_ACCOUNT: service_account,
    NAMESPACE_NODE_SELECTOR: namespace_selector,
    PRIORITY_CLASS: priority_class,
    RUNTIME_CLASS: runtime_class,
    NAMESPACE_TOLERATIONS: namespace_tolerations,
    SCC: constraints,
    POD_SECURITY: pod_security,
    QUOTA: quotas,
}


def admit(cluster: Snapshot, pod: Obj, copies: int = 1) -> Review:
    """Review a pod from `pod_from`. Quotas must allow `copies` more of it."""
    review = Review(cluster, deepcopy(pod), copies)
    for cause, plugin in _PLUGINS.items():
        try:
            review.refusals.extend(plugin(review))
        except Unread as unread:
            review.unread[cause] = unread.finding
    return review
