"""The action, the hooks and the recipes, run as their hosts would run them."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.commands import run
from tests.support.elf import library
from tests.support.manual import PROJECT, blocks, shell_examples


@pytest.fixture(autouse=True)
def broken(tmp_path, glibc_host):
    library(tmp_path / ".venv/libx.so", links=["libabsent.so"])


def recipe(number):
    return yaml.safe_load(blocks("ci.md", "yaml")[number])


def test_the_action_writes_its_reports_and_then_fails(tmp_path):
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    given = next(step["with"] for step in recipe(0)["jobs"]["envaudit"]["steps"] if "OWNER" in step.get("uses", ""))
    assert given.keys() <= action["inputs"].keys()
    inputs = {name: given.get(name, about["default"]) for name, about in action["inputs"].items()}
    step = action["runs"]["steps"][-1]
    variables = {name: inputs[value.strip("${} ").removeprefix("inputs.")] for name, value in step["env"].items()}
    variables |= {"RUNNER_TEMP": str(tmp_path), "RUNNER_OS": "Linux", "GITHUB_STEP_SUMMARY": "summary.md"}
    (tmp_path / "envaudit").symlink_to(sys.prefix)  # in place of the step that installs
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert (done.returncode, "error[missing-library]" in done.stdout) == (1, True), done.stderr
    assert Path("summary.md").read_text().startswith("## envaudit failed")
    assert len(json.loads(Path("envaudit.sarif").read_text())["runs"][0]["results"]) == 1


def test_the_gitlab_job_leaves_its_artifact():
    job = recipe(1)["envaudit"]
    lines = [line.partition("||")[0] for line in job["script"] if line.startswith("envaudit")]
    assert [run(*shlex.split(line)[1:]).status for line in lines] == [1, 1]
    assert 'failures="1"' in Path(job["artifacts"]["reports"]["junit"]).read_text()


def test_the_hooks_run():
    hooks = {hook["id"]: hook for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())}
    used = [hooks[hook["id"]] | hook for hook in recipe(2)["repos"][0]["hooks"]]
    assert [run(*shlex.split(hook["entry"])[1:], *hook.get("args", ())).status for hook in used] == [1, 0]


def test_the_example_of_a_report_writes_a_page():
    assert run(*shell_examples("reports.md")[0]).status == 1
    assert "libabsent.so" in Path("envaudit.html").read_text()
