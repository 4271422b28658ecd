apiVersion: v1
kind: Namespace
metadata:
  name: baseline-forbids-host-path
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: baseline-forbids-host-path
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
      - name: logs
        hostPath:
          path: /var/log
      containers:
      - name: agent
        image: agent:1.0
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        securityContext:
          privileged: true
        volumeMounts:
        - name: logs
          mountPath: /host/log
          readOnly: true
