# What the cluster is for.
namespaces:
  shop: {annotations: {openshift.io/display-name: Web shop}}

services:
  shop/storefront: {spec: {clusterIP: 172.30.0.21, selector: {app: storefront}, ports: &web [{name: web, port: 8080}]}}
  shop/checkout: {spec: {clusterIP: 172.30.0.22, selector: {app: checkout}, ports: *web}}
  shop/orders-db: {spec: {clusterIP: None, selector: {app: orders-db}, ports: [{port: 5432}]}}

routes:
  shop/storefront:
    spec: {host: shop.practice.example, to: {kind: Service, name: storefront}}
    status: {ingress: [{routerName: default, conditions: [{type: Admitted, status: "True"}]}]}

deployments:
  shop/storefront:
    spec: {replicas: 3}
    pod:
      containers:
        - {name: storefront, image: images.example/shop/storefront:2.14, resources: {requests: {cpu: 200m, memory: 256Mi}}}
  shop/checkout:
    spec: {replicas: 2}
    pod:
      serviceAccountName: checkout
      containers:
        - {name: checkout, image: images.example/shop/checkout:1.9, resources: {requests: {cpu: 250m, memory: 512Mi}}}

statefulsets:
  shop/orders-db:
    spec:
      replicas: 1
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], storageClassName: standard-csi, resources: {requests: {storage: 20Gi}}}
    pod:
      containers:
        - {name: postgresql, image: images.example/postgresql:16, resources: {requests: {cpu: 500m, memory: 1Gi}}}
