from shiftwright.model.sources import ContainerLog
from tests.builders import ago, api_object, condition, node, owner, pod, pod_spec
from tests.lab.cases import case

TEMPLATE = {"template": {"spec": pod_spec(restartPolicy="Never")}}


def job(name, end, hours, reason="BackoffLimitExceeded", of=None, **spec):
    metadata = {"creationTimestamp": ago(hours=hours), "ownerReferences": [owner("CronJob", of)] if of else []}
    status = {"conditions": [condition(end, True, reason=reason) | {"lastTransitionTime": ago(hours=hours)}]}
    return api_object("batch/v1", "Job", name, "shop", metadata=metadata, spec=TEMPLATE | spec, status=status)


def cron_job(hours=0, active=(), **spec):
    status = {"lastScheduleTime": ago(hours=hours), "active": [{"name": name} for name in active]}
    spec = {"schedule": "*/10 * * * *", "jobTemplate": {"spec": TEMPLATE}} | spec
    return api_object("batch/v1", "CronJob", "report", "shop", spec=spec, status=status)


@case("job-failed", says=["The last run of CronJob shop/report failed", "password authentication failed"])
def test_the_runs_of_a_cron_job_are_one_finding():
    ended = {"name": "main", "state": {"terminated": {"exitCode": 1, "reason": "Error"}}}
    last = pod("report-2-x", {"phase": "Failed", "containerStatuses": [ended]}, of=("Job", "report-2"), nodeName="a")
    log = ContainerLog("shop", "report-2-x", "main"), ["FATAL: password authentication failed for user report"]
    runs = job("report-1", "Failed", 2, of="report"), job("report-2", "Failed", 1, of="report")
    return [node("a"), cron_job(), *runs, last, log]


@case("job-failed", says=["activeDeadlineSeconds, 60"])
def test_a_job_past_its_deadline():
    return [node("a"), job("import", "Failed", 1, "DeadlineExceeded", activeDeadlineSeconds=60)]


@case()
def test_a_failure_before_a_success_and_one_of_last_week():
    runs = job("report-1", "Failed", 2, of="report"), job("report-2", "Complete", 1, of="report")
    return [node("a"), cron_job(), *runs, job("import", "Failed", 170)]


@case("cronjob-late", says=["Job report-1 still runs, and concurrencyPolicy is Forbid"])
def test_a_run_that_hangs_holds_back_the_next():
    return [node("a"), cron_job(9, ["report-1"], concurrencyPolicy="Forbid")]


@case()
def test_a_suspended_cron_job():
    return [node("a"), cron_job(9, suspend=True)]
