apiVersion: v1
kind: Namespace
metadata:
  name: namespace-selector-conflicts
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: topology.kubernetes.io/zone=zone-a
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: namespace-selector-conflicts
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
        topology.kubernetes.io/zone: zone-b
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
