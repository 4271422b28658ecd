# One master, which also runs etcd and is cordoned as the installer leaves it, and one node, which got the registry
# and the router.
namespaces:
  default: {annotations: {openshift.io/node-selector: ""}}
  kube-system:
  openshift-infra:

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
  node1.practice.example: {address: 192.0.2.31, cpus: 8, labels: {region: primary}}

persistentvolumes:
  registry-volume:
    spec:
      accessModes: [ReadWriteMany]
      capacity: {storage: 100Gi}
      claimRef: {kind: PersistentVolumeClaim, namespace: default, name: registry-claim}
      nfs: {server: storage.practice.example, path: /exports/registry}
    status: {phase: Bound}

persistentvolumeclaims:
  default/registry-claim:
    spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 100Gi}}, volumeName: registry-volume}
    status: {phase: Bound}

deploymentconfigs:
  default/docker-registry:
    spec: &one {replicas: 1, strategy: {type: Rolling}, triggers: [{type: ConfigChange}]}
    pod_labels: {docker-registry: default}
    pod:
      nodeSelector: {region: primary}
      serviceAccountName: registry
      volumes: [{name: registry-storage, persistentVolumeClaim: {claimName: registry-claim}}]
      containers:
        - {name: registry, image: images.example/ose-docker-registry:v3.6, resources: &usual {requests: {cpu: 100m, memory: 256Mi}}}
  default/router:
    spec: *one
    pod_labels: {router: router}
    pod:
      nodeSelector: {region: primary}
      serviceAccountName: router
      hostNetwork: true
      containers:
        - name: router
          image: images.example/ose-haproxy-router:v3.6
          ports: [{containerPort: 80, hostPort: 80}, {containerPort: 443, hostPort: 443}]
          resources: *usual
