# Logging 6: a small LokiStack, and a collector on every node that it tolerates.
lokistacks:
  openshift-logging/logging-loki:
    spec:
      managementState: Managed
      size: 1x.demo
      storage: {secret: {name: logging-loki-gcs, type: gcs}}
      storageClassName: standard-csi
      tenants: {mode: openshift-logging}

clusterlogforwarders:
  openshift-logging/collector:
    spec:
      managementState: Managed
      serviceAccount: {name: collector}
      outputs:
        - {name: loki, type: lokiStack, lokiStack: {target: {name: logging-loki, namespace: openshift-logging}}}
      pipelines:
        - {name: everything, inputRefs: [application, infrastructure], outputRefs: [loki]}

daemonsets:
  openshift-logging/collector:
    labels: {app.kubernetes.io/managed-by: cluster-logging-operator}
    pod_labels: {app.kubernetes.io/component: collector, app.kubernetes.io/instance: collector}
    pod:
      serviceAccountName: collector
      containers:
        - {name: collector, image: images.example/vector:6.3, resources: {requests: {cpu: 100m, memory: 64Mi}}}

statefulsets:
  openshift-logging/logging-loki-compactor:
    spec:
      replicas: 1
      volumeClaimTemplates:
        - metadata: {name: storage}
          spec: {accessModes: [ReadWriteOnce], storageClassName: standard-csi, resources: {requests: {storage: 10Gi}}}
    pod_labels:
      <<: &stack {app.kubernetes.io/name: lokistack, app.kubernetes.io/instance: logging-loki}
      app.kubernetes.io/component: compactor
    pod:
      containers:
        - {name: loki-compactor, image: images.example/loki:6.3, resources: {requests: {cpu: 100m, memory: 256Mi}}}
  openshift-logging/logging-loki-index-gateway:
    spec:
      replicas: 1
      volumeClaimTemplates:
        - metadata: {name: storage}
          spec: {accessModes: [ReadWriteOnce], storageClassName: standard-csi, resources: {requests: {storage: 10Gi}}}
    pod_labels: {<<: *stack, app.kubernetes.io/component: index-gateway}
    pod:
      containers:
        - {name: loki-index-gateway, image: images.example/loki:6.3, resources: {requests: {cpu: 100m, memory: 256Mi}}}
  openshift-logging/logging-loki-ingester:
    spec:
      replicas: 1
      volumeClaimTemplates:
        - metadata: {name: storage}
          spec: {accessModes: [ReadWriteOnce], storageClassName: standard-csi, resources: {requests: {storage: 10Gi}}}
    pod_labels: {<<: *stack, app.kubernetes.io/component: ingester}
    pod:
      containers:
        - {name: loki-ingester, image: images.example/loki:6.3, resources: {requests: {cpu: 200m, memory: 1Gi}}}

deployments:
  openshift-logging/logging-loki-distributor:
    spec: {replicas: 1}
    pod_labels: {<<: *stack, app.kubernetes.io/component: distributor}
    pod:
      containers:
        - {name: loki-distributor, image: images.example/loki:6.3, resources: {requests: {cpu: 100m, memory: 256Mi}}}
  openshift-logging/logging-loki-gateway:
    spec: {replicas: 1}
    pod_labels: {<<: *stack, app.kubernetes.io/component: gateway}
    pod:
      containers:
        - {name: loki-gateway, image: images.example/loki:6.3, resources: {requests: {cpu: 50m, memory: 128Mi}}}
  openshift-logging/logging-loki-querier:
    spec: {replicas: 1}
    pod_labels: {<<: *stack, app.kubernetes.io/component: querier}
    pod:
      containers:
        - {name: loki-querier, image: images.example/loki:6.3, resources: {requests: {cpu: 100m, memory: 512Mi}}}
  openshift-logging/logging-loki-query-frontend:
    spec: {replicas: 1}
    pod_labels: {<<: *stack, app.kubernetes.io/component: query-frontend}
    pod:
      containers:
        - {name: loki-query-frontend, image: images.example/loki:6.3, resources: {requests: {cpu: 50m, memory: 256Mi}}}
