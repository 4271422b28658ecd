route-503:
  release: 4
  page: shop.practice.example has answered 503 for 15 minutes
  story:
    - ago: {minutes: 15}  # a manifest from another environment is applied
      services:
        shop/storefront: {spec: {selector: {app: store-front}}}

renamed-port:
  release: 4
  page: The shop is down since its release, yet every pod is Ready
  story:
    - ago: {days: 2}
      deployments:
        shop/storefront:
          pod:
            containers:
              - &storefront
                name: storefront
                image: images.example/shop/storefront:2.14
                ports: [{name: web, containerPort: 8080, protocol: TCP}]
                resources: {requests: {cpu: 200m, memory: 256Mi}}
      services:
        shop/storefront: {spec: {ports: [{name: web, port: 8080, targetPort: web, protocol: TCP}]}}
    - ago: {minutes: 22}  # the release renames the port, and the Service keeps the old name
      deployments:
        shop/storefront:
          pod:
            containers:
              - <<: *storefront
                image: images.example/shop/storefront:2.15
                ports: [{name: http, containerPort: 8080, protocol: TCP}]

router-pending:
  release: 4
  page: ClusterOperator ingress is Degraded, and one router serves all
  story:
    - ago: {hours: 26}
      joined_hosts:
        infra-1.practice.example: &infra
          address: 10.0.200.21
          cpus: 4
          labels: {node-role.kubernetes.io/worker: "", node-role.kubernetes.io/infra: ""}
          spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
        infra-2.practice.example: {<<: *infra, address: 10.0.200.22}
    - ago: {minutes: 95}  # the selector is set, and the toleration is forgotten
      ingresscontrollers:
        openshift-ingress-operator/default:
          spec: {nodePlacement: {nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}}}
