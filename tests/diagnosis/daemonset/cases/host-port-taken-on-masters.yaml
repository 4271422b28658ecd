apiVersion: v1
kind: Namespace
metadata:
  name: host-port-taken-on-masters
---
apiVersion: v1
kind: Pod
metadata:
  name: network-1
  namespace: host-port-taken-on-masters
  labels:
    app: network
spec:
  nodeName: master-0
  tolerations:
  - key: node-role.kubernetes.io/master
    operator: Exists
    effect: NoSchedule
  containers:
  - name: network
    image: network:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 9102
      hostPort: 9102
---
apiVersion: v1
kind: Pod
metadata:
  name: network-2
  namespace: host-port-taken-on-masters
  labels:
    app: network
spec:
  nodeName: master-1
  tolerations:
  - key: node-role.kubernetes.io/master
    operator: Exists
    effect: NoSchedule
  containers:
  - name: network
    image: network:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 9102
      hostPort: 9102
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: host-port-taken-on-masters
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
        effect: NoSchedule
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        ports:
        - containerPort: 9102
          hostPort: 9102
