apiVersion: v1
kind: Namespace
metadata:
  name: init-container-too-big
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: init-container-too-big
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
        resources:
          requests:
            cpu: '2'
            memory: 32Mi
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
