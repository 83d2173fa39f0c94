"""A folder of runs, and the key that says which run is which. No agent is shown the key."""

import json
import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.state import write_atomically
from review_loop.core.json_input import read_json, schema_errors
from review_loop.core.records import from_json, to_json
from review_loop.scorecard.trials.catalogue import SkillTrial

KEY_FILE, PROMPT_FILE, ANSWER_FILE, FAILURE_FILE = "key.json", "prompt.md", "answer.md", "failure.txt"
CELLS = ((False, False), (False, True), (True, False), (True, True))  # With the skill, and with the lessons.


class TrialRun(NamedTuple):
    id: str
    scenario: str
    with_skill: bool
    with_lessons: bool
    number: int

    @property
    def place(self) -> tuple[str, bool, bool, int]:
        return self.scenario, self.with_skill, self.with_lessons, self.number

    def folder(self, top: Path) -> Path:
        return top / "runs" / self.id


class TrialKey(NamedTuple):
    runs: tuple[TrialRun, ...]
    host: str | None = None
    model: str | None = None  # As it was asked for.
    answered_by: tuple[str, ...] = ()  # The models that the host says it used.

    @property
    def agent(self) -> str | None:
        return self.host and f"{self.host} ({', '.join(self.answered_by) or self.model or 'its default model'})"


def plan_runs(trials: Sequence[SkillTrial], repeats: int) -> tuple[TrialRun, ...]:
    return tuple(
        TrialRun(secrets.token_hex(5), trial.name, *cell, number)
        for number in range(1, repeats + 1)
        for trial in trials
        for cell in CELLS
    )


def save_key(top: Path, key: TrialKey) -> None:
    write_atomically(top / KEY_FILE, json.dumps({"schema_version": 1, **to_json(key)}, indent=2) + "\n")


def load_key(top: Path) -> TrialKey:
    file, fix = top / KEY_FILE, "name a folder that `trials run` or `trials prepare` made"
    if not file.is_file():
        raise Failure(f"{top} has no {KEY_FILE}.", fix)
    document = read_json(file.read_bytes(), str(file), fix)
    if faults := schema_errors(document, "trials-key", "the file"):
        raise Failure(f"{file}: {faults[0]}.", fix)
    key = from_json(TrialKey, {name: value for name, value in document.items() if name != "schema_version"})
    if twice := [each for each, times in Counter(run.id for run in key.runs).items() if times > 1]:
        raise Failure(f"{file} lists the run {twice[0]} more than once.", "leave one entry for each run")
    return key


def require_empty(top: Path) -> None:
    if top.exists() and (not top.is_dir() or any(top.iterdir())):
        raise Failure(f"{top} is not an empty folder, so nothing was written.", "name a new or empty folder")
