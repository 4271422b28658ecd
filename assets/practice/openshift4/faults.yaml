# Five DaemonSets that lack pods, for four reasons.
namespaces:
  kube-service-catalog:
  node-checks: &anywhere {annotations: {openshift.io/node-selector: ""}}
  security-scan: *anywhere
  tracing: {annotations: {openshift.io/node-selector: topology.kubernetes.io/zone=us-east1-a}}

nodes:
  prac-x7k2p-master-0:
    labels: {openshift-infra: apiserver}
    spec: {unschedulable: true}

joined_hosts:
  gpu-1.practice.example:
    address: 10.0.200.10
    cpus: 8
    labels: {node-role.kubernetes.io/worker: "", accelerator: gpu}
    spec: {taints: [{key: dedicated, value: gpu, effect: NoSchedule}]}

daemonsets:
  # The cluster's default selector asks for workers, and the one labelled node is a master. Its cordon is no cause.
  kube-service-catalog/apiserver:
    pod: &catalog
      nodeSelector: {openshift-infra: apiserver}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}]
      containers:
        - {name: apiserver, image: images.example/service-catalog:4.20, resources: &small {requests: {cpu: 20m, memory: 64Mi}}}
  kube-service-catalog/controller-manager:
    pod:
      <<: *catalog
      containers:
        - {name: controller-manager, image: images.example/service-catalog:4.20, resources: *small}

  # It is meant for the GPU node, and does not tolerate that node's taint.
  node-checks/gpu-health:
    pod:
      nodeSelector: {accelerator: gpu}
      containers:
        - {name: gpu-health, image: images.example/gpu-health:0.7, resources: *small}

  # Its service account was never created.
  security-scan/scanner:
    account: missing
    pod:
      serviceAccountName: scanner
      tolerations: [{operator: Exists}]
      containers:
        - {name: scanner, image: images.example/scanner:3.1, resources: *small}

  # Its namespace is pinned to a zone that has no node.
  tracing/trace-agent:
    pod:
      nodeSelector: {node-role.kubernetes.io/worker: ""}
      tolerations: [{operator: Exists}]
      containers:
        - {name: trace-agent, image: images.example/trace-agent:1.62, resources: *small}
