apiVersion: v1
kind: Namespace
metadata:
  name: affinity-contradicts-itself
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: affinity-contradicts-itself
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values:
                - zone-b
              - key: topology.kubernetes.io/zone
                operator: NotIn
                values:
                - zone-b
                - zone-c
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
