"""The client of the Kubernetes API: transport, discovery and failures."""
