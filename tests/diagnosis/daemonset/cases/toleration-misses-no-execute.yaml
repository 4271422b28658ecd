apiVersion: v1
kind: Namespace
metadata:
  name: toleration-misses-no-execute
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: toleration-misses-no-execute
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
        operator: Equal
        value: reserved
        effect: NoSchedule
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
