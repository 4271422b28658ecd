# One master, which also runs etcd and is cordoned as the installer leaves it, one infra node and two others.
namespaces:
  default: {annotations: {openshift.io/node-selector: ""}}
  kube-system:
  openshift-infra:
  shop: {annotations: {openshift.io/display-name: Web shop}}

users:
  trainee: {groups: ["system:cluster-admins"]}

securitycontextconstraints:
  restricted:
    allowHostDirVolumePlugin: false
    allowHostNetwork: false
    allowHostPorts: false
    allowPrivilegedContainer: false
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    volumes: &plain [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
    groups: ["system:authenticated"]
  hostnetwork:
    allowHostNetwork: true
    allowHostPorts: true
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    volumes: *plain
    users: ["system:serviceaccount:default:router"]

joined_hosts:
  master1.practice.example:
    address: 192.0.2.10
    cpus: 4
    labels: {region: masters, openshift-infra: apiserver}
    spec: {unschedulable: true}
  infra1.practice.example: {address: 192.0.2.20, cpus: 4, labels: {region: infra}}
  node1.practice.example: {address: 192.0.2.31, cpus: 8, labels: {region: primary}}
  node2.practice.example: {address: 192.0.2.32, cpus: 8, labels: {region: primary}}

replicationcontrollers:
  default/docker-registry-1:
    spec: {replicas: 1}
    pod_labels: {deploymentconfig: docker-registry, docker-registry: default}
    pod:
      nodeSelector: {region: infra}
      serviceAccountName: registry
      containers:
        - {name: registry, image: images.example/ose-docker-registry:v3.6, resources: &usual {requests: {cpu: 100m, memory: 256Mi}}}
  default/router-1:
    spec: {replicas: 1}
    pod_labels: {deploymentconfig: router, router: router}
    pod:
      nodeSelector: {region: infra}
      serviceAccountName: router
      hostNetwork: true
      containers:
        - {name: router, image: images.example/ose-haproxy-router:v3.6, resources: *usual}
  shop/storefront-7:
    spec: {replicas: 3}
    pod_labels: {deploymentconfig: storefront}
    pod:
      containers:
        - {name: storefront, image: images.example/shop/storefront:2.14, resources: *usual}
  shop/checkout-3:
    spec: {replicas: 2}
    pod_labels: {deploymentconfig: checkout}
    pod:
      containers:
        - {name: checkout, image: images.example/shop/checkout:1.9, resources: *usual}
