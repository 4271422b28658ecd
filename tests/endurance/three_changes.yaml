id: three-changes
inputs: {namespace: {}}
steps:
  - title: Patch
    do:
      patch: ${namespace}/configmaps/settings
      merge: {data: {level: "4", legacy: null}}
  - title: Create
    do:
      create: ${namespace}/configmaps/added
      manifest: {apiVersion: v1, kind: ConfigMap, data: {a: "1"}}
  - title: Delete
    do:
      delete: ${namespace}/configmaps/old
