apiVersion: v1
kind: Namespace
metadata:
  name: only-node-not-ready
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: only-node-not-ready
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
        topology.kubernetes.io/zone: zone-c
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
