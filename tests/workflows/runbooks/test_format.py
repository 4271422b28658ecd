"""What `workflows --check` says of a file, and which runbooks are offered."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from shiftwright.workflows import catalogue
from tests.lab.command import ids, in_process

ROOT = Path(__file__).parents[3]
SHIPPED = sorted((ROOT / "assets/runbooks").glob("*.yaml"))
GOOD = """\
id: mine
inputs:
  role: {type: string, default: infra}
steps:
  - title: Pin the registry to ${role} nodes
    do:
      patch: configs.imageregistry.operator.openshift.io/cluster
      merge: {spec: {nodeSelector: {"node-role.kubernetes.io/${role}": ""}}}
    until:
      - pods_of: openshift-image-registry/deployments.apps/image-registry
        on_nodes: node-role.kubernetes.io/${role}
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def acting(action):
    return f"id: mine\ninputs:\n  word: {{}}\nsteps:\n  - title: Act\n    do: {action}\n"


@pytest.fixture
def check(tmp_path, capsys):
    def checked(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return in_process(capsys, "workflows", "--check", path)

    return checked


@pytest.mark.parametrize(
    ("text", "line", "told"),
    [
        (GOOD.replace("until:", "untill:"), 9, "Did you mean until?"),
        (GOOD.replace("  patch:", "  pach:"), 7, "Did you mean patch?"),
        (GOOD.replace("merge:", "marge:"), 8, "Did you mean merge?"),
        (GOOD.replace("pods_of", "pod_of"), 10, "Did you mean pods_of?"),
        (GOOD.replace("io/${role}\n", "io/${rol}\n"), 11, "Did you mean role?"),
        (GOOD.replace("type: string", "type: strng"), 3, "Did you mean string?"),
        (GOOD.replace("default: infra", "default: 4.10"), 3, "in quotes"),
        (GOOD.replace("steps:", "checks:\n  - check: no-upgrades\nsteps:"), 5, "Did you mean no-upgrade?"),
        (GOOD.replace("steps:", "checks:\n  - check: node\nsteps:"), 5, "needs a target"),
        (GOOD.replace("    do:", "    when: role\n    do:"), 6, "not the name of a boolean input"),
        (GOOD.replace("    do:", "\tdo:"), 6, "not YAML"),
        (GOOD.replace("io/cluster", "io"), 7, "names no object"),
        (GOOD.replace("id: mine", "id: add-node"), 1, "built-in workflow"),
        (GOOD + "id: other\n", 12, "given twice"),
        (GOOD + "---\n" + GOOD, 13, "second YAML document"),
        ("version: 2\n" + GOOD, 1, "newer shiftwright"),
        (f"```yaml\n{GOOD}```\n", 1, "Markdown fence"),
        (GOOD.replace("id: ", "id:\xa0"), 1, "no-break space"),
        (f"[me@bastion ~]$ cat mine.yaml\n{GOOD}", 1, "prompt"),
        (f"<!DOCTYPE html>\n<html>\n<pre>\n{GOOD}", 1, "web page"),
        (f"{GOOD}<<<<<<< HEAD\n{GOOD}", 12, "merge conflict"),
        (f"{GOOD}\x1a", 12, "invisible character"),
        ("# to do\n", 1, "empty"),
        ("[]", 1, "mapping"),
        (acting("{workflow: move-registy}"), 6, "Did you mean move-registry?"),
        (acting("{workflow: move-registry, with: {selecter: a=b}}"), 6, "Did you mean selector?"),
        (acting("{run: systemctl restart crio, host: a}"), 6, "a list"),
        (acting("{run: [sh, -c, 'echo ${word}'], host: a}"), 6, "part of a script"),
        (acting("{run: [sudo, /bin/bash, -ec, '${word}'], host: a}"), 6, "part of a script"),
        (acting("{run: ['${word}'], host: a}"), 6, "name the program"),
        (acting("{edit: etc/hosts, host: a, set: {A: b}}"), 6, "absolute path"),
        (acting("{patch: nodes/a, merge: {metadata: 3}}"), 6, "mapping"),
        (BOMB, 5, "50,000 values"),
        ("a: " + "[" * 50, 1, "40 levels"),
        ("a: " + "[" * 50_000, 1, "nesting"),
    ],
)
def test_a_mistake_is_told_once_with_its_line(check, text, line, told):
    code, answer = check(text)
    [finding] = answer["findings"]
    assert (code, finding["subject"].rpartition(":")[2]) == (1, str(line))
    assert told.lower() in f"{finding['summary']} {finding['fix']}".lower()


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        f'version: "1"\n{GOOD}',
        f"---\n{GOOD}...\n",
        acting("""{run: [sh, -c, 'echo "$1" $${HOME}', sh, '${word}'], host: a}"""),
    ],
)
def test_a_good_file_passes_however_it_was_saved(check, content):
    code, answer = check(content)
    assert (code, answer["findings"], answer["workflows"][0]["id"]) == (0, [], "mine")


@pytest.mark.parametrize(("content", "told"), [(b"# caf\xe9\n", "UTF-8"), (b"#" * 300_000, "256 KiB")])
def test_a_file_that_cannot_be_read_is_refused(check, content, told):
    code, answer = check(content)
    assert code == 2
    assert told in answer["findings"][0]["summary"]


def test_a_broken_runbook_hides_no_other_and_a_teams_own_replaces_a_shipped_one(capsys):
    folder = catalogue.runbook_folder()
    folder.mkdir(parents=True)
    (folder / "a.yaml").write_text("id: [", "utf-8")
    (folder / "b.yml").write_text(GOOD, "utf-8")
    (folder / "c.yaml").write_text(GOOD.replace("id: mine", "id: node-maintenance\ndescription: Ours"), "utf-8")
    code, answer = in_process(capsys, "workflows")
    summaries = {workflow["id"]: workflow["summary"] for workflow in answer["workflows"]}
    assert (code, ids(answer, "warning")) == (0, {"runbook-invalid"})
    assert summaries.keys() >= {"mine", *(path.stem for path in SHIPPED), *catalogue.IDS}
    assert summaries["node-maintenance"] == "Ours"


def test_the_published_schema_is_current_and_agrees_with_the_loader(capsys):
    schema = json.loads((ROOT / "docs/runbook.schema.json").read_text("utf-8"))
    assert in_process(capsys, "workflows", "--schema")[1]["schema"] == schema
    validator = jsonschema.Draft202012Validator(schema)
    for text in (GOOD, *(path.read_text("utf-8") for path in SHIPPED)):
        validator.validate(yaml.safe_load(text))
    assert not validator.is_valid(yaml.safe_load(GOOD.replace("merge:", "marge:")))


LOOP = """\
id: mine
inputs:
  names: {type: list, default: [a, b]}
  key: {type: file}
steps:
  - for_each: ${names}
    steps:
      - title: Act on ${item}
        do: {run: [echo, "${item}"], host: "${item}"}
"""
DEEP = "{for_each: nodes/*, as: b, steps: [{for_each: nodes/*, as: c, steps: [{title: x}]}]}"


@pytest.mark.parametrize(
    ("text", "line", "told"),
    [
        (LOOP.replace("for_each", "foreach"), 6, "Did you mean for_each?"),
        (LOOP.replace("title:", "titel:"), 8, "Did you mean title?"),
        (LOOP.replace("${names}", "${name}"), 6, "Did you mean names?"),
        (LOOP.replace("${names}", "${key}"), 6, "key is a file"),
        (LOOP.replace("${names}", "nodes/one"), 6, "not a list of objects"),
        (LOOP.replace("${names}", "nodes/*?labels="), 6, "would select everything"),
        (LOOP.replace("${names}", "nodes/*?role=a"), 6, "is not RESOURCE"),
        (LOOP.replace("    steps:", "    in_pool: worker\n    steps:"), 7, "only for a loop over nodes"),
        (LOOP.replace("    steps:", "    checks: [{chek: node}]\n    steps:"), 7, "Did you mean check?"),
        (LOOP.replace("key:", "item:"), 6, "another name"),
        (LOOP.replace("echo,", "sh, -c,"), 9, "cannot be a part of a script"),
        (LOOP.replace("[a, b]", "a"), 3, "[first, second]"),
        (LOOP.replace("[a, b]", "[1]"), 3, "a list of texts"),
        (LOOP.replace("type: file", "type: file, default: /etc/passwd"), 4, "takes no default"),
        (LOOP.replace("type: file", "secret: true"), 4, "type: secret"),
        (LOOP + "  - title: After ${item}\n", 10, "only in the steps of a for_each"),
        (LOOP + f"      - {DEEP}\n", 10, "at most 2 deep"),
        (acting("{workflow: mine.yaml}"), 6, "a step of itself: mine.yaml > mine.yaml"),
        (acting("{workflow: absent.yaml}"), 6, "Cannot read"),
        (acting('{workflow: "${word}"}'), 6, "cannot name the workflow"),
        (acting("{workflow: reboot-pol}"), 6, "Did you mean reboot-pool?"),
        (acting("{workflow: reboot-pool}"), 6, "needs the input pool"),
        (acting("{workflow: rotate-pull-secret, with: {file: /etc/passwd}}"), 6, "takes a file input"),
    ],
)
def test_a_mistake_in_a_loop_an_input_or_an_inner_runbook_names_its_line(check, text, line, told):
    assert check(LOOP)[0] == 0
    code, answer = check(text)
    [finding] = answer["findings"]
    assert (code, finding["subject"].rpartition(":")[2]) == (1, str(line))
    assert told in f"{finding['summary']} {finding['fix']}"


def test_runbooks_nest_four_deep_and_in_no_cycle(check, tmp_path):
    def chain(*names):
        for name, inner in zip(names, (*names[1:], None), strict=True):
            action = f"{{workflow: {inner}.yaml, with: {{word: x}}}}" if inner else "{ask: Now}"
            if not (inner is None and name in names[:-1]):
                (tmp_path / f"{name}.yaml").write_text(acting(action), "utf-8")
        return [finding["summary"] for finding in check((tmp_path / "mine.yaml").read_bytes())[1]["findings"]]

    assert chain("mine", "b", "c", "d") == []
    assert chain("mine", "b", "c", "d", "e")[0].startswith("Runbooks nest at most 4 deep")
    assert chain("mine", "b", "c", "b")[0].endswith("itself: mine.yaml > b.yaml > c.yaml > b.yaml")


@pytest.mark.parametrize(
    ("content", "told"),
    [(None, "cannot be read"), (b" \n", "empty"), (b"\n\xff", "see line 2"), (b"x" * 32769, "limit of 32 KiB")],
    ids=["absent", "empty", "binary", "large"],
)
def test_a_file_input_that_will_not_do_is_wrong_usage(tmp_path, capsys, content, told):
    if content:
        (tmp_path / "given").write_bytes(content)
    code, answer = in_process(capsys, "run", "rotate-pull-secret", f"--set=file={tmp_path}/given")
    assert code == 2 and told in answer["findings"][0]["summary"]
