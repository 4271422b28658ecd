import pytest

from shiftwright.diagnosis.logs import deciding_line

JOURNAL = "Mar 10 08:41:02.204113 cp-2"
LOGS = {
    "listen tcp :8443: bind: address already in use": """
E0310 08:56:57.1       1 reflector.go:138] Failed to watch *v1.Pod: unknown
F0310 08:56:58.1       1 main.go:12] listen tcp :8443: bind: address already in use
goroutine 1 [running]:
k8s.io/klog/v2.Fatal(...)
\t/src/klog.go:1026 +0xb9
E0310 08:56:59.1       1 server.go:9] failed to flush the queue""",
    "panic: runtime error: index out of range [1] with length 1": """
2025-05-06T11:58:00Z panic: runtime error: index out of range [1] with length 1

goroutine 1 [running]:
github.com/pkg/errors.New({0x1, 0x2})
\t/src/main.go:8 +0x1d
exit status 2""",
    "failed to open database: timeout": """
{"level":"warn","msg":"failed to reach a peer"}
{"level":"fatal","ts":"2026-03-10T08:58:41Z","msg":"failed to open database","error":"timeout"}""",
    'loading config: open "a.yml": no such file': r"""
ts=2026-03-10T08:58:41Z level=error msg="loading config" err="open \"a.yml\": no such file"
ts=2026-03-10T08:58:42Z level=error msg="watch ended" err="context canceled"
ts=2026-03-10T08:58:42Z level=info msg="failed over"
""",
    "KeyError: 'DATABASE_URL'": """
Traceback (most recent call last):
  File "app.py", line 3, in <module>
    raise error
KeyError: 'DATABASE_URL'
[2026-03-10 08:58:41 +0000] [1] [ERROR] Worker (pid:7) exited with code 3
gunicorn.errors.HaltServer: <HaltServer 'Worker failed to boot.' 3>""",
    "java.net.UnknownHostException: db": """
2026-03-10 08:58:41.123 ERROR 1 --- [main] o.s.boot.SpringApplication : Application run failed
org.springframework.beans.factory.BeanCreationException: Error creating bean with name 'store'
\tat org.example.Store.open(Store.java:10)
Caused by: java.net.UnknownHostException: db
\t... 12 more""",
    "Error: Cannot find module 'express'": """
node:internal/modules/cjs/loader:1080
  throw err;
Error: Cannot find module 'express'
    at Module._load (node:internal/modules/cjs/loader:922:27) {
  code: 'MODULE_NOT_FOUND'
}
npm ERR! Failed at the start script.""",
    "nginx: [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)": """
10-listen-on-ipv6-by-default.sh: info: can not modify default.conf (read-only file system?)
2026/03/10 08:58:41 [warn] 1#1: the "user" directive is ignored
nginx: [emerg] bind() to 0.0.0.0:80 failed (13: Permission denied)""",
    "/start.sh: line 4: serve: command not found": "0 errors\n/start.sh: line 4: serve: command not found\nbye",
    "leader election lost": """
E1024 13:18:05.5       1 leaderelection.go:308] Failed to release lock: resource name may not be empty
W1024 13:18:05.6       1 leaderelection.go:84] leader election lost""",
    "exec /app: exec format error": "\x1b[31mexec /app: exec format error\x1b[0m",
    "Error: unknown flag: --prot": "Error: unknown flag: --prot\nUsage:\n" + "  --on-error   cannot be empty\n" * 90,
    "invalid hooks_dir": f"""
{JOURNAL} crio[9]: time="2026-03-10 08:41:02Z" level=fatal msg="invalid hooks_dir"
{JOURNAL} systemd[1]: crio.service: Failed with result 'exit-code'.
{JOURNAL} systemd[1]: Failed to start Container Runtime Interface for OCI (CRI-O).""",
    "cannot reach postgres://app:<redacted>@db/shop": "cannot reach postgres://app:hunter2@db/shop",
}


@pytest.mark.parametrize("line", LOGS)
def test_the_deciding_line(line):
    assert deciding_line(LOGS[line].splitlines()) == line


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["I0310 08:56:57.1       1 main.go:1] no error so far", '127.0.0.1 - - "GET /error HTTP/1.1" 200'],
        ["FATAL: role does not exist", *["serving"] * 50],
        ["{" * 5000, '{"level": ["odd"]}'],
    ],
)
def test_a_log_that_gives_no_reason(lines):
    assert deciding_line(lines) is None
