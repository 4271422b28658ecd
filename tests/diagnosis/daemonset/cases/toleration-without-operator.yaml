apiVersion: v1
kind: Namespace
metadata:
  name: toleration-without-operator
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: toleration-without-operator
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
        node-role.kubernetes.io/infra: ''
      tolerations:
      - key: node-role.kubernetes.io/infra
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
