apiVersion: v1
kind: Namespace
metadata:
  name: node-at-pod-limit
---
apiVersion: v1
kind: Pod
metadata:
  name: sensor-1
  namespace: node-at-pod-limit
  labels:
    app: sensor
spec:
  nodeName: edge-0
  tolerations:
  - key: dedicated
    operator: Exists
  containers:
  - name: sensor
    image: sensor:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: sensor-2
  namespace: node-at-pod-limit
  labels:
    app: sensor
spec:
  nodeName: edge-0
  tolerations:
  - key: dedicated
    operator: Exists
  containers:
  - name: sensor
    image: sensor:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: sensor-3
  namespace: node-at-pod-limit
  labels:
    app: sensor
spec:
  nodeName: edge-0
  tolerations:
  - key: dedicated
    operator: Exists
  containers:
  - name: sensor
    image: sensor:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: node-at-pod-limit
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      nodeSelector:
        example.com/site: edge
      tolerations:
      - key: dedicated
        operator: Exists
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
