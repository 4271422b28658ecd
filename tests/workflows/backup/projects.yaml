# Three projects as their users would have made them. The control plane adds the rest.
{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {openshift.io/sa.scc.uid-range: 1000080000/10000, openshift.io/display-name: Shop}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: wiki}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: reports}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, stringData: {password: swordfish-in-a-secret}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop}, imagePullSecrets: [{name: vendor}, {name: web-dockercfg-x7k2p}]}
---
apiVersion: v1
kind: Secret
metadata: {name: web-token-b4n9q, namespace: shop, annotations: {kubernetes.io/service-account.name: web}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Secret
metadata: {name: web-dockercfg-x7k2p, namespace: shop, annotations: {kubernetes.io/service-account.name: web}}
type: kubernetes.io/dockercfg
stringData: {.dockercfg: "{}"}
---
apiVersion: v1
kind: Secret
metadata: {name: web-tls, namespace: shop, annotations: {service.alpha.openshift.io/originating-service-name: web}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: awkward, namespace: shop}
data: {"n": "y", limit: "1e3", mode: "0o17", commit: "12345e67", "on": "off", manifest: "a: 1\n---\nb: 2\n", lines: " é\r\n\tx\N\n\n", empty: ""}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: nfs-7}
spec:
  capacity: {storage: 5Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: shop, name: uploads}
  nfs: {server: nfs.example.com, path: /exports/7}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}, volumeName: nfs-7}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
        - {name: web, image: "172.30.1.1:5000/shop/web:2", env: [{name: MAIL, value: swordfish-in-a-variable}]}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, nodePort: 30080}]}}
---
{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web, namespace: shop}, spec: {host: shop.example.com, to: {kind: Service, name: web}}}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: admin, namespace: shop, annotations: {openshift.io/host.generated: "true"}}
spec: {host: admin-shop.apps.old.example.com, to: {kind: Service, name: web}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "system:image-pullers", namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: Group, name: "system:serviceaccounts:shop"}, {kind: Group, name: "system:serviceaccounts:wiki"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: "system:deployers", namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: deployer, namespace: shop}]
---
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: wiki, namespace: wiki}
spec:
  replicas: 2
  selector: {app: wiki}
  strategy: {type: Recreate, recreateParams: {mid: {failurePolicy: Abort, execNewPod: {containerName: wiki, command: [migrate]}}}}
  template: {metadata: {labels: {app: wiki}}, spec: {containers: [{name: wiki, image: "images.example/wiki:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: wiki}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "images.example/db:9"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: wiki}, spec: {clusterIP: None, selector: {app: db}}}
---
{apiVersion: v1, kind: Service, metadata: {name: ldap, namespace: wiki}, spec: {ports: [{port: 389}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: ldap, namespace: wiki}, subsets: [{addresses: [{ip: 192.0.2.9}], ports: [{port: 389}]}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: reports}
spec:
  schedule: 0 3 29 2 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: report, image: images.example/report}]}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once, namespace: reports}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: report, image: images.example/report}]}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: reports}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: images.example/agent}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: old-1}}  # a pod on a node that does not exist is collected
---
{apiVersion: v1, kind: Pod, metadata: {name: by-hand, namespace: shop}, spec: {serviceAccountName: web, nodeName: old-1, containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: reports}, spec: {hard: {services: "2"}}}
---
{apiVersion: example.com/v1, kind: Dashboard, metadata: {name: sales, namespace: reports}, spec: {panels: 4}}
