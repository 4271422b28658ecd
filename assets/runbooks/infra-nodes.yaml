version: 1
id: infra-nodes
title: The whole infra journey
description: |
  Create infra nodes, then move registry, router, monitoring and logging.

  The moves are planned on the nodes to come, and checked again when they are reached.
openshift: 4
inputs:
  zones:
    description: "Zones, with commas between (default: the workers' zones, up to three)"
    default: ""
  replicas:
    type: integer
    description: Machines in each set
    default: 1
    minimum: 1
  instance_type:
    description: "The machines' size (default: the workers')"
    default: ""
steps:
  - title: Create the infra MachineSets
    do:
      workflow: infra-machineset
      with:
        zones: ${zones}
        replicas: ${replicas}
        instance_type: ${instance_type}
  - title: Move the registry
    do:
      workflow: move-registry
  - title: Move the router
    do:
      workflow: move-router
  - title: Move monitoring
    do:
      workflow: move-monitoring
  - title: Move logging, if it is installed
    do:
      workflow: move-logging
      optional: true
