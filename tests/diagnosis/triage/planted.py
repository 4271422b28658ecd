"""Secrets to plant in all that shiftwright reads. Each holds the word in PLANTED."""

import base64
import re

PLANTED = "hunter2"
IN_SYSCONFIG = """\
AWS_SECRET_ACCESS_KEY=hunter2-aws
HTTPS_PROXY=http://ops:hunter2-proxy@proxy.example:3128
DB_PW='hunter2 by another name'
"""
IN_INVENTORY = """\
[OSEv3:vars]
ansible_become_pass=hunter2-sudo
oreg_auth_user=puller
oreg_auth_password="hunter2 registry"
openshift_master_htpasswd_users={'ann': '$apr1$hunter2'}
openshift_master_identity_providers=[{'name': 'ldap', 'bindPassword': 'hunter2'}]
"""
ENV = [{"name": "GREETING", "value": "hunter2-env"}]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def leaks(shown, token):
    """By where it was shown, each line with a secret. The kubeconfig's is its token."""
    secrets = (PLANTED, encoded(PLANTED), token)
    lines = {where: text.splitlines() for where, text in shown.items()}
    assert all(lines.values()), "something showed nothing at all"
    return [(where, line[:300]) for where in lines for line in lines[where] if any(one in line for one in secrets)]


def unpacked(snapshot):
    """With the hosts' files, which it holds in base64."""
    text = snapshot.read_text()
    files = [base64.b64decode(content).decode() for content in re.findall('"content":"([^"]*)"', text)]
    assert files
    return "\n".join([text, *files])
