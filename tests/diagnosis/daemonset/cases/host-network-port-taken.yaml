apiVersion: v1
kind: Namespace
metadata:
  name: host-network-port-taken
---
apiVersion: v1
kind: Pod
metadata:
  name: exporter-1
  namespace: host-network-port-taken
  labels:
    app: exporter
spec:
  nodeName: worker-a
  hostNetwork: true
  containers:
  - name: exporter
    image: exporter:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 9100
---
apiVersion: v1
kind: Pod
metadata:
  name: exporter-2
  namespace: host-network-port-taken
  labels:
    app: exporter
spec:
  nodeName: worker-arm
  hostNetwork: true
  containers:
  - name: exporter
    image: exporter:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 9100
---
apiVersion: v1
kind: Pod
metadata:
  name: exporter-3
  namespace: host-network-port-taken
  labels:
    app: exporter
spec:
  nodeName: worker-small
  hostNetwork: true
  containers:
  - name: exporter
    image: exporter:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 9100
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: host-network-port-taken
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      hostNetwork: true
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        ports:
        - containerPort: 9100
