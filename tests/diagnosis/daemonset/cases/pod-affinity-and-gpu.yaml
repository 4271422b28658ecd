apiVersion: v1
kind: Namespace
metadata:
  name: pod-affinity-and-gpu
---
apiVersion: v1
kind: Pod
metadata:
  name: broker-1
  namespace: pod-affinity-and-gpu
  labels:
    app: broker
spec:
  nodeName: worker-arm
  containers:
  - name: broker
    image: broker:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
---
apiVersion: v1
kind: Pod
metadata:
  name: broker-2
  namespace: pod-affinity-and-gpu
  labels:
    app: broker
spec:
  nodeName: worker-small
  containers:
  - name: broker
    image: broker:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: pod-affinity-and-gpu
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app: broker
            topologyKey: kubernetes.io/hostname
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
          limits:
            example.com/gpu: '1'
