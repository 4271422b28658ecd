"""OpenShift 4's Machine API: providers, zones, why a Machine has no Ready node, and nodes' CSRs."""
