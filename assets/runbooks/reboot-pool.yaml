version: 1
id: reboot-pool
title: Reboot a pool's nodes in turn
description: |
  Drain, reboot and uncordon each node of a MachineConfigPool, one at a time.

  The next node waits until all nodes of the pool are Ready and etcd has all its members. PodDisruptionBudgets are
  honoured. It needs SSH to the nodes. Before you reboot the masters, run **backup-control-plane**.

  Undo uncordons a node that a stopped run left cordoned. It cannot take back a drain or a reboot.
openshift: 4
inputs:
  pool:
    description: The MachineConfigPool
    pick: pools
checks:
  - check: no-upgrade
steps:
  - title: Reboot the nodes of ${pool}
    for_each: nodes/*
    in_pool: ${pool}
    checks:
      - check: node-can-go
        target: ${item}
    steps:
      - title: Wait until no node is out before ${item}
        until:
          - pool_updated: ${pool}
            changed: false
          - etcd_healthy: ${item}
        timeout: 1800
      - title: Drain ${item}
        do:
          drain: ${item}
        timeout: 1800
      - title: Reboot ${item}
        do:
          reboot: ${item}
      - title: Let pods run on ${item} again
        do:
          uncordon: ${item}
        until:
          - node_ready: ${item}
          - etcd_healthy: ${item}
        timeout: 1800
  - title: Wait until all nodes of ${pool} are back
    until:
      - pool_updated: ${pool}
        changed: false
    timeout: 1800
