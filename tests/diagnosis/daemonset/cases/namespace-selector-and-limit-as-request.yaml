apiVersion: v1
kind: Namespace
metadata:
  name: namespace-selector-and-limit-as-request
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: kubernetes.io/arch=amd64
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: namespace-selector-and-limit-as-request
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      containers:
      - name: agent
        image: agent:1.0
        resources:
          limits:
            memory: 4Gi
