dead-webhook:
  release: 4
  page: shop/checkout was scaled up for a sale, and no new pod appears
  story:
    - ago: {days: 3}
      namespaces:
        image-policy:
      services:
        image-policy/verifier:
          spec: {clusterIP: 172.30.0.40, selector: {app: verifier}, ports: [{name: https, port: 443, targetPort: 8443}]}
      deployments:
        image-policy/verifier:
          spec: {replicas: 2}
          pod:
            containers:
              - {name: verifier, image: images.example/verifier:1.4, resources: {requests: {cpu: 50m, memory: 128Mi}}}
      validatingwebhookconfigurations:
        image-policy:
          webhooks:
            - name: verify.image-policy.example
              admissionReviewVersions: [v1]
              clientConfig: {service: {namespace: image-policy, name: verifier, path: /verify, port: 443}}
              failurePolicy: Fail
              namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [shop]}]}
              rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
              sideEffects: None
              timeoutSeconds: 10
    - ago: {hours: 2}  # the add-on is removed with its namespace, and its configuration stays
      deleted:
        image-policy: {plural: namespaces}
    - ago: {minutes: 20}
      deployments:
        shop/checkout: {spec: {replicas: 5}}

daemonset-at-zero:
  release: 4
  page: The audit agent was installed last night, and runs on no master
  story:
    - ago: {hours: 9}  # the cluster's default selector asks for workers
      namespaces:
        audit:
      daemonsets:
        audit/audit-agent:
          pod:
            nodeSelector: {node-role.kubernetes.io/master: ""}
            tolerations: [{key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}]
            containers:
              - {name: audit-agent, image: images.example/audit-agent:5.2, resources: {requests: {cpu: 20m, memory: 64Mi}}}
