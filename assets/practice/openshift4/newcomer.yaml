# A host with no Machine asks to join, and someone else asks in its name.
joining_hosts:
  metal-1.practice.example:
    address: 10.0.200.11
    cpus: 8
    labels: {node-role.kubernetes.io/worker: ""}

forged_requests:
  metal-1.practice.example:
    spec:
      username: system:serviceaccount:shop:checkout
      groups: ["system:serviceaccounts", "system:serviceaccounts:shop", "system:authenticated"]
