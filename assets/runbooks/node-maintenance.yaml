version: 1
id: node-maintenance
title: Drain and reboot a node
description: |
  Drain a node, reboot it, and let pods run there again.

  PodDisruptionBudgets are honoured. Before you take down a master, run **backup-control-plane**.
inputs:
  node:
    description: The node
    pick: nodes
  pause:
    type: boolean
    description: Wait for you once it is drained, for work by hand
    default: false
  reboot:
    type: boolean
    description: Reboot it over SSH
    default: true
checks:
  - check: no-upgrade
  - check: node-can-go
    target: ${node}
steps:
  - title: Drain ${node}
    do:
      drain: ${node}
    timeout: 1800
  - title: Do the work on ${node}
    when: pause
    instructions: The node is drained. The run waits for as long as you need, and frees the cluster lock meanwhile.
  - title: Reboot ${node}
    when: reboot
    do:
      reboot: ${node}
    timeout: 1800
  - title: Wait for ${node} to be Ready
    until:
      - node_ready: ${node}
    timeout: 1800
  - title: Let pods run on ${node} again
    do:
      uncordon: ${node}
