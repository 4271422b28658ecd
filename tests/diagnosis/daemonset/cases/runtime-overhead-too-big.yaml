apiVersion: v1
kind: Namespace
metadata:
  name: runtime-overhead-too-big
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: runtime-overhead-too-big-runtime
handler: kata
overhead:
  podFixed:
    memory: 2560Mi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: runtime-overhead-too-big
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      runtimeClassName: runtime-overhead-too-big-runtime
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 640Mi
