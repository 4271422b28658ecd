apiVersion: v1
kind: Namespace
metadata:
  name: limit-range-default-too-big
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: limit-range-default-too-big
spec:
  limits:
  - type: Container
    default:
      memory: 2Gi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: limit-range-default-too-big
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
      - name: reloader
        image: reloader:1.0
