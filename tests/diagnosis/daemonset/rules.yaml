# One DaemonSet for each rule that the stored cases leave out, and for look-alikes that break none.
# `spec` is its pod spec, and `container` goes into its one container. Unless it says otherwise, it is
# wanted on worker-a, worker-arm and worker-small. `causes` are model-labelled; the real cluster says
# which nodes get a pod.

# The controller
node-name: {spec: {nodeName: worker-a}, causes: []}
node-name-of-no-node: {spec: {nodeName: worker-z}, causes: [node-selector]}
match-fields:
  spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
    {matchFields: [{key: metadata.name, operator: NotIn, values: [worker-a]}]}]}}}}
  causes: []
empty-affinity-term:
  spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}
  causes: [node-affinity]
selector-and-affinity-disagree:
  spec:
    nodeSelector: {kubernetes.io/arch: arm64}
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchExpressions: [{key: example.com/disks, operator: Lt, values: ["10"]}]}]}}}
  causes: [node-affinity, node-selector]
taint-hides-account:
  spec: {nodeSelector: {node-role.kubernetes.io/infra: ""}, serviceAccountName: nobody}
  causes: [service-account, taint]
selector-typo-on-big-pod:
  spec: {nodeSelector: {example.com/sandbox: "yes"}, container: {resources: {requests: {cpu: "2"}}}}
  causes: [node-selector]

# Namespace annotations
namespace-selector-unparsable:
  namespace: {annotations: {scheduler.alpha.kubernetes.io/node-selector: "kubernetes.io/arch in (amd64)"}}
  causes: [namespace-node-selector]
project-selector-means-nothing-upstream:
  namespace: {annotations: {openshift.io/node-selector: no=such}}
  causes: []
whitelist-allows-all:
  namespace: {annotations: {scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"operator": "Exists"}]'}}
  causes: []
default-tolerations-unparsable:
  namespace: {annotations: {scheduler.alpha.kubernetes.io/defaultTolerations: "[{"}}
  causes: [namespace-tolerations]

# Requests
sidecar-adds-up:
  spec:
    initContainers: [{name: side, image: x, restartPolicy: Always, resources: {requests: {cpu: 900m}}}]
    container: {resources: {requests: {cpu: 900m}}}
  causes: [resources]
init-container-does-not-add-up:
  spec:
    nodeSelector: {kubernetes.io/arch: arm64}
    initContainers: [{name: setup, image: x, resources: {requests: {ephemeral-storage: 60Gi}}}]
    container: {resources: {requests: {ephemeral-storage: 60Gi}}}
  causes: []
pod-level-request: {spec: {resources: {limits: {memory: 4Gi}}}, causes: [resources]}
huge-pages: {spec: {container: {resources: {limits: {hugepages-2Mi: 4Mi, memory: 1Mi}}}}, causes: [resources]}

# LimitRanges
above-maximum:
  objects: [{kind: LimitRange, spec: {limits: [{type: Container, max: {memory: 32Mi}}]}}]
  spec: {container: {resources: {limits: {memory: 64Mi}}}}
  causes: [limit-range]
below-minimum:
  objects: [{kind: LimitRange, spec: {limits: [{type: Container, min: {cpu: 10m}}]}}]
  spec: {container: {resources: {requests: {cpu: 5m}}}}
  causes: [limit-range]
ratio-too-high:
  objects: [{kind: LimitRange, spec: {limits: [{type: Container, maxLimitRequestRatio: {cpu: "2"}}]}}]
  spec: {container: {resources: {requests: {cpu: 1m}, limits: {cpu: 3m}}}}
  causes: [limit-range]
pod-maximum-needs-a-limit:
  objects: [{kind: LimitRange, spec: {limits: [{type: Pod, max: {cpu: "1"}}]}}]
  causes: [limit-range]
default-limit-below-request:
  objects: [{kind: LimitRange, spec: {limits: [{type: Container, default: {memory: 8Mi}}]}}]
  spec: {container: {resources: {requests: {memory: 16Mi}}}}
  causes: [limit-range]
too-big-whatever-the-default:
  objects: [{kind: LimitRange, spec: {limits: [{type: Container, defaultRequest: {memory: 1Mi}}]}}]
  spec: {containers: [{name: a, image: x, resources: {requests: {memory: 5Gi}}}, {name: b, image: x}]}
  causes: [resources]

# Quotas
defaults-satisfy-quota:
  objects:
    - {kind: LimitRange, spec: {limits: [{type: Container, default: {memory: 8Mi}}]}}
    - {kind: ResourceQuota, spec: {hard: {limits.memory: 24Mi, pods: "3"}}}
  causes: []
quota-used-up:
  objects: [{kind: ResourceQuota, spec: {hard: {count/pods: "1"}}}, {kind: Pod, spec: {nodeName: worker-a}}]
  causes: [quota]
quota-too-small:
  objects: [{kind: ResourceQuota, spec: {hard: {cpu: 1m}}}]
  spec: {container: {resources: {requests: {cpu: 2m}}}}
  causes: [quota]
quota-of-other-scopes:
  objects:
    - {kind: ResourceQuota, spec: {hard: {pods: "0"}, scopes: [Terminating]}}
    - {kind: ResourceQuota, spec: {hard: {pods: "0"}, scopes: [NotBestEffort]}}
    - {kind: ResourceQuota, spec: {hard: {pods: "0"}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}}}
  causes: []
quota-of-best-effort:
  objects: [{kind: ResourceQuota, spec: {hard: {pods: "0"}, scopes: [BestEffort]}}]
  causes: [quota]
quota-filled-by-its-own-waiting-pods:
  objects: [{kind: ResourceQuota, spec: {hard: {pods: "3"}}}]
  spec: {container: {resources: {requests: {cpu: "100"}}}}
  causes: [resources]

# Pod Security
restricted-refuses-plain-pod:
  namespace: {labels: {pod-security.kubernetes.io/enforce: restricted}}
  causes: [pod-security]
restricted-met:
  namespace: {labels: {pod-security.kubernetes.io/enforce: restricted}}
  spec:
    securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
    container: {securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}
  causes: []
restricted-of-an-old-version:
  namespace: {labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.18}}
  spec: {container: {securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true}}}
  causes: []
only-warned:
  namespace: {labels: {pod-security.kubernetes.io/warn: restricted}}
  spec: {hostPID: true}
  causes: []
baseline-capability:
  namespace: &baseline {labels: {pod-security.kubernetes.io/enforce: baseline}}
  spec: {container: {securityContext: {capabilities: {add: [NET_ADMIN]}}}}
  causes: [pod-security]
baseline-sysctl:
  namespace: *baseline
  spec: {securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}}
  causes: [pod-security]
baseline-selinux: {namespace: *baseline, spec: {securityContext: {seLinuxOptions: {type: spc_t}}}, causes: [pod-security]}
baseline-probe-host:
  namespace: *baseline
  spec: {container: {livenessProbe: {tcpSocket: {host: 127.0.0.1, port: 1}}}}
  causes: [pod-security]
security-hides-port-and-scheduler:
  namespace: *baseline
  objects: [{kind: Pod, metadata: {namespace: default}, spec: {nodeName: worker-a, container: {ports: [{containerPort: 1, hostPort: 7001}]}}}]
  spec: {schedulerName: elsewhere, container: {ports: [{containerPort: 1, hostPort: 7001}]}}
  causes: [host-port, pod-security, scheduler-missing]

# RuntimeClasses
runtime-selects-nodes:
  objects: [{kind: RuntimeClass, handler: kata, scheduling: {nodeSelector: {example.com/sandbox: "true"}}}]
  spec: {runtimeClassName: runtime-selects-nodes-0}
  causes: [runtime-class]
runtime-selector-conflicts:
  objects: [{kind: RuntimeClass, handler: kata, scheduling: {nodeSelector: {kubernetes.io/arch: amd64}}}]
  spec: {runtimeClassName: runtime-selector-conflicts-0, nodeSelector: {kubernetes.io/arch: arm64}}
  causes: [runtime-class]
runtime-toleration-comes-too-late:
  objects: [{kind: RuntimeClass, handler: windows, scheduling: {tolerations: [{key: os, operator: Exists}]}}]
  spec: {runtimeClassName: runtime-toleration-comes-too-late-0, nodeSelector: {kubernetes.io/os: windows}}
  causes: [taint]

# Other pods
anti-affinity-by-zone:
  objects: [{kind: Pod, metadata: {labels: {app: loud}}, spec: {nodeName: worker-arm}}]
  spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: loud}}}]}}}
  causes: [pod-affinity]
anti-affinity-to-another-namespace:
  spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: loud}},
     namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: anti-affinity-by-zone}}}]}}}
  causes: [pod-affinity]
repelled-by-another-pod:
  objects:
    - kind: Pod
      spec: {nodeName: worker-a, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
        {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: agent}}}]}}}
  causes: [pod-affinity]
one-per-node-anyway:
  spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: agent}}}]}}}
  causes: []
first-of-its-kind:
  spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: kubernetes.io/os, labelSelector: {matchLabels: {app: agent}}}]}}}
  causes: []
spread-over-a-missing-label:
  spec: {topologySpreadConstraints: [{topologyKey: example.com/sandbox, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]}
  causes: [topology-spread]
spread-sees-only-its-own-node:
  spec: {topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1,
    whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: agent}}}]}
  causes: []

# Volumes
claim-unbound:
  objects: [{kind: PersistentVolumeClaim, metadata: {name: data}, spec: &claim {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}, storageClassName: none}}]
  spec: &mounts {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
  causes: [volume]
volume-on-one-node:
  objects:
    - kind: PersistentVolume
      spec: &local
        accessModes: [ReadWriteMany]
        capacity: {storage: 1Gi}
        storageClassName: local
        local: {path: /data}
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-a]}]}]}}
    - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {<<: *claim, storageClassName: local, volumeName: volume-on-one-node-0}}
  spec: *mounts
  causes: [volume]
volume-in-one-zone:
  objects:
    - kind: PersistentVolume
      metadata: {labels: {topology.kubernetes.io/zone: zone-b}}
      spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, storageClassName: zonal, hostPath: {path: /data}}
    - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {<<: *claim, storageClassName: zonal, volumeName: volume-in-one-zone-0}}
  spec: *mounts
  causes: [volume]
claim-for-one-pod:
  objects:
    - {kind: PersistentVolume, spec: {accessModes: [ReadWriteOncePod], capacity: {storage: 1Gi}, storageClassName: once, hostPath: {path: /data}}}
    - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {<<: *claim, accessModes: [ReadWriteOncePod], storageClassName: once, volumeName: claim-for-one-pod-0}}
    - {kind: Pod, spec: {<<: *mounts, nodeName: worker-a}}
  spec: *mounts
  causes: [volume]
no-volume-to-wait-for:
  objects:
    - {kind: StorageClass, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
    - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {<<: *claim, storageClassName: no-volume-to-wait-for-0}}
  spec: *mounts
  causes: [volume]
