apiVersion: v1
kind: Namespace
metadata:
  name: healthy-ports-look-alike
---
apiVersion: v1
kind: Pod
metadata:
  name: relay-1
  namespace: healthy-ports-look-alike
  labels:
    app: relay
spec:
  nodeName: worker-a
  containers:
  - name: relay
    image: relay:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 5140
      hostPort: 5140
      protocol: UDP
---
apiVersion: v1
kind: Pod
metadata:
  name: proxy-1
  namespace: healthy-ports-look-alike
  labels:
    app: proxy
spec:
  nodeName: worker-arm
  containers:
  - name: proxy
    image: proxy:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 5141
      hostPort: 5141
      hostIP: 127.0.2.31
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: healthy-ports-look-alike
  labels:
    app: web
spec:
  nodeName: worker-arm
  containers:
  - name: web
    image: web:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 5140
---
apiVersion: v1
kind: Pod
metadata:
  name: probe-1
  namespace: healthy-ports-look-alike
  labels:
    app: probe
spec:
  nodeName: worker-small
  restartPolicy: Never
  containers:
  - name: probe
    image: probe:1.0
    resources:
      requests:
        cpu: 5m
        memory: 16Mi
    ports:
    - containerPort: 5140
      hostPort: 5140
status:
  phase: Succeeded
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: healthy-ports-look-alike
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
        resources:
          requests:
            cpu: 5m
            memory: 16Mi
        ports:
        - containerPort: 5140
          hostPort: 5140
        - containerPort: 5141
          hostPort: 5141
          hostIP: 127.0.0.1
