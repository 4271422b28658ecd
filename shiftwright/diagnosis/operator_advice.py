"""The next step for a failing ClusterOperator, by what its message says."""

import re

from shiftwright.text import quote

_ADVICE = (
    (
        r"lookup \S+\.apps\.\S+ .*no such host",
        "Add the wildcard DNS record for the cluster's *.apps domain, in the DNS servers that the nodes use.",
    ),
    (r"no such host", "Correct that hostname, or its record in the DNS servers that the nodes use."),
    (r"x509: certificate has expired", "Renew the certificate that this address serves, and check the nodes' clocks."),
    (
        r"x509: certificate signed by unknown authority",
        "Serve the whole chain at that address, and add its CA to the trusted ones. "
        "For the router and proxies, that is the ConfigMap named in: oc get proxy cluster -o yaml",
    ),
    (r"x509: certificate is (?:valid for|not valid)", "Serve a certificate at that address that names the host."),
    (r"proxyconnect", "Check the cluster's proxy, and what noProxy leaves out: oc get proxy cluster -o yaml"),
    (
        r"Canary route checks|\.apps\.\S+.*(?:refused|timeout|deadline exceeded|no route to host|EOF)",
        "Check that *.apps resolves to the load balancer, and that it forwards port 443 to the routers' nodes: "
        "oc get pods -n openshift-ingress -o wide",
    ),
    (
        r"InvalidClientTokenId|AuthFailure|AccessDenied|invalid_client|invalid_grant|Cannot complete login"
        r"|credentials requests? (?:is|are) failing",
        "The cloud refuses the cluster's credentials. Renew them, or their permissions. "
        "To see which: oc get credentialsrequests -n openshift-cloud-credential-operator -o yaml",
    ),
    (
        r"storage backend not configured",
        "Give the registry storage, in spec.storage: oc edit configs.imageregistry.operator.openshift.io cluster",
    ),
    (
        r"(?:cluster|user-workload)-monitoring-config|Cluster Monitoring ConfigMap",
        "Correct config.yaml in the monitoring ConfigMap that the message names. The operator then tries again.",
    ),
    (
        r"(?i:secrets?|configmaps?) \S+ not found",
        "Create the object that the message names, or correct the setting that refers to it.",
    ),
    (r"minimum worker replica count", "See why the workers have not joined: shiftwright diagnose machines"),
)


def advice_for(name: str, statement: str) -> str:
    general = f"Its operator's log says more. This saves it: oc adm inspect {quote(f'clusteroperator/{name}')}"
    return next((advice for pattern, advice in _ADVICE if re.search(pattern, statement)), general)
