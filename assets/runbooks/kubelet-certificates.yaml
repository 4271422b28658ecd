version: 1
id: kubelet-certificates
title: Renew kubelet certs
description: |
  Let a node whose kubelet certificates have expired back into the cluster.

  After a long shutdown, a kubelet asks for a new client certificate as the node bootstrapper, and
  nothing approves that for a node that exists already. Run this once for each node, masters first.

  If you cannot log in because the routers are down too, use the installer's `auth/kubeconfig`.
openshift: 4
inputs:
  node:
    description: The node
    pick: nodes
  addresses:
    description: Its IP addresses and other names, with commas between. Needed if the node has no Machine
    default: ""
checks:
  - check: node
    target: ${node}
    blocks: false
steps:
  - title: Approve the CSRs of ${node}, client and then serving
    instructions: |
      Only CSRs that name this node, and no address but those that you gave, are approved.
      If the node has a Machine, the cluster approves the serving CSR itself.
      A kubelet that has given up asks again after `sudo systemctl restart kubelet`.
    do:
      workflow: add-node
      with:
        host: ${node}
        addresses: ${addresses}
  - title: Verify that ${node} is Ready
    until:
      - node_ready: ${node}
