"""Laying out runs for an agent that we do not start, and copying the plugin without the scenarios' answers."""

import shutil
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.install.demo.build import build_repository
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.key import ANSWER_FILE, PROMPT_FILE, TrialKey, plan_runs, require_empty, save_key

_PROMPT = """\
You are a coding agent. A user has opened you in the git repository at {repository} and says:

> {request}
{skill}
Work only inside {folder}{plugin}. Do not list, search or read anything outside, and use no other skill or plugin. \
Do not change the repository's tracked files or its branches.

The user cannot answer until you have replied. When you have your reply to them, save it, word for word and with \
nothing added, in {answer}. Then stop.
"""
_PLUGIN_FOLDERS = (".claude-plugin", "agents", "hooks", "locks", "schemas", "scripts", "skills")
# Packages that reveal a scenario's answer or how it is graded. Each folder has the name of its command.
_REVEALING_PACKAGES = (Path("install/demo"), Path("scorecard/trials"))
_STUB_COMMAND = """import click


@click.command(hidden=True)
def {name}() -> None:
    raise click.UsageError("this copy of review-loop has no such command.")
"""


def prepare(root: Path, trials: Mapping[str, SkillTrial], repeats: int, today: date) -> list[Path]:
    """Build a repository and a prompt for each run, and return the prompt files."""
    require_empty(root)
    key, plugin = TrialKey(runs=plan_runs(list(trials), repeats)), copy_plugin(root / "pack")
    prompt_files = []
    for run in sorted(key.runs, key=lambda run: run.id):  # Ids are random, so timestamps don't reveal a run's cell.
        trial, folder = trials[run.scenario], run.folder(root)
        repository, skill_file = folder / trial.scenario.repo.name, plugin / "skills" / trial.skill / "SKILL.md"
        build_repository(trial.scenario, repository, with_lessons=run.with_lessons, today=today)
        prompt = _PROMPT.format(
            repository=repository,
            request=trial.request,
            skill=f"\nYou have a skill for this. First read {skill_file}, and follow it.\n" if run.with_skill else "",
            folder=folder,
            plugin=f", and with the skill's plugin in {plugin}" if run.with_skill else "",
            answer=folder / ANSWER_FILE,
        )
        prompt_files.append(folder / PROMPT_FILE)
        prompt_files[-1].write_text(prompt, encoding="utf-8")
    save_key(root, key)
    return prompt_files


def plugin_source() -> Path:
    if not pack_folder("plugin.json").is_file():
        error = "a trial needs the whole plugin, and pip installs only the command."
        raise Failure(error, "run scripts/review-loop from a checkout of review-loop")
    return pack_folder("")


def copy_plugin(target: Path) -> Path:
    """Make a copy that works by itself, with stubs in place of the packages that would give answers away."""
    source = plugin_source()
    ignore = shutil.ignore_patterns("__pycache__", *(package.name for package in _REVEALING_PACKAGES))
    for name in _PLUGIN_FOLDERS:
        shutil.copytree(source / name, target / name, ignore=ignore)
    shutil.copy(source / "plugin.json", target)
    for package in _REVEALING_PACKAGES:
        stub = target / "scripts/review_loop" / package / "command.py"
        stub.parent.mkdir()
        stub.write_text(_STUB_COMMAND.format(name=package.name), encoding="utf-8")
    return target
