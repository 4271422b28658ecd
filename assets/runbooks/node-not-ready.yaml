version: 1
id: node-not-ready
title: Revive a NotReady node
description: |
  Repair the units of a NotReady node, and wait until it is Ready.

  It needs SSH to the node: an inventory, or `--ssh-nodes`. If the checks name pending CSRs,
  use **kubelet-certificates** instead.
inputs:
  node:
    description: The node
    pick: nodes
  restart:
    type: boolean
    description: Also restart its node service, for one that runs but hangs
    default: false
checks:
  - check: node
    target: ${node}
    blocks: false
steps:
  - title: Repair the units of ${node} that are down
    do:
      workflow: repair-units
      with:
        host: ${node}
  - title: Restart the node service of ${node}
    when: restart
    do:
      restart: node
      host: ${node}
  - title: Wait for ${node} to be Ready
    instructions: |
      If every unit runs and the node stays NotReady, the cause is outside its units. Look at:

      - the path from the node to the API server: name resolution, the balancer, a proxy
      - the node's conditions, for disk or memory pressure: `oc describe node ${node}`
      - the network plugin's pod on this node
    until:
      - node_ready: ${node}
