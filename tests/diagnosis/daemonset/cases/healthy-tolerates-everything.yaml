apiVersion: v1
kind: Namespace
metadata:
  name: healthy-tolerates-everything
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: healthy-tolerates-everything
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
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: example.com/site
                operator: NotIn
                values:
                - edge
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
