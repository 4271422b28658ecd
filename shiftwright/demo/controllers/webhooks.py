"""Admission webhooks for new pods. One that can be reached allows everything."""

from shiftwright.demo.objects import Object, dig, labels_of
from shiftwright.demo.selectors import selects
from shiftwright.demo.store import Store


def refusal(store: Store, namespace: str, pod: Object) -> str | None:
    """The API server's error for the first webhook that covers the pod, fails closed, and cannot be called."""
    around = labels_of(store.get("namespaces", namespace))
    for plural in ("mutatingwebhookconfigurations", "validatingwebhookconfigurations"):
        for webhook in (one for configuration in store.all(plural) for one in configuration.get("webhooks", [])):
            if (
                webhook.get("failurePolicy", "Fail") == "Fail"
                and any(map(_covers_new_pods, webhook.get("rules", [])))
                and selects(webhook.get("namespaceSelector", {}), around)
                and selects(webhook.get("objectSelector", {}), labels_of(pod))
                and (error := _call(store, webhook))
            ):
                failed = f'failed calling webhook "{webhook["name"]}": failed to call webhook'
                return f"Internal error occurred: {failed}: {error}"
    return None


def _covers_new_pods(rule: Object) -> bool:
    wanted = {"apiGroups": "", "apiVersions": "v1", "operations": "CREATE", "resources": "pods"}
    return all({value, "*", "*/*"} & set(rule.get(key, [])) for key, value in wanted.items())


def _call(store: Store, webhook: Object) -> str | None:
    if not (service := dig(webhook, "clientConfig", "service")):
        return None
    name, namespace = service["name"], service["namespace"]
    url = f"https://{name}.{namespace}.svc:{service.get('port', 443)}{service.get('path', '')}"
    post = f'Post "{url}?timeout={webhook.get("timeoutSeconds", 10)}s"'
    if not store.find("services", name, namespace):
        return f'{post}: service "{name}" not found'
    if not any("addresses" in one for one in dig(store.find("endpoints", name, namespace), "subsets", default=[])):
        return f'{post}: no endpoints available for service "{name}"'
    return None
