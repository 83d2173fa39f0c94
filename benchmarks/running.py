"""Running the real command line, through the launcher."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clones import ENVIRONMENT

SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"
REVIEW_LOOP = [sys.executable, str(SCRIPTS / "review-loop")]
CHECK = [*REVIEW_LOOP, "lessons", "check", "--ref", "HEAD", "--policy-ref", "HEAD", "--format", "json"]


class Answer(NamedTuple):
    """What `lessons check` reports for a lesson that has one pin."""

    active: bool
    state: str
    path: str
    start: int
    end: int


def timed(command: Sequence[str], folder: Path, allowed: Sequence[int] = (0,)) -> tuple[float, str]:
    """Run a command, and return its seconds and its output. An exit code that is not `allowed` ends the benchmark."""
    started = time.perf_counter()
    result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True)
    seconds = time.perf_counter() - started
    if result.returncode not in allowed or b"Traceback (most" in result.stderr:
        raise SystemExit(f"{' '.join(command)} exited {result.returncode}:\n{result.stderr.decode(errors='replace')}")
    return seconds, result.stdout.decode(errors="replace")


def check_lessons(folder: Path, count: int) -> tuple[float, list[Answer]]:
    seconds, output = timed(CHECK, folder, allowed=(0, 1))
    lessons = json.loads(output)["lessons"]
    if [lesson["id"] for lesson in lessons] != [f"L-{number:03}" for number in range(1, count + 1)]:
        raise SystemExit(f"{count} lessons were written, and lessons check gave back {len(lessons)} or reordered them")
    return seconds, [
        Answer(lesson["state"] == "active", *(lesson["evidence"][0][key] for key in Answer._fields[1:]))
        for lesson in lessons
    ]


def installed_packages() -> str:
    """Set the launcher up, which also compiles bytecode, and return the folder of its dependencies."""
    return timed([*REVIEW_LOOP, "--set-up"], SCRIPTS)[1].strip().removeprefix("review-loop is set up in ")
