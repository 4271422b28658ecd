name: practice-3
user: trainee
kubernetes: v1.6.1+5115d708d7
openshift: v3.6.173.0.49
default_node_selector: region=primary  # as master-config.yaml in hosts.yaml has it

chapters:
  install: {days: 41}
  applications: {days: 9}
  faults: {minutes: 27}
faulty: [faults, node2.practice.example]

node:
  metadata:
    labels: {beta.kubernetes.io/arch: amd64, beta.kubernetes.io/os: linux}
  status:
    nodeInfo:
      architecture: amd64
      operatingSystem: linux
      osImage: Red Hat Enterprise Linux Server 7.4 (Maipo)
      kernelVersion: 3.10.0-693.el7.x86_64
      containerRuntimeVersion: docker://1.12.6

resources:
  apis/extensions/v1beta1:
    daemonsets: {kind: DaemonSet, short: [ds], subresources: [status]}
    deployments: &deployments {kind: Deployment, short: [deploy], subresources: [status, scale]}
    replicasets: {kind: ReplicaSet, short: [rs], subresources: [status, scale]}
  apis/apps/v1beta1:
    deployments: *deployments
    statefulsets: {kind: StatefulSet, subresources: [status]}
  apis/batch/v1:
    jobs: {kind: Job}
  apis/policy/v1beta1:
    poddisruptionbudgets: {kind: PodDisruptionBudget, short: [pdb], subresources: [status]}
  apis/authorization.k8s.io/v1:
    selfsubjectaccessreviews: {kind: SelfSubjectAccessReview, namespaced: false}
  apis/certificates.k8s.io/v1beta1:
    certificatesigningrequests: {kind: CertificateSigningRequest, namespaced: false, short: [csr], subresources: [approval]}
  apis/storage.k8s.io/v1:
    storageclasses: {kind: StorageClass, namespaced: false, short: [sc]}
  apis/apps.openshift.io/v1:
    deploymentconfigs: &configs {kind: DeploymentConfig, short: [dc], subresources: [status]}
  apis/image.openshift.io/v1:
    imagestreams: &streams {kind: ImageStream, short: [is]}
  apis/route.openshift.io/v1:
    routes: &routes {kind: Route}
  apis/user.openshift.io/v1:
    users: &users {kind: User, namespaced: false}
  apis/security.openshift.io/v1:
    securitycontextconstraints: {kind: SecurityContextConstraints, namespaced: false, short: [scc]}
  oapi/v1:
    deploymentconfigs: *configs
    imagestreams: *streams
    routes: *routes
    users: *users
    rolebindings: {kind: RoleBinding}
    clusterrolebindings: {kind: ClusterRoleBinding, namespaced: false}
    roles: {kind: Role}
    clusterroles: {kind: ClusterRole, namespaced: false}
