from tests.builders import LONG_AGO, ago, api_object, condition, crashing, node, replica
from tests.lab.cases import case

OLM = "operators.coreos.com/v1alpha1"
GROUP = api_object("operators.coreos.com/v1", "OperatorGroup", "group", "shop", spec={})


def csv(phase, reason, at=LONG_AGO, *, namespace="shop", labels=None, **status):
    spec = {"install": {"spec": {"deployments": [{"name": "mill"}]}}}
    status |= {"phase": phase, "reason": reason, "message": "waiting", "lastTransitionTime": at}
    return api_object(OLM, "ClusterServiceVersion", "mill.v1", namespace, labels=labels, spec=spec, status=status)


def catalog(state="READY"):
    status = {"connectionState": {"lastObservedState": state}}
    return api_object(OLM, "CatalogSource", "index", "market", spec={"image": "images.example/index"}, status=status)


def subscription(*conditions, name="mill", **status):
    spec = {"source": "index", "sourceNamespace": "market"}
    return api_object(OLM, "Subscription", name, "shop", spec=spec, status=status | {"conditions": list(conditions)})


def planned(phase, *conditions, **status):
    spec, own = {"clusterServiceVersionNames": ["mill.v1", "oven.v2"]}, {"phase": phase, "conditions": list(conditions)}
    waiting = subscription(state="UpgradePending", currentCSV="mill.v1", installPlanRef={"name": "install-a"}, **status)
    return [
        node("a"),
        GROUP,
        catalog(),
        waiting,
        api_object(OLM, "InstallPlan", "install-a", "shop", spec=spec, status=own),
    ]


@case("addon-not-installed", says=["requires CustomResourceDefinition mills.example (NotPresent)"], never=["yard"])
def test_an_unmet_requirement_is_reported_once():
    unmet = [{"kind": "CustomResourceDefinition", "name": "mills.example", "status": "NotPresent"}]
    copy = csv("Pending", "Copied", namespace="yard", labels={"olm.copiedFrom": "shop"})
    return [node("a"), csv("Pending", "RequirementsNotMet", requirementStatus=unmet), copy]


@case()
def test_an_old_operator_that_has_just_begun_to_reinstall():
    history = [{"phase": phase, "lastTransitionTime": LONG_AGO} for phase in ("Installing", "Succeeded")]
    return [node("a"), csv("Installing", "InstallWaiting", ago(minutes=1), conditions=history)]


@case(("crash-loop", ["addon-not-installed"]))
def test_olms_retries_do_not_hide_an_operator_that_crashes():
    history = [{"phase": "Failed", "lastTransitionTime": LONG_AGO}]
    retried = csv("Installing", "InstallWaiting", ago(minutes=1), conditions=history)
    return [node("a"), retried, replica("mill", "5d", "x", crashing(), nodeName="a")]


@case("addon-not-installed", says=["namespace shop has no OperatorGroup"])
def test_no_operator_group():
    return [node("a"), catalog(), subscription()]


@case("addon-not-installed", says=["CatalogSource market/index does not exist"])
def test_no_such_catalog():
    return [node("a"), GROUP, subscription()]


@case("addon-not-installed", says=["Subscription shop/mill cannot", "in channel beta", "also holds up shop/forge"])
def test_one_wrong_channel_holds_up_the_namespace():
    message = "no operators found in channel beta of package mill in the catalog referenced by subscription mill"
    failed = condition("ResolutionFailed", True, f"constraints not satisfiable: {message}, subscription mill exists")
    return [node("a"), GROUP, catalog(), subscription(failed), subscription(failed, name="forge", installedCSV="f.v1")]


@case(("catalog-down", ["addon-not-installed"]))
def test_a_catalog_that_does_not_answer():
    failed = condition("ResolutionFailed", True, "failed to populate resolver cache from source index/market: refused")
    return [node("a"), GROUP, catalog("TRANSIENT_FAILURE"), subscription(failed)]


@case("approval-pending", says=["installs mill.v1, oven.v2", "oc patch installplan install-a -n shop"])
def test_a_plan_that_waits_for_approval():
    return planned("RequiresApproval")


@case(("addon-not-installed", ["addon-not-installed"]), says=["InstallPlan install-a failed: error creating role"])
def test_a_failed_plan_explains_its_pending_csv():
    return [
        *planned("Failed", condition("Installed", False, "error creating role")),
        csv("Pending", "RequirementsNotMet"),
    ]


@case()
def test_an_installed_operator_whose_plan_was_pruned():
    pruned = subscription(condition("InstallPlanMissing", True), state="AtLatestKnown", installedCSV="mill.v1")
    return [node("a"), GROUP, catalog("IDLE"), pruned, csv("Succeeded", "InstallSucceeded")]


@case("addon-not-installed", says=["more than one OperatorGroup (group, other). The same holds for shop/"])
def test_a_second_operator_group_is_one_finding():
    first, second = csv("Failed", "TooManyOperatorGroups"), csv("Failed", "TooManyOperatorGroups")
    second["metadata"]["name"] = "oven.v1"
    return [
        node("a"),
        GROUP,
        GROUP | {"metadata": GROUP["metadata"] | {"name": "other", "uid": "other"}},
        first,
        second,
    ]
