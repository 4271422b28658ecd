# What the installer leaves: configuration, three masters, and a worker MachineSet in each zone.
namespaces:
  default:
  kube-system: &anywhere
    annotations: {openshift.io/node-selector: ""}
    labels: {pod-security.kubernetes.io/enforce: privileged}
  openshift-authentication: *anywhere
  openshift-config: *anywhere
  openshift-console: *anywhere
  openshift-dns: *anywhere
  openshift-etcd: &control-plane
    annotations: {openshift.io/node-selector: ""}
    labels: {pod-security.kubernetes.io/enforce: privileged, openshift.io/run-level: "0"}
  openshift-image-registry: *anywhere
  openshift-ingress: *anywhere
  openshift-ingress-canary: *anywhere
  openshift-ingress-operator: *anywhere
  openshift-kube-apiserver: *control-plane
  openshift-kube-controller-manager: *control-plane
  openshift-kube-scheduler: *control-plane
  openshift-logging: *anywhere
  openshift-machine-api: *anywhere
  openshift-machine-config-operator: *anywhere
  openshift-monitoring: *anywhere
  openshift-multus: *anywhere
  openshift-ovn-kubernetes: *anywhere

users:
  trainee: {groups: ["system:cluster-admins"]}

clusterversions:
  version:
    spec: {channel: stable-4.20, clusterID: 3f6b0a52-9c1d-4e7a-b8a4-5d2e7c90f611}
    status:
      observedGeneration: 1
      desired: {version: 4.20.2}
      history: [{state: Completed, version: 4.20.2, verified: true}]
      conditions:
        - {type: Available, status: "True", message: Done applying 4.20.2}
        - {type: Failing, status: "False"}
        - {type: Progressing, status: "False", message: Cluster version is 4.20.2}

infrastructures:
  cluster:
    spec: {platformSpec: {type: GCP}}
    status:
      infrastructureName: prac-x7k2p
      apiServerURL: https://api.practice.example:6443
      apiServerInternalURI: https://api-int.practice.example:6443
      controlPlaneTopology: HighlyAvailable
      infrastructureTopology: HighlyAvailable
      cpuPartitioning: None
      platform: GCP
      platformStatus: {type: GCP, gcp: {projectID: practice-project, region: us-east1}}

schedulers:
  cluster:
    spec: {mastersSchedulable: false, defaultNodeSelector: node-role.kubernetes.io/worker=}

clusteroperators:
  authentication: &healthy
    spec: {}
    status:
      versions: &versions [{name: operator, version: 4.20.2}]
      conditions:
        - {type: Available, status: "True", reason: AsExpected}
        - {type: Progressing, status: "False", reason: AsExpected}
        - {type: Degraded, status: "False", reason: AsExpected}
  console: *healthy
  dns:
    spec: {}
    status:
      versions: *versions
      conditions:
        - {type: Available, status: "True", reason: AsExpected}
        - {type: Progressing, status: "False", reason: AsExpected}
        - {type: Degraded, status: "False", reason: DNSNotDegraded}
  etcd: *healthy
  image-registry: *healthy
  ingress: *healthy
  kube-apiserver: *healthy
  kube-controller-manager: *healthy
  kube-scheduler: *healthy
  machine-api: *healthy
  machine-approver: *healthy
  machine-config:
    spec: {}
    status:
      versions: *versions
      conditions:
        - {type: Available, status: "True", reason: AsExpected}
        - {type: Progressing, status: "False", message: Cluster version is 4.20.2}
        - {type: Degraded, status: "False"}
  monitoring: *healthy
  network:
    spec: {}
    status:
      versions: *versions
      conditions: [{type: Available, status: "True"}, {type: Progressing, status: "False"}, {type: Degraded, status: "False"}]
  storage: *healthy

etcds:
  cluster: {spec: {managementState: Managed, logLevel: Normal, operatorLogLevel: Normal}}

poddisruptionbudgets:
  openshift-etcd/etcd-guard-pdb:
    spec: &guards {minAvailable: 2, selector: {matchLabels: {app: guard}}}
  openshift-kube-apiserver/kube-apiserver-guard-pdb: &lenient
    spec: {<<: *guards, unhealthyPodEvictionPolicy: AlwaysAllow}
  openshift-kube-controller-manager/kube-controller-manager-guard-pdb: *lenient
  openshift-kube-scheduler/openshift-kube-scheduler-guard-pdb: *lenient

machineconfigpools:
  master:
    labels: {machineconfiguration.openshift.io/mco-built-in: "", pools.operator.machineconfiguration.openshift.io/master: ""}
    spec:
      paused: false
      machineConfigSelector: {matchLabels: {machineconfiguration.openshift.io/role: master}}
      nodeSelector: {matchLabels: {node-role.kubernetes.io/master: ""}}
  worker:
    labels: {machineconfiguration.openshift.io/mco-built-in: "", pools.operator.machineconfiguration.openshift.io/worker: ""}
    spec:
      paused: false
      machineConfigSelector: {matchLabels: {machineconfiguration.openshift.io/role: worker}}
      nodeSelector: {matchLabels: {node-role.kubernetes.io/worker: ""}}

validatingwebhookconfigurations:
  network-node-identity.openshift.io:
    webhooks:
    - name: node.network-node-identity.openshift.io
      admissionReviewVersions: [v1]
      clientConfig: {url: "https://127.0.0.1:9743/node"}
      failurePolicy: Fail
      rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: [nodes/status]}]
      sideEffects: None

priorityclasses:
  system-node-critical: {value: 2000001000}
  system-cluster-critical: {value: 2000000000}

storageclasses:
  standard-csi:
    annotations: {storageclass.kubernetes.io/is-default-class: "true"}
    provisioner: pd.csi.storage.gke.io
    volumeBindingMode: WaitForFirstConsumer

securitycontextconstraints:
  restricted-v2:
    allowHostDirVolumePlugin: false
    allowHostIPC: false
    allowHostNetwork: false
    allowHostPID: false
    allowHostPorts: false
    allowPrivilegedContainer: false
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    volumes: [configMap, csi, downwardAPI, emptyDir, ephemeral, persistentVolumeClaim, projected, secret]
    groups: ["system:authenticated"]
  privileged:
    allowHostDirVolumePlugin: true
    allowHostIPC: true
    allowHostNetwork: true
    allowHostPID: true
    allowHostPorts: true
    allowPrivilegedContainer: true
    allowedCapabilities: ["*"]
    runAsUser: {type: RunAsAny}
    seLinuxContext: {type: RunAsAny}
    volumes: ["*"]
    groups: ["system:cluster-admins", "system:nodes", "system:masters"]
    users:
      - system:serviceaccount:openshift-dns:node-resolver
      - system:serviceaccount:openshift-image-registry:node-ca
      - system:serviceaccount:openshift-logging:collector
      - system:serviceaccount:openshift-machine-config-operator:machine-config-daemon
      - system:serviceaccount:openshift-monitoring:node-exporter
      - system:serviceaccount:openshift-multus:multus
      - system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-node

secrets:
  # For registry.practice.example and mirror.practice.example, as trainee:practice-only
  openshift-config/pull-secret:
    type: kubernetes.io/dockerconfigjson
    data:
      .dockerconfigjson: eyJhdXRocyI6eyJyZWdpc3RyeS5wcmFjdGljZS5leGFtcGxlIjp7ImF1dGgiOiJkSEpoYVc1bFpUcHdjbUZqZEdsalpTMXZibXg1In0sIm1pcnJvci5wcmFjdGljZS5leGFtcGxlIjp7ImF1dGgiOiJkSEpoYVc1bFpUcHdjbUZqZEdsalpTMXZibXg1In19fQ==
  # Each other value is "practice", in base64
  openshift-machine-api/gcp-cloud-credentials: {type: Opaque, data: {service_account.json: cHJhY3RpY2U=}}
  openshift-machine-api/master-user-data: &ignition {type: Opaque, data: {userData: cHJhY3RpY2U=}}
  openshift-machine-api/worker-user-data: *ignition
  openshift-machine-api/worker-user-data-managed: *ignition

machinesets:
  openshift-machine-api/prac-x7k2p-worker-b:
    labels: &cluster {machine.openshift.io/cluster-api-cluster: prac-x7k2p}
    annotations: &size {machine.openshift.io/vCPU: "4", machine.openshift.io/memoryMb: "16384", machine.openshift.io/GPU: "0"}
    spec:
      replicas: 1
      selector:
        matchLabels: &b {<<: *cluster, machine.openshift.io/cluster-api-machineset: prac-x7k2p-worker-b}
      template:
        metadata:
          labels: &workers
            <<: *b
            machine.openshift.io/cluster-api-machine-role: worker
            machine.openshift.io/cluster-api-machine-type: worker
        spec:
          lifecycleHooks: {}
          metadata: {}
          providerSpec:
            value: &worker
              apiVersion: machine.openshift.io/v1beta1
              kind: GCPMachineProviderSpec
              projectID: practice-project
              region: us-east1
              zone: us-east1-b
              machineType: n2-standard-4
              canIPForward: false
              deletionProtection: false
              disks:
                - {autoDelete: true, boot: true, sizeGb: 128, type: pd-ssd, image: projects/rhcos-cloud/global/images/rhcos-9-6}
              networkInterfaces: [{network: prac-x7k2p-network, subnetwork: prac-x7k2p-worker-subnet}]
              serviceAccounts:
                - email: prac-x7k2p-w@practice-project.iam.gserviceaccount.com
                  scopes: ["https://www.googleapis.com/auth/cloud-platform"]
              tags: [prac-x7k2p-worker]
              credentialsSecret: {name: gcp-cloud-credentials}
              userDataSecret: {name: worker-user-data}
  openshift-machine-api/prac-x7k2p-worker-c:
    labels: *cluster
    annotations: *size
    spec:
      replicas: 1
      selector:
        matchLabels: &c {<<: *cluster, machine.openshift.io/cluster-api-machineset: prac-x7k2p-worker-c}
      template:
        metadata:
          labels: {<<: [*c, *workers]}
        spec:
          lifecycleHooks: {}
          metadata: {}
          providerSpec:
            value: {<<: *worker, zone: us-east1-c}
  openshift-machine-api/prac-x7k2p-worker-d:
    labels: *cluster
    annotations: *size
    spec:
      replicas: 1
      selector:
        matchLabels: &d {<<: *cluster, machine.openshift.io/cluster-api-machineset: prac-x7k2p-worker-d}
      template:
        metadata:
          labels: {<<: [*d, *workers]}
        spec:
          lifecycleHooks: {}
          metadata: {}
          providerSpec:
            value: {<<: *worker, zone: us-east1-d}

machines:
  openshift-machine-api/prac-x7k2p-master-0:
    labels: &masters
      <<: *cluster
      machine.openshift.io/cluster-api-machine-role: master
      machine.openshift.io/cluster-api-machine-type: master
    spec:
      lifecycleHooks: &quorum {preDrain: [{name: EtcdQuorumOperator, owner: clusteroperator/etcd}]}
      providerSpec:
        value: &master
          <<: *worker
          networkInterfaces: [{network: prac-x7k2p-network, subnetwork: prac-x7k2p-master-subnet}]
          tags: [prac-x7k2p-control-plane]
          userDataSecret: {name: master-user-data}
  openshift-machine-api/prac-x7k2p-master-1:
    labels: *masters
    spec: {lifecycleHooks: *quorum, providerSpec: {value: {<<: *master, zone: us-east1-c}}}
  openshift-machine-api/prac-x7k2p-master-2:
    labels: *masters
    spec: {lifecycleHooks: *quorum, providerSpec: {value: {<<: *master, zone: us-east1-d}}}
