apiVersion: v1
kind: Namespace
metadata:
  name: priority-hides-runtime-class
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: priority-hides-runtime-class
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      priorityClassName: priority-hides-runtime-class-priority
      runtimeClassName: priority-hides-runtime-class-runtime
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
