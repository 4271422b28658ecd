"""relax-webhook: let requests through while an admission webhook cannot be called."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.extensions.webhooks import KINDS, WEBHOOK_DOWN, Webhook, fault_of, webhooks_in
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.conditions.objects import Shows
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput, Finding, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

POLICY_NOT_ENFORCED = declare(
    "policy-not-enforced",
    "With `failurePolicy: Ignore`, the requests that a webhook would refuse or change pass while it is down. Waivable.",
)


def _all(cluster: Snapshot) -> list[Webhook]:
    cluster.want(*KINDS)
    return [one for resource in KINDS for one in webhooks_in(resource, cluster.all(resource))]


def closed_webhooks(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    return (Option(name) for name in dict.fromkeys(one.name for one in _all(cluster) if one.fails_closed))


class RelaxWebhook(Inputs):
    """Set a webhook's failurePolicy to Ignore, so that requests pass unchecked while it is down."""

    webhook: Annotated[tuple[str, ...], Pick(closed_webhooks)] = Field(
        min_length=1, description="The webhooks, by the name that the API server's errors give"
    )
    configuration: Annotated[
        tuple[str, ...], Takes("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
    ] = Field((), description="Only in these configurations, if several use that name")


def _chosen(given: RelaxWebhook, cluster: Snapshot) -> list[Webhook]:
    near = [one for one in _all(cluster) if not given.configuration or one.ref.name in given.configuration]
    for name in given.webhook:
        if not (named := [one for one in near if one.name == name]):
            fix = "List them with: oc get validatingwebhookconfigurations,mutatingwebhookconfigurations -o yaml"
            raise BadInput(name, f"There is no admission webhook {name}", fix)
        if not given.configuration and len({_target(one) for one in named}) > 1:
            summary = f"Webhooks with different back ends are named {name}: in {some(one.ref.name for one in named)}"
            raise BadInput(name, summary, "Choose with --set configuration=NAME.")
    return [one for one in near if one.name in given.webhook and one.fails_closed]


def _target(webhook: Webhook) -> tuple[str, ...]:
    url = dig(webhook.entry, "clientConfig", "url", default="")
    return url, webhook.service.get("namespace", ""), webhook.service.get("name", "")


def webhook_is_down(given: RelaxWebhook, cluster: Snapshot) -> Iterator[Finding]:
    """The webhook's back end is seen to be down."""
    for one in _chosen(given, cluster):
        fault = cluster.attempt(fault_of, cluster, one.service.get("namespace"), one)
        if fault and not isinstance(fault, Unread):
            yield Finding(WEBHOOK_DOWN, Severity.INFO, one.name, f"{one.name} cannot be called: {fault.what}")
        else:
            summary = f"No fault is seen in the back end of {one.name}. If it answers, its denials will still count"
            yield Finding(WEBHOOK_DOWN, Severity.WARNING, one.name, summary)


def policy_stays_enforced(given: RelaxWebhook, cluster: Snapshot) -> Iterator[Finding]:
    """No policy is left unenforced."""
    for one in _chosen(given, cluster):
        summary = (
            f"While {one.name} is down, requests for {some(dict.fromkeys(one.covers))} will pass without its checks "
            "and changes. What is admitted meanwhile stays as it is after an undo"
        )
        fix = "Repair the webhook's back end instead if you can. Otherwise undo this run as soon as it answers again."
        yield Finding(POLICY_NOT_ENFORCED, Severity.ERROR, one.name, summary, fix=fix, waivable=True, about=one.ref)


def plan(given: RelaxWebhook, cluster: Snapshot) -> Iterator[Step]:
    for one in {one.ref: one for one in _chosen(given, cluster)}.values():
        address, entries = Address(one.resource, name=one.ref.name), one.configuration["webhooks"]
        relaxed = [
            entry | {"failurePolicy": "Ignore"} if entry["name"] in given.webhook else entry for entry in entries
        ]
        policies = [{"name": entry["name"], "failurePolicy": entry.get("failurePolicy")} for entry in relaxed]
        yield Step(
            title=f"Set failurePolicy to Ignore in {one.ref.kind} {one.ref}",
            do=Patch(patch=address, merge={"webhooks": relaxed}),
            until=(Shows(shows=address, fields={"webhooks": policies}),),
        )


WORKFLOW = Workflow(
    "relax-webhook",
    "Let requests past a dead webhook",
    RelaxWebhook,
    plan,
    checks=[webhook_is_down, policy_stays_enforced],
    in_menu=False,
    needs_api=True,
)
