apiVersion: v1
kind: Namespace
metadata:
  name: memory-reserved-by-another
---
apiVersion: v1
kind: Pod
metadata:
  name: database-1
  namespace: memory-reserved-by-another
  labels:
    app: database
spec:
  nodeName: worker-a
  containers:
  - name: database
    image: database:1.0
    resources:
      requests:
        cpu: '1'
        memory: 200Gi
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: memory-reserved-by-another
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
              - key: example.com/disks
                operator: Gt
                values:
                - '4'
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 100m
            memory: 60Gi
