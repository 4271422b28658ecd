"""Kubeconfigs, credentials and TLS."""
