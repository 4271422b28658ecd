# What `shiftwright monitor` reads, and nothing else. docs/monitor.md says what each rule is for.
#
#   oc apply -f monitor-role.yaml
#   oc create clusterrolebinding shiftwright-monitor --clusterrole=shiftwright-monitor --group=GROUP
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shiftwright-monitor
rules:
  # The panes, the status line, and the page of a pod or a node.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]

  # Someone else's run; and on OpenShift 3, which master's controllers lead.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [shiftwright-lock]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [openshift-master-controllers, kube-controller-manager]
    verbs: [get]

  # What the findings always follow.
  - apiGroups: [apps, extensions]
    resources: [daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators, clusterversions]
    verbs: [get, list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list, watch]
  - apiGroups: [machine.openshift.io]
    resources: [machines, machinesets]
    verbs: [list, watch]

  # What the findings read to explain a Machine, a Pending pod, or a workload that lacks pods.
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [get]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces, serviceaccounts, persistentvolumes, persistentvolumeclaims]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [machine-api-controllers]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures, schedulers]
    verbs: [get]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list]
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [list]
