# The core API, which both releases serve.
api/v1:
  namespaces: {kind: Namespace, namespaced: false, short: [ns], subresources: [status], fields: [status.phase]}
  nodes: {kind: Node, namespaced: false, short: ["no"], subresources: [status]}
  pods:
    kind: Pod
    short: [po]
    subresources: [status, log, eviction]
    fields: [spec.nodeName, spec.serviceAccountName, status.phase, status.podIP]
  events:
    kind: Event
    short: [ev]
    fields: [involvedObject.kind, involvedObject.name, involvedObject.namespace, involvedObject.uid, reason, type]
  configmaps: {kind: ConfigMap, short: [cm]}
  secrets: {kind: Secret, fields: [type]}
  serviceaccounts: {kind: ServiceAccount, short: [sa]}
  services: {kind: Service, short: [svc]}
  endpoints: {kind: Endpoints, short: [ep]}
  limitranges: {kind: LimitRange, short: [limits]}
  resourcequotas: {kind: ResourceQuota, short: [quota]}
  replicationcontrollers: {kind: ReplicationController, short: [rc]}
  persistentvolumes: {kind: PersistentVolume, namespaced: false, short: [pv]}
  persistentvolumeclaims: {kind: PersistentVolumeClaim, short: [pvc]}
