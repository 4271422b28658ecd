import json

import pytest

from shiftwright.diagnosis.redaction import redact, redact_text
from shiftwright.text import printable


@pytest.mark.parametrize(
    "text",
    [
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
