"""A folder of runs, and the key that says which run is which. No agent is shown the key."""

import json
import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from review_loop.core.errors import Failure
from review_loop.core.git.state import write_atomically
from review_loop.core.json_input import read_json, schema_errors

KEY_FILE, PROMPT_FILE, ANSWER_FILE, FAILURE_FILE = "key.json", "prompt.md", "answer.md", "failure.txt"
# The four experimental conditions ("cells"), by (the agent has the skill, the repository has the lessons).
CELLS = {(False, False): "neither", (False, True): "lessons", (True, False): "skill", (True, True): "both"}


class TrialRun(Struct, frozen=True):
    id: Annotated[str, Meta(pattern="^[0-9a-f]{10}$")]
    scenario: str
    with_skill: bool
    with_lessons: bool
    number: Annotated[int, Meta(ge=1)]

    @property
    def slot(self) -> tuple[str, bool, bool, int]:  # Unique within a results table, and its sort key.
        return self.scenario, self.with_skill, self.with_lessons, self.number

    @property
    def name(self) -> str:
        return f"{self.scenario}, {CELLS[self.with_skill, self.with_lessons]}, run {self.number}"

    def folder(self, root: Path) -> Path:
        return root / "runs" / self.id


class TrialKey(Struct, kw_only=True):
    schema_version: int = 1
    runs: list[TrialRun]
    host: str | None = None
    model: str | None = None  # As it was asked for.
    answered_by: list[str] = msgspec.field(default_factory=list)  # The models that the host says it used.

    @property
    def agent(self) -> str | None:
        return self.host and f"{self.host} ({', '.join(self.answered_by) or self.model or 'its default model'})"


def plan_runs(trial_names: Sequence[str], repeats: int) -> list[TrialRun]:
    return [
        TrialRun(secrets.token_hex(5), name, with_skill=with_skill, with_lessons=with_lessons, number=number)
        for number in range(1, repeats + 1)
        for name in trial_names
        for with_skill, with_lessons in CELLS
    ]


def save_key(root: Path, key: TrialKey) -> None:
    write_atomically(root / KEY_FILE, json.dumps(msgspec.to_builtins(key), indent=2) + "\n")


def load_key(root: Path) -> TrialKey:
    file, fix = root / KEY_FILE, "name a folder that `trials run` or `trials prepare` made"
    if not file.is_file():
        raise Failure(f"{root} has no {KEY_FILE}.", fix)
    document = read_json(file.read_bytes(), str(file), fix)
    if errors := schema_errors(document, "trials-key", "the file"):
        raise Failure(f"{file}: {errors[0]}.", fix)
    key = msgspec.convert(document, TrialKey, strict=False)
    if repeated := [run_id for run_id, times in Counter(run.id for run in key.runs).items() if times > 1]:
        raise Failure(f"{file} lists the run {repeated[0]} more than once.", "leave one entry for each run")
    return key


def require_empty(root: Path) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise Failure(f"{root} is not an empty folder, so nothing was written.", "name a new or empty folder")
