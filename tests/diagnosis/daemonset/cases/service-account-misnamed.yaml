apiVersion: v1
kind: Namespace
metadata:
  name: service-account-misnamed
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: release-agent
  namespace: service-account-misnamed
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: service-account-misnamed
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      serviceAccountName: agent
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
