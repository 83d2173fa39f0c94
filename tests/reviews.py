"""A spec review of a real repository, through the command line."""

import json
import subprocess
import sys
from pathlib import Path

from repos import PROJECT, Repo

PYTEST = {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n', ".gitignore": "node_modules/\n"}


class Review:
    def __init__(self, repo, spec, *options):
        """`spec` is the text, or a `Path`."""
        self.repo = repo
        source, stdin = (spec, None) if isinstance(spec, Path) else ("-", spec)
        result = repo.run("spec", "start", source, "--format", "json", *options, stdin=stdin)
        assert result.code == 0, result.err
        self.started = result.json("spec-start")
        self.brief = Path(self.started["brief"])
        self.checks = Repo(self.started["checks_folder"])
        self.file = Path(self.started["check_files"][0])

    def write(self, text):
        self.file.write_text(text, encoding="utf-8")
        return self

    def seal(self, *options):
        result = self.repo.run("spec", "seal", "--format", "json", *options)
        assert result.code == 0, result.err
        return result.json("spec-seal")

    def run(self, *options, budget=0):
        result = self.repo.run("spec", "run", "--format", "json", "--budget", budget, *options)
        self.code = result.code
        return result.json("spec-report")

    def finish(self, text, *options, budget=0):
        self.write(text).seal()
        return self.run(*options, budget=budget)


def statuses(report):
    return {each["id"]: each["status"] for each in report["requirements"]}


def hook(folder, tool, agent=None, env=None, **given):
    """What the hook says to a call: the reason for refusing it, or nothing."""
    call = {"cwd": str(folder), "tool_name": tool, "tool_input": given} | ({"agent_id": agent} if agent else {})
    command = [sys.executable, "-I", "-S", "-B", PROJECT / "hooks/before_tool.py"]
    done = subprocess.run(command, cwd=folder, input=json.dumps(call), capture_output=True, text=True, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"]
