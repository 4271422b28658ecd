apiVersion: v1
kind: Namespace
metadata:
  name: gate-hides-missing-claim
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: gate-hides-missing-claim
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      volumes:
      - name: cache
        persistentVolumeClaim:
          claimName: cache
      schedulingGates:
      - name: example.com/approval
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        volumeMounts:
        - name: cache
          mountPath: /cache
