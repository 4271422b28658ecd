"""Pods, nodes, Machines and events: live, and one at a time."""
