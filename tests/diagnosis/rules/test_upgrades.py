from tests.builders import ago, condition, crashing, node, operator, pod
from tests.diagnosis.upgrade.objects import member, pool, recent, upgrading, version
from tests.lab.cases import case

PAYLOAD = 'version="4.21.0" image="images.example/release@sha256:0123456789abcdef"'
PRECONDITIONS = f"Preconditions failed for payload loaded {PAYLOAD}: "
UPGRADEABLE = PRECONDITIONS + 'Precondition "ClusterVersionUpgradeable" failed because of '
AVAILABLE = condition("Available", True)


def refusing(message, **spec):
    refusal = recent("ReleaseAccepted", False, message, days=3)
    return [node("a"), version(refusal, desiredUpdate={"version": "4.21.0"}, **spec)]


def working(name, message="", **span):
    return operator(name, AVAILABLE, recent("Progressing", True, message, **span))


@case("release-refused", says=["4.21.0 was refused 3d ago", "(for Deployment cvo)", "admin-acks"], never=["under way"])
def test_each_reason_of_a_refusal_is_named():
    message = (
        f'{UPGRADEABLE}"MultipleReasons": Cluster should not be upgraded between minor versions for multiple reasons: '
        "ClusterVersionOverridesSet,AdminAckRequired\n* Disabling ownership via cluster version overrides prevents "
        "upgrades.\n* Kubernetes 1.35 removes several APIs which require admin consideration."
    )
    return refusing(message, overrides=[{"kind": "Deployment", "name": "cvo", "unmanaged": True}])


@case("release-refused", says=["ago: ClusterOperator olm is Upgradeable=False (kettle.v1 blocks 4.21)"])
def test_an_operator_that_is_not_upgradeable():
    said = "Cluster operator olm should not be upgraded between minor versions: Incompatible: kettle.v1 blocks 4.21"
    return refusing(f'{UPGRADEABLE}"Incompatible": {said}')


@case("release-refused", says=["no valid signature", "signature ConfigMap"])
def test_a_release_with_no_signature():
    return refusing(f"Retrieving payload failed {PAYLOAD} failure=The update cannot be verified: unable to verify")


@case("release-refused", says=["cannot be downloaded (the registry does not have it"])
def test_a_release_that_was_not_mirrored():
    return refusing(f"Retrieving payload failed {PAYLOAD} failure=Unable to download and prepare: manifest unknown")


@case("release-refused", says=["cannot be verified"], never=["under way"])
def test_an_older_release_refuses_under_failing():
    failing = condition("Failing", True, "The update cannot be verified: no keyring", "ImageVerificationFailed")
    return [node("a"), upgrading(failing, desiredUpdate={"version": "4.20.3"})]


@case("release-refused", "upgrade-in-progress")
def test_an_upgrade_goes_on_when_another_target_is_refused():
    said = f'{PRECONDITIONS}Precondition "ClusterVersionGiantHop" failed because of "X": 4.22.0 is more than one minor'
    return [node("a"), upgrading(condition("ReleaseAccepted", False, said), desiredUpdate={"version": "4.22.0"})]


@case()
def test_a_release_that_is_being_downloaded():
    return [node("a"), version(recent("ReleaseAccepted", "Unknown", "Retrieving and verifying payload", minutes=1))]


@case("upgrade-not-started", says=["cluster-version-operator has not taken it up"])
def test_a_request_that_nobody_has_seen():
    behind = {"metadata": {"generation": 5}, "status": {"observedGeneration": 4}}
    return [node("a"), version(**behind, desiredUpdate={"version": "4.20.3"})]


@case("upgrade-stalled", says=["no progress for 9h: it waits for ClusterOperator network", "awaiting 1 nodes"])
def test_an_upgrade_that_waits_for_hours():
    said = 'DaemonSet "/openshift-multus/multus" is not available (awaiting 1 nodes)'
    return [node("a"), upgrading(waits_for="network", minutes=600), working("network", said, hours=9)]


@case("upgrade-in-progress")
def test_a_long_upgrade_whose_masters_reboot_in_turn():
    master = member("a", recent("Ready", True, minutes=15), roles=["master"])
    return [master, pool(name="master"), upgrading(minutes=240), working("machine-config", minutes=100)]


@case(("pool-paused", ["upgrade-stalled"]), says=["master is paused, so the upgrade cannot end"])
def test_an_upgrade_that_waits_for_a_paused_master_pool():
    return [node("a"), pool(name="master", paused=True), upgrading(minutes=300), working("machine-config", hours=4)]


@case(("upgrade-in-progress", ["version-failing"]))
def test_an_upgrade_that_has_failed_for_a_minute():
    return [node("a"), upgrading(recent("Failing", True, "Cluster operator dns is not available", minutes=1))]


@case("version-failing", says=['4.20.3 cannot go on: Could not update role "a/b": the server has', "Also: Cluster op"])
def test_several_errors_are_taken_apart():
    said = (
        'Multiple errors are preventing progress:\n* Could not update role "a/b" (3 of 900): the server has forbidden '
        "updates to this resource\n* Cluster operator dns is updating versions"
    )
    return [node("a"), upgrading(recent("Failing", True, said, minutes=20))]


@case(("crash-loop", ["version-failing"]))
def test_an_operator_that_is_still_updating_waits_for_its_pod():
    failing = recent("Failing", True, "Cluster operator image-registry is still updating", minutes=20)
    registry = pod(
        "image-registry-1", crashing(), of="image-registry", namespace="openshift-image-registry", nodeName="a"
    )
    return [node("a"), upgrading(failing), registry]


def installing(minutes, *conditions):
    history = [{"version": "4.20.3", "state": "Partial", "startedTime": ago(minutes=minutes)}]
    return [node("a"), upgrading(*conditions, waits_for="console, ingress", status={"history": history})]


@case(("installing", ["version-failing"]), never=["An upgrade"])
def test_an_installation_fails_until_its_operators_have_started():
    return installing(25, recent("Failing", True, "Cluster operators console, ingress are not available", minutes=20))


@case("upgrade-stalled", says=["The installation of 4.20.3 has not ended after 3h", "console, ingress"])
def test_an_installation_that_is_overdue():
    return installing(190)
