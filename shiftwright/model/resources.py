"""The names of API resources outside the core group, as `oc get` takes them, and of well-known node labels."""

DAEMONSETS = "daemonsets.apps"
DEPLOYMENTS = "deployments.apps"
REPLICA_SETS = "replicasets.apps"
STATEFUL_SETS = "statefulsets.apps"
JOBS = "jobs.batch"
CRON_JOBS = "cronjobs.batch"
DISRUPTION_BUDGETS = "poddisruptionbudgets.policy"
CSRS = "certificatesigningrequests.certificates.k8s.io"

CLUSTER_OPERATORS = "clusteroperators.config.openshift.io"
CLUSTER_VERSIONS = "clusterversions.config.openshift.io"
INFRASTRUCTURES = "infrastructures.config.openshift.io"
DEPLOYMENT_CONFIGS = "deploymentconfigs.apps.openshift.io"
POOLS = "machineconfigpools.machineconfiguration.openshift.io"
MACHINES = "machines.machine.openshift.io"
MACHINE_SETS = "machinesets.machine.openshift.io"

MACHINE_API_NAMESPACE = "openshift-machine-api"  # the only one in which Machines take effect

ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
CONTROL_PLANE_LABELS = ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane")
REGION_LABELS = ("topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region")

ROUTES = "routes.route.openshift.io"
INGRESSES = "ingresses.networking.k8s.io"
NETWORK_POLICIES = "networkpolicies.networking.k8s.io"
INGRESS_CONTROLLERS = "ingresscontrollers.operator.openshift.io"
ENDPOINT_SLICES = "endpointslices.discovery.k8s.io"
MUTATING_WEBHOOKS = "mutatingwebhookconfigurations.admissionregistration.k8s.io"
VALIDATING_WEBHOOKS = "validatingwebhookconfigurations.admissionregistration.k8s.io"
API_SERVICES = "apiservices.apiregistration.k8s.io"
