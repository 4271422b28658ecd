"""Who else writes an object, and would put a change to it back."""

from dataclasses import dataclass

from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig, labels_of


@dataclass(frozen=True)
class Owner:
    name: str
    lasting_fix: str  # where a change has to be made so that it stays
    is_operator: bool = False  # whether it puts changes back at once, rather than at its next sync or upgrade
    syncs_from_git: bool = False


def owner_of(obj: Obj) -> Owner | None:
    return _operator(obj) or _deployment_tool(obj)


def _operator(obj: Obj) -> Owner | None:
    labels, annotations = labels_of(obj), annotations_of(obj)
    # The cluster version operator creates these once and then leaves them to the administrator.
    if annotations.get("release.openshift.io/create-only") == "true":
        return None
    if any(key.startswith("include.release.openshift.io/") for key in annotations):
        return Owner("the cluster version operator", "the configuration resource of its component", True)
    references = dig(obj, "metadata", "ownerReferences", default=[])
    if reference := next((r for r in references if r.get("controller")), next(iter(references), None)):
        owner = f"{reference.get('kind')} {reference.get('name')}"
        return Owner(owner, owner, True)
    if "olm.owner" in labels:
        return Owner(f"operator {labels['olm.owner']}", "that operator's Subscription or its own resource", True)
    if "operator.openshift.io/spec-hash" in annotations:
        return Owner("an OpenShift operator", "that operator's configuration resource", True)
    if "operator" in (manager := labels.get("app.kubernetes.io/managed-by", "")).lower():
        return Owner(manager, "that operator's configuration resource", True)
    return None


def _deployment_tool(obj: Obj) -> Owner | None:
    labels, annotations = labels_of(obj), annotations_of(obj)
    managers = {entry.get("manager", "") for entry in dig(obj, "metadata", "managedFields", default=[])}
    application = annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0]
    application = application or labels.get("argocd.argoproj.io/instance", "")
    if application or any(name.startswith("argocd") for name in (*managers, *annotations)):
        application = application or labels.get("app.kubernetes.io/instance", "")
        name = f"Argo CD application {application}" if application else "Argo CD"
        return Owner(name, "the Git repository that it syncs from", syncs_from_git=True)
    if flux := labels.get("kustomize.toolkit.fluxcd.io/name") or labels.get("helm.toolkit.fluxcd.io/name"):
        return Owner(f"Flux ({flux})", "the Git repository that it syncs from", syncs_from_git=True)
    if release := annotations.get("meta.helm.sh/release-name"):
        return Owner(f"Helm release {release}", "the chart's values")
    if labels.get("app.kubernetes.io/managed-by") == "Helm":
        return Owner("Helm", "the chart's values")
    if labels.get("addonmanager.kubernetes.io/mode") == "Reconcile":
        return Owner("the installer's add-on manager", "its manifest on the control plane")
    return None
