"""Scripted stand-ins for the controllers, operators, kubelets and cloud. Each takes one small step per beat."""
