version: 1
id: rotate-pull-secret
title: Replace the global pull secret
description: |
  Replace the cluster's global pull secret, and wait until every node has it.

  The file replaces the whole secret. The checks name the registries that are added, changed and lost, and show no
  credential. To hand the cluster to another owner, start the transfer in OpenShift Cluster Manager first.

  Undo writes the old secret back and waits for the pools again. It cannot revive a credential that its registry has
  revoked, so revoke the old ones last.
openshift: 4
inputs:
  file:
    type: file
    secret: true
    description: The whole new pull secret, as JSON
checks:
  - check: pull-secret
    target: ${file}
  - check: no-upgrade
steps:
  - title: Replace the global pull secret
    instructions: |
      Wrong credentials show only at the next image pull. Revoke the old ones only after a pull has worked:
      undo writes them back, but cannot make a registry accept them again.
    do:
      patch: openshift-config/secrets/pull-secret
      merge:
        stringData:
          .dockerconfigjson: ${file}
    until:
      - pool_updated: "*"
