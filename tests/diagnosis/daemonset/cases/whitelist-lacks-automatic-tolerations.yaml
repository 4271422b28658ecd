apiVersion: v1
kind: Namespace
metadata:
  name: whitelist-lacks-automatic-tolerations
  annotations:
    scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"key": "node-role.kubernetes.io/master", "operator": "Exists", "effect": "NoSchedule"}]'
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: whitelist-lacks-automatic-tolerations
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      tolerations:
      - key: node-role.kubernetes.io/master
        operator: Exists
        effect: NoSchedule
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
