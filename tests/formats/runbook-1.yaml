version: 1
id: change-window
title: Open a change window
description: Mark a project, and wait for someone to agree.
openshift: 3
inputs:
  project: {type: string, default: shop, pick: namespaces, pattern: "[a-z-]+"}
  hours: {type: integer, default: 2, minimum: 1, maximum: 8}
  ask: {type: boolean, default: true}
checks:
  - {check: exists, target: "namespaces/${project}"}
steps:
  - title: Mark ${project}
    do:
      patch: namespaces/${project}
      merge: {metadata: {labels: {window: "${hours}h"}}}
    until:
      - shows: namespaces/${project}
        fields: {metadata: {labels: {window: "${hours}h"}}}
    timeout: 60
  - title: Get a second opinion
    instructions: Ask **someone else** on call.
    when: ask
  - title: Leave a note
    do:
      create: ${project}/configmaps/window
      manifest: {apiVersion: v1, kind: ConfigMap, data: {open: "yes"}}
