apiVersion: v1
kind: Namespace
metadata:
  name: toleration-only-a-namespace-default
  annotations:
    scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "os", "operator": "Equal", "value": "Windows", "effect": "NoSchedule"}]'
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: toleration-only-a-namespace-default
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
        kubernetes.io/os: windows
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
