"""The manual's links lead somewhere, its commands are real, its examples work, and it knows every finding."""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import shiftwright.workflows
from shiftwright.commands.grammar import parse
from shiftwright.workflows import catalogue
from tests.lab import derived
from tests.lab.pilot import operating

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def anchors(page):
    titles = re.findall("(?m)^#+ (.*)", PAGES[page])
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("(?s)```.*?```", "", PAGES[page])):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), anchor


def test_the_readme_leads_to_every_page():
    assert [page.name for page in list(PAGES)[1:] if f"(docs/{page.name}" not in PAGES[ROOT / "README.md"]] == []


def test_commands_name_real_options_workflows_and_inputs():
    shell = "\n".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", " ")
    commands = re.findall(r"(?m)^shiftwright(?!\S)([^|>#\n]*)", shell)
    assert len(commands) > 30
    for call in (parse(shlex.split(command)) for command in commands if "--version" not in command):
        if call.module == "run" and not call.workflow.endswith(".yaml"):
            catalogue.find(call.workflow).inputs.from_text(dict(given.split("=", 1) for given in call.set))


@pytest.mark.parametrize("path", derived.FILES, ids=lambda path: path.name)
def test_what_follows_from_the_declarations_is_up_to_date(path):
    assert path.read_text("utf-8") == derived.FILES[path](), "Run: make derived"


def test_the_example_rule_needs_one_file_and_one_test(tmp_path):
    """In a copy of the project, as the page says. Its cases also run live, from a snapshot and in the pane."""
    for folder in ("shiftwright", "screens", "tui", "workflows", "assets", "tests", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / ".lab").symlink_to(ROOT / ".lab")
    rule, test = blocks(ROOT / "docs/extending.md", "python")[2:4]
    (tmp_path / "shiftwright/diagnosis/rules/leases.py").write_text(rule, "utf-8")
    (tmp_path / "tests/diagnosis/rules/test_leases.py").write_text(test, "utf-8")

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path), "PYTEST_ADDOPTS": ""}
        return subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert (done := python("tests.lab.derived")).returncode == 0, done.stderr
    assert "| `lease-expired` | A kubelet" in (tmp_path / "docs/findings.md").read_text("utf-8")
    assert "resources: [leases]" in (tmp_path / "assets/monitor-role.yaml").read_text("utf-8")
    done = python("pytest", "tests/diagnosis/rules", "-k", "test_leases")
    assert " 4 passed" in done.stdout, done.stdout


def test_the_example_workflow_needs_one_file_one_line_and_one_test(api, capsys, tmp_path, monkeypatch):
    workflow, test = blocks(ROOT / "docs/extending.md", "python")[:2]
    (tmp_path / "pause_pool.py").write_text(workflow, "utf-8")
    monkeypatch.setattr(shiftwright.workflows, "__path__", [*shiftwright.workflows.__path__, str(tmp_path)])
    monkeypatch.setattr(catalogue, "IDS", (*catalogue.IDS, "pause-pool"))
    exec(test, names := {})
    names["test_a_pool_is_paused_and_let_go"](api, capsys)
    assert "paused: true" in asyncio.run(planned_in_the_wizard(api))


async def planned_in_the_wizard(api):
    async with operating(kubeconfig=api.kubeconfig()) as operator:
        await operator.starts("pause-pool")
        await operator.sees("> pool", "worker")
        await operator.takes_the_defaults()
        await operator.sees("The pool is not halfway through an update", "is ready")
        await operator.press("enter")
        return await operator.sees("[Plan]", "Pause pool worker")
