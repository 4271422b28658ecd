# Cluster monitoring. Prometheus and Alertmanager have zonal volumes, so each needs an infra node in its own zone.
configmaps:
  openshift-monitoring/cluster-monitoring-config:
    data:
      config.yaml: |
        # Finance wants two weeks of history.
        prometheusK8s:
          retention: 15d
          volumeClaimTemplate:
            spec:
              storageClassName: standard-csi
              resources:
                requests:
                  storage: 100Gi  # about 60Gi in use
        alertmanagerMain:
          volumeClaimTemplate:
            spec:
              storageClassName: standard-csi
              resources:
                requests:
                  storage: 2Gi

daemonsets:
  openshift-monitoring/node-exporter:
    pod_labels: {app.kubernetes.io/name: node-exporter}
    pod:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      serviceAccountName: node-exporter
      containers:
        - {name: node-exporter, image: images.example/node-exporter:4.20, resources: {requests: {cpu: 8m, memory: 32Mi}}}

statefulsets:
  openshift-monitoring/prometheus-k8s:
    spec:
      replicas: 2
      volumeClaimTemplates:
        - metadata: {name: prometheus-k8s-db}
          spec: {accessModes: [ReadWriteOnce], storageClassName: standard-csi, resources: {requests: {storage: 100Gi}}}
    pod_labels: &prometheus-k8s {app.kubernetes.io/name: prometheus, prometheus: k8s}
    pod:
      serviceAccountName: prometheus-k8s
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *prometheus-k8s}, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: prometheus, image: images.example/prometheus:4.20, resources: {requests: {cpu: 70m, memory: 1Gi}}}
  openshift-monitoring/alertmanager-main:
    spec:
      replicas: 2
      volumeClaimTemplates:
        - metadata: {name: alertmanager-main-db}
          spec: {accessModes: [ReadWriteOnce], storageClassName: standard-csi, resources: {requests: {storage: 2Gi}}}
    pod_labels: &alertmanager-main {app.kubernetes.io/name: alertmanager, alertmanager: main}
    pod:
      serviceAccountName: alertmanager-main
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *alertmanager-main}, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: alertmanager, image: images.example/alertmanager:4.20, resources: {requests: {cpu: 4m, memory: 40Mi}}}

deployments:
  openshift-monitoring/cluster-monitoring-operator:
    spec: {replicas: 1}
    pod:
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}]
      containers:
        - {name: operator, image: images.example/monitoring-operator:4.20, resources: {requests: {cpu: 10m, memory: 75Mi}}}
  openshift-monitoring/prometheus-operator:
    spec: {replicas: 1}
    pod_labels: {app.kubernetes.io/name: prometheus-operator}
    pod:
      serviceAccountName: prometheus-operator
      containers:
        - {name: prometheus-operator, image: images.example/prometheus-operator:4.20, resources: {requests: {cpu: 5m, memory: 150Mi}}}
  openshift-monitoring/prometheus-operator-admission-webhook:
    spec: &pair {replicas: 2, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}}}
    pod_labels: &prometheus-operator-admission-webhook {app.kubernetes.io/name: prometheus-operator-admission-webhook}
    pod:
      serviceAccountName: prometheus-operator-admission-webhook
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *prometheus-operator-admission-webhook}, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: prometheus-operator-admission-webhook, image: images.example/prometheus-operator-admission-webhook:4.20, resources: {requests: {cpu: 5m, memory: 30Mi}}}
  openshift-monitoring/kube-state-metrics:
    spec: {replicas: 1}
    pod_labels: {app.kubernetes.io/name: kube-state-metrics}
    pod:
      serviceAccountName: kube-state-metrics
      containers:
        - {name: kube-state-metrics, image: images.example/kube-state-metrics:4.20, resources: {requests: {cpu: 2m, memory: 80Mi}}}
  openshift-monitoring/openshift-state-metrics:
    spec: {replicas: 1}
    pod_labels: {app.kubernetes.io/name: openshift-state-metrics}
    pod:
      serviceAccountName: openshift-state-metrics
      containers:
        - {name: openshift-state-metrics, image: images.example/openshift-state-metrics:4.20, resources: {requests: {cpu: 1m, memory: 32Mi}}}
  openshift-monitoring/telemeter-client:
    spec: {replicas: 1}
    pod_labels: {app.kubernetes.io/name: telemeter-client}
    pod:
      serviceAccountName: telemeter-client
      containers:
        - {name: telemeter-client, image: images.example/telemeter-client:4.20, resources: {requests: {cpu: 1m, memory: 40Mi}}}
  openshift-monitoring/thanos-querier:
    spec: *pair
    pod_labels: &thanos-querier {app.kubernetes.io/name: thanos-query}
    pod:
      serviceAccountName: thanos-querier
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *thanos-querier}, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: thanos-query, image: images.example/thanos-query:4.20, resources: {requests: {cpu: 10m, memory: 12Mi}}}
  openshift-monitoring/metrics-server:
    spec: *pair
    pod_labels: &metrics-server {app.kubernetes.io/name: metrics-server}
    pod:
      serviceAccountName: metrics-server
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *metrics-server}, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: metrics-server, image: images.example/metrics-server:4.20, resources: {requests: {cpu: 1m, memory: 40Mi}}}
  openshift-monitoring/monitoring-plugin:
    spec: *pair
    pod_labels: &monitoring-plugin {app.kubernetes.io/name: monitoring-plugin}
    pod:
      serviceAccountName: monitoring-plugin
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: *monitoring-plugin}, topologyKey: kubernetes.io/hostname}
      containers:
        - {name: monitoring-plugin, image: images.example/monitoring-plugin:4.20, resources: {requests: {cpu: 10m, memory: 50Mi}}}

poddisruptionbudgets:
  openshift-monitoring/alertmanager-main: {spec: {maxUnavailable: 1, selector: {matchLabels: *alertmanager-main}}}
  openshift-monitoring/prometheus-k8s: {spec: {minAvailable: 1, selector: {matchLabels: *prometheus-k8s}}}
  openshift-monitoring/metrics-server: {spec: {minAvailable: 1, selector: {matchLabels: *metrics-server}}}
  openshift-monitoring/monitoring-plugin: {spec: {minAvailable: 1, selector: {matchLabels: *monitoring-plugin}}}
  openshift-monitoring/prometheus-operator-admission-webhook: {spec: {minAvailable: 1, selector: {matchLabels: *prometheus-operator-admission-webhook}}}
  openshift-monitoring/thanos-querier-pdb: {spec: {minAvailable: 1, selector: {matchLabels: *thanos-querier}}}
