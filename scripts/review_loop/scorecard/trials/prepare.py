"""Laying runs out for an agent that we do not start."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from review_loop.install.demo.build import build_repository
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.key import (
    ANSWER_FILE,
    PROMPT_FILE,
    TrialKey,
    TrialRun,
    plan_runs,
    require_empty,
    save_key,
)
from review_loop.scorecard.trials.plugin_copy import copy_plugin, plugin_source

_PROMPT = """\
You are a coding agent. A user has opened you in the git repository at {repository} and says:

> {request}
{skill}
Work only inside {folder}{pack}. Do not list, search or read anything outside, and use no other skill or plugin. \
Do not change the repository's tracked files or its branches.

The user cannot answer until you have replied. When you have your reply to them, save it, word for word and with \
nothing added, in {answer}. Then stop.
"""
_SKILL = """
You have a skill for this. First read {file}, and follow it.
"""


def prepare(top: Path, trials: Sequence[SkillTrial], repeats: int, today: date) -> TrialKey:
    plugin_source()
    require_empty(top)
    key, pack = TrialKey(plan_runs(trials, repeats)), copy_plugin(top / "pack")
    by_name = {trial.name: trial for trial in trials}
    for run in sorted(key.runs):  # By id, so that not even the folders' ages tell the cells apart.
        _lay_out(run, by_name[run.scenario], run.folder(top), pack, today)
    save_key(top, key)
    return key


def _lay_out(run: TrialRun, trial: SkillTrial, folder: Path, pack: Path, today: date) -> None:
    repository = folder / trial.scenario.repo.name
    build_repository(trial.scenario, repository, with_lessons=run.with_lessons, today=today)
    prompt = _PROMPT.format(
        repository=repository,
        request=trial.request,
        skill=_SKILL.format(file=pack / "skills" / trial.skill / "SKILL.md") * run.with_skill,
        folder=folder,
        pack=f", and with the skill's plugin in {pack}" * run.with_skill,
        answer=folder / ANSWER_FILE,
    )
    (folder / PROMPT_FILE).write_text(prompt, encoding="utf-8")
