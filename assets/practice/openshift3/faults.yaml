# The default selector contradicts these DaemonSets' own, so every pod is refused and DESIRED stays at 0.
# The failed unit on node2 is in hosts.yaml.
namespaces:
  kube-service-catalog:

daemonsets:
  kube-service-catalog/apiserver:
    spec: &on-delete {updateStrategy: {type: OnDelete}}
    pod:
      nodeSelector: &masters {openshift-infra: apiserver, region: masters}
      containers:
        - {name: apiserver, image: images.example/ose-service-catalog:v3.6}
  kube-service-catalog/controller-manager:
    spec: *on-delete
    pod:
      nodeSelector: *masters
      containers:
        - {name: controller-manager, image: images.example/ose-service-catalog:v3.6}
