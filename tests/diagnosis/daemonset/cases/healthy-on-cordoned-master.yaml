apiVersion: v1
kind: Namespace
metadata:
  name: healthy-on-cordoned-master
  annotations:
    scheduler.alpha.kubernetes.io/node-selector: ''
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: healthy-on-cordoned-master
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
        openshift-infra: apiserver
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
