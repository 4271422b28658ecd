# Objects in the forms that OpenShift 3.5 to 3.11 serve, and that Kubernetes 1.34 refuses as they are.
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  rollbackTo: {revision: 1}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: images.example/web}]}}
---
apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: web, namespace: default}
spec:
  backend: {serviceName: web, servicePort: http}
  rules: [{host: shop.example.com, http: {paths: [{path: /, backend: {serviceName: web, servicePort: 80}}]}}]
---
apiVersion: batch/v2alpha1
kind: CronJob
metadata: {name: nightly, namespace: default}
spec:
  schedule: 0 3 * * *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: report, image: images.example/report}]}}}}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: web, namespace: default}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: Role
metadata: {name: reader, namespace: default}
rules: [{verbs: [get], resources: [pods], apiGroups: null, attributeRestrictions: null}]
---
apiVersion: authorization.openshift.io/v1
kind: RoleBinding
metadata: {name: readers, namespace: default}
roleRef: {name: reader, namespace: default}
userNames: [ann, "system:serviceaccount:default:web"]
groupNames: ["system:authenticated"]
subjects: [{kind: User, name: ann}, {kind: ServiceAccount, name: web}, {kind: SystemGroup, name: "system:authenticated"}]
