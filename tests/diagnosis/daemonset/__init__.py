"""DaemonSets on nine nodes (nodes.yaml).

In expected.json, `desired` and `nodes` were read from Kubernetes 1.34.3, and `causes` are model-labelled.
"""
