apiVersion: v1
kind: Namespace
metadata:
  name: selector-wants-true
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: selector-wants-true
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
        node-role.kubernetes.io/master: 'true'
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
