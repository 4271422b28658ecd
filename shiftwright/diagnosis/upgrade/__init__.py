"""Upgrades: the state of the ClusterVersion and the pools, and the rehearsal of the next one."""
