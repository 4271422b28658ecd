# The platform's own workloads. Where an operator places one, its placement is left to the operator.
configs:
  cluster:
    spec:
      managementState: Managed
      replicas: 2
      rolloutStrategy: RollingUpdate
      storage: &bucket {gcs: {bucket: prac-x7k2p-image-registry, region: us-east1}, managementState: Managed}
    status: {storage: *bucket, readyReplicas: 2}

ingresscontrollers:
  openshift-ingress-operator/default:
    spec: {replicas: 2}
    status:
      availableReplicas: 2
      domain: apps.practice.example
      endpointPublishingStrategy: {type: LoadBalancerService, loadBalancer: {scope: External}}
      selector: ingresscontroller.operator.openshift.io/deployment-ingresscontroller=default

dnses:
  default: {spec: {nodePlacement: {}}}

poddisruptionbudgets:
  openshift-image-registry/image-registry:
    spec: {minAvailable: 1, selector: {matchLabels: {docker-registry: default}}}
  openshift-ingress/router-default:
    spec:
      maxUnavailable: 50%
      selector: {matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}}
  openshift-console/console:
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: console}}}

daemonsets:
  openshift-ovn-kubernetes/ovnkube-node:
    pod:
      <<: &everywhere
        nodeSelector: {kubernetes.io/os: linux}
        tolerations: [{operator: Exists}]
        priorityClassName: system-node-critical
        hostNetwork: true
      serviceAccountName: ovn-kubernetes-node
      containers:
        - {name: ovnkube-controller, image: images.example/ovn-kubernetes:4.20, resources: {requests: {cpu: 80m, memory: 1200Mi}}}
  openshift-multus/multus:
    pod:
      <<: *everywhere
      serviceAccountName: multus
      containers:
        - {name: kube-multus, image: images.example/multus-cni:4.20, resources: {requests: {cpu: 10m, memory: 65Mi}}}
  openshift-machine-config-operator/machine-config-daemon:
    pod_labels: {k8s-app: machine-config-daemon}
    pod:
      <<: *everywhere
      serviceAccountName: machine-config-daemon
      containers:
        - {name: machine-config-daemon, image: images.example/machine-config:4.20, resources: {requests: {cpu: 20m, memory: 50Mi}}}
  openshift-image-registry/node-ca:
    pod_labels: {name: node-ca}
    pod:
      <<: *everywhere
      serviceAccountName: node-ca
      containers:
        - {name: node-ca, image: images.example/registry-operator:4.20, resources: {requests: {cpu: 10m, memory: 10Mi}}}
  openshift-dns/node-resolver:
    pod_labels: {dns.operator.openshift.io/daemonset-node-resolver: ""}
    pod:
      <<: *everywhere
      serviceAccountName: node-resolver
      containers:
        - {name: dns-node-resolver, image: images.example/cli:4.20, resources: {requests: {cpu: 5m, memory: 21Mi}}}
  openshift-dns/dns-default:
    labels: {dns.operator.openshift.io/owning-dns: default}
    pod_labels: {dns.operator.openshift.io/daemonset-dns: default}
    pod:
      priorityClassName: system-node-critical
      serviceAccountName: dns
      containers:
        - {name: dns, image: images.example/coredns:4.20, resources: {requests: {cpu: 50m, memory: 70Mi}}}
  openshift-ingress-canary/ingress-canary:
    pod_labels: {ingresscanary.operator.openshift.io/daemonset-ingresscanary: canary_controller}
    pod:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      containers:
        - {name: serve-healthcheck-canary, image: images.example/ingress-operator:4.20, resources: {requests: {cpu: 10m, memory: 20Mi}}}

deployments:
  openshift-image-registry/image-registry:
    spec:
      replicas: 2
      progressDeadlineSeconds: 60
      strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}
    pod_labels: {docker-registry: default}
    pod:
      serviceAccountName: registry
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 55
      containers:
        - {name: registry, image: images.example/registry:4.20, resources: {requests: {cpu: 100m, memory: 256Mi}}}
  openshift-ingress/router-default:
    labels: {ingresscontroller.operator.openshift.io/owning-ingresscontroller: default}
    spec:
      replicas: 2
      progressDeadlineSeconds: 600
      strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}}
    pod_labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}
    pod:
      serviceAccountName: router
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 3600
      containers:
        - {name: router, image: images.example/haproxy-router:4.20, resources: {requests: {cpu: 100m, memory: 256Mi}}}
  openshift-image-registry/cluster-image-registry-operator:
    spec: {replicas: 1}
    pod_labels: {name: cluster-image-registry-operator}
    pod:
      <<: &on-masters
        nodeSelector: {node-role.kubernetes.io/master: ""}
        tolerations: [{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}]
        priorityClassName: system-cluster-critical
      containers:
        - {name: operator, image: images.example/registry-operator:4.20, resources: {requests: {cpu: 10m, memory: 50Mi}}}
  openshift-ingress-operator/ingress-operator:
    spec: {replicas: 1}
    pod_labels: {name: ingress-operator}
    pod:
      <<: *on-masters
      containers:
        - {name: ingress-operator, image: images.example/ingress-operator:4.20, resources: {requests: {cpu: 10m, memory: 56Mi}}}
  openshift-machine-api/machine-api-controllers:
    spec: {replicas: 1}
    pod_labels: {api: clusterapi, k8s-app: controller}
    pod:
      <<: *on-masters
      containers:
        - {name: machine-controller, image: images.example/gcp-machine-controllers:4.20, resources: {requests: {cpu: 10m, memory: 20Mi}}}
  openshift-authentication/oauth-openshift:
    spec: {replicas: 2}
    pod:
      <<: *on-masters
      containers:
        - {name: oauth-openshift, image: images.example/oauth-server:4.20, resources: {requests: {cpu: 10m, memory: 50Mi}}}
  openshift-console/console:
    spec: {replicas: 2}
    pod:
      <<: *on-masters
      containers:
        - {name: console, image: images.example/console:4.20, resources: {requests: {cpu: 10m, memory: 100Mi}}}
