"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

TOO_FEW_NODES = declare(
    "too-few-nodes",
    "No target node is usable, or the replicas do not all fit. Waivable only for Elasticsearch, whose members "
    "prefer three nodes but would share.",
)
