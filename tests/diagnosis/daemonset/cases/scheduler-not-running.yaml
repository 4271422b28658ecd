apiVersion: v1
kind: Namespace
metadata:
  name: scheduler-not-running
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: scheduler-not-running
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      schedulerName: secondary-scheduler
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
