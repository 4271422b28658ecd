apiVersion: v1
kind: Namespace
metadata:
  name: quota-needs-limits
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: quota-needs-limits
spec:
  hard:
    limits.cpu: '20'
    limits.memory: 20Gi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: quota-needs-limits
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      initContainers:
      - name: setup
        image: setup:1.0
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
          limits:
            cpu: 100m
            memory: 64Mi
