name: practice
user: trainee
kubernetes: v1.33.5
openshift: 4.20.2

chapters:
  install: {days: 19, minutes: 20}
  platform: {days: 19}
  monitoring: {days: 19}
  logging: {days: 12}
  applications: {days: 5}
  faults: {minutes: 27}
  newcomer: {minutes: 1}
faulty: [faults, newcomer]

node:
  metadata:
    labels: {kubernetes.io/arch: amd64, kubernetes.io/os: linux, node.openshift.io/os_id: rhel}
  status:
    nodeInfo:
      architecture: amd64
      operatingSystem: linux
      osImage: Red Hat Enterprise Linux CoreOS 9.6 (Plow)
      kernelVersion: 5.14.0-570.55.1.el9_6.x86_64
      containerRuntimeVersion: cri-o://1.33.5

resources:
  apis/apps/v1:
    daemonsets: {kind: DaemonSet, short: [ds], subresources: [status]}
    deployments: {kind: Deployment, short: [deploy], subresources: [status, scale]}
    replicasets: {kind: ReplicaSet, short: [rs], subresources: [status, scale]}
    statefulsets: {kind: StatefulSet, short: [sts], subresources: [status, scale]}
  apis/batch/v1:
    jobs: {kind: Job}
    cronjobs: {kind: CronJob, short: [cj]}
  apis/policy/v1:
    poddisruptionbudgets: {kind: PodDisruptionBudget, short: [pdb], subresources: [status]}
  apis/admissionregistration.k8s.io/v1:
    mutatingwebhookconfigurations: {kind: MutatingWebhookConfiguration, namespaced: false}
    validatingwebhookconfigurations: {kind: ValidatingWebhookConfiguration, namespaced: false}
  apis/authentication.k8s.io/v1:
    selfsubjectreviews: {kind: SelfSubjectReview, namespaced: false}
  apis/authorization.k8s.io/v1:
    selfsubjectaccessreviews: {kind: SelfSubjectAccessReview, namespaced: false}
  apis/certificates.k8s.io/v1:
    certificatesigningrequests:
      {kind: CertificateSigningRequest, namespaced: false, short: [csr], subresources: [status, approval],
       fields: [spec.signerName]}
  apis/coordination.k8s.io/v1:
    leases: {kind: Lease}
  apis/metrics.k8s.io/v1beta1:
    nodes: {kind: NodeMetrics, namespaced: false}
  apis/node.k8s.io/v1:
    runtimeclasses: {kind: RuntimeClass, namespaced: false}
  apis/rbac.authorization.k8s.io/v1:
    roles: {kind: Role}
    rolebindings: {kind: RoleBinding}
    clusterroles: {kind: ClusterRole, namespaced: false}
    clusterrolebindings: {kind: ClusterRoleBinding, namespaced: false}
  apis/scheduling.k8s.io/v1:
    priorityclasses: {kind: PriorityClass, namespaced: false, short: [pc]}
  apis/storage.k8s.io/v1:
    storageclasses: {kind: StorageClass, namespaced: false, short: [sc]}
  apis/route.openshift.io/v1:
    routes: {kind: Route}
  apis/user.openshift.io/v1:
    users: {kind: User, namespaced: false}
  apis/config.openshift.io/v1:
    clusterversions: &global {kind: ClusterVersion, namespaced: false, custom: true, subresources: [status]}
    clusteroperators: {<<: *global, kind: ClusterOperator, short: [co]}
    infrastructures: {<<: *global, kind: Infrastructure}
    schedulers: {<<: *global, kind: Scheduler}
  apis/security.openshift.io/v1:
    securitycontextconstraints: {kind: SecurityContextConstraints, namespaced: false, custom: true, short: [scc]}
  apis/machine.openshift.io/v1beta1:
    machines: &local {kind: Machine, custom: true, subresources: [status]}
    machinesets: {kind: MachineSet, custom: true, subresources: [status, scale]}
    machinehealthchecks: {<<: *local, kind: MachineHealthCheck, short: [mhc]}
  apis/autoscaling.openshift.io/v1beta1:
    machineautoscalers: {<<: *local, kind: MachineAutoscaler, short: [ma]}
  apis/machineconfiguration.openshift.io/v1:
    machineconfigpools: {<<: *global, kind: MachineConfigPool, short: [mcp]}
  apis/imageregistry.operator.openshift.io/v1:
    configs: {<<: *global, kind: Config}
  apis/operator.openshift.io/v1:
    ingresscontrollers: {<<: *local, kind: IngressController}
    dnses: {<<: *global, kind: DNS}
    etcds: {<<: *global, kind: Etcd}
  apis/loki.grafana.com/v1:
    lokistacks: {<<: *local, kind: LokiStack}
  apis/observability.openshift.io/v1:
    clusterlogforwarders: {<<: *local, kind: ClusterLogForwarder, short: [clf]}
