"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

TOO_FEW_NODES = declare(
    "too-few-nodes",
    "No usable target, or the replicas do not all fit. Waivable only for Elasticsearch, whose three members "
    "prefer three nodes but would share.",
)
