# Two more nodes, and the three projects that the single master must not lose.
namespaces:
  shop: {annotations: {openshift.io/display-name: Web shop}}
  billing:
  wiki:

joined_hosts:
  infra1.practice.example: {address: 192.0.2.20, cpus: 4, labels: {region: infra}}
  node2.practice.example: {address: 192.0.2.32, cpus: 8, labels: {region: primary}}

persistentvolumes:
  billing-volume:
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 20Gi}
      claimRef: {kind: PersistentVolumeClaim, namespace: billing, name: ledger-data}
      nfs: {server: storage.practice.example, path: /exports/billing}
    status: {phase: Bound}

persistentvolumeclaims:
  billing/ledger-data:
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}, volumeName: billing-volume}
    status: {phase: Bound}

configmaps:
  shop/storefront: {data: {CURRENCY: EUR}}

secrets:
  billing/ledger: {type: Opaque, data: {POSTGRESQL_PASSWORD: cHJhY3RpY2U=}}

imagestreams:
  wiki/wiki:
    status:
      dockerImageRepository: docker-registry.default.svc:5000/wiki/wiki
      tags: [{tag: latest, items: [{dockerImageReference: "docker-registry.default.svc:5000/wiki/wiki:latest"}]}]

services:
  shop/storefront: {spec: {clusterIP: 172.30.0.21, selector: {app: storefront}, ports: &web [{name: web, port: 8080}]}}
  shop/checkout: {spec: {clusterIP: 172.30.0.22, selector: {app: checkout}, ports: *web}}
  billing/ledger: {spec: {clusterIP: 172.30.0.23, selector: {app: ledger}, ports: [{port: 5432}]}}
  wiki/wiki: {spec: {clusterIP: 172.30.0.24, selector: {app: wiki}, ports: *web}}

routes:
  shop/storefront:
    spec: {host: shop.practice.example, to: {kind: Service, name: storefront}}
    status: &admitted {ingress: [{routerName: router, conditions: [{type: Admitted, status: "True"}]}]}
  wiki/wiki:
    annotations: {openshift.io/host.generated: "true"}
    spec: {host: wiki-wiki.apps.practice.example, to: {kind: Service, name: wiki}}
    status: *admitted

deploymentconfigs:
  shop/storefront:
    spec: &rolling {replicas: 3, strategy: {type: Rolling}, triggers: [{type: ConfigChange}]}
    pod:
      containers:
        - name: storefront
          image: images.example/shop/storefront:2.14
          envFrom: [{configMapRef: {name: storefront}}]
          resources: &usual {requests: {cpu: 100m, memory: 256Mi}}
  shop/checkout:
    spec: {<<: *rolling, replicas: 2}
    pod:
      containers:
        - {name: checkout, image: images.example/shop/checkout:1.9, resources: *usual}
  billing/ledger:
    spec: {<<: *rolling, replicas: 1}
    pod:
      volumes: [{name: data, persistentVolumeClaim: {claimName: ledger-data}}]
      containers:
        - name: postgresql
          image: images.example/postgresql:9.5
          envFrom: [{secretRef: {name: ledger}}]
          volumeMounts: [{name: data, mountPath: /var/lib/pgsql/data}]
          resources: *usual
  wiki/wiki:
    spec: {<<: *rolling, replicas: 1}
    pod:
      containers:
        - {name: wiki, image: "docker-registry.default.svc:5000/wiki/wiki:latest", resources: *usual}
