import json
import shlex
from base64 import b64encode
from urllib.parse import quote

import pytest
import yaml

from shiftwright.model.redaction import redact, redact_text
from shiftwright.model.secret_values import keep_secret
from shiftwright.text import printable


@pytest.mark.parametrize(
    "text",
    [
        'password = "hunter2"',
        "[default]\naws_secret_access_key = hunter2\n",
        "passphrase = my hunter2",
        'db { password = "hunter2" }',
        "mysql --password hunter2 --host db",
        "sent eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.hunter2 to it",
        "password: my dear hunter2",
        "secret: hunter2",
        "AWS_SECRET_ACCESS_KEY=hunter2",
        "OPTIONS='--loglevel=2 --token=hunter2'",
        'ansible_become_pass="hunter2 and more"',
        "HTTPS_PROXY=http://ops:hunter2@proxy.example.com:3128",
        "Authorization: Bearer hunter2hunter2hunter2",
        "remoteWrite:\n+   bearerToken: hunter2\n",
        "[{'name': 'ldap', 'bindPassword': 'hunter2'}]",
        "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
    ],
)
def test_a_secret_in_text_is_hidden(text):
    assert "hunter2" not in redact_text(text)
    assert redact_text(redact_text(text)) == redact_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "Secret openshift-machine-api/worker-user-data does not exist",
        "secret: router-certs not found",
        "cannot mount it, secret: router-certs not found",
        "password: is needed (The registry's password)",
        "token: failed to refresh",
        "--token is required, unless --password-file /etc/a is given",
        "oc login --token TOKEN",
        "oc login --token=TOKEN https://api.example.com:6443",
        "credentialsSecret:\n  name: gcp-cloud-credentials",
        "OPTIONS=--loglevel=2 --master=https://master.example.com:8443",
    ],
)
def test_talk_of_secrets_is_left_alone(text):
    assert redact_text(text) == text


def test_secrets_in_objects_are_hidden_and_references_to_them_stay():
    reference = {"userDataSecret": {"name": "worker-user-data"}, "automountServiceAccountToken": False}
    objects = [
        {"kind": "Secret", "data": {"dsn": "hunter2"}},
        {"spec": {"httpSecret": "hunter2", "containers": [{"env": [{"name": "DSN", "value": "hunter2"}]}]}},
        {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}},
    ]
    assert "hunter2" not in json.dumps(redact(objects))
    assert redact(reference) == reference


def test_control_characters_are_spelt_out():
    assert printable("a\x1b[2J\x9b\u202eb\r\n\tc\udcff") == "a\\x1b[2J\\x9b\\u202eb\n\tc\\udcff"


def test_the_word_after_a_secret_flag_is_hidden_in_a_list():
    args = ["--password", "hunter2", "--use-token", "--port", "80"]
    assert redact({"args": args}) == {"args": ["--password", "<redacted>", *args[2:]]}


@pytest.mark.parametrize(
    "written",
    [
        str,
        json.dumps,
        repr,
        shlex.quote,
        lambda text: shlex.quote(json.dumps(text)),
        lambda text: yaml.safe_dump([text]),
        lambda text: yaml.safe_dump([text], allow_unicode=True),
        lambda text: quote(text, safe=""),
        *(lambda text, user=user: b64encode(f"{user}{text}\n".encode()).decode() for user in ("", "a", "a:")),
    ],
)
def test_a_secret_input_is_hidden_in_each_form(written):
    secret = '\'it\\s "$so": <very> secret'
    keep_secret([secret])
    hidden = redact_text(written(secret))
    assert "<redacted>" in hidden
    assert len(hidden.replace("<redacted>", "")) <= 8
    assert redact_text(written(secret[::-1])) == written(secret[::-1])
