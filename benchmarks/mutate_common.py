"""What the benchmarks of `mutate` share: choosing commits, and measuring a command with all that it starts."""

import argparse
import ast
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clones import ENVIRONMENT, Clone
from running import REVIEW_LOOP

_TESTS = re.compile(r"(^|/)(tests?|docs?|examples?|benchmarks?|scripts)/|_test\.go$|\.(test|spec)\.|^setup\.py$")


class Measured(NamedTuple):
    wall: float
    cpu: float
    late_wall: float  # After the line of output that marks the end of setting up.
    late_cpu: float
    code: int
    out: str


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=5, help="how many of the latest commits that qualify")
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the latest")
    parser.add_argument("--test", help="the test command, if it cannot be detected")
    parser.add_argument("--prepare", default="", help="a shell command to run after each checkout")
    return parser


def measure(command: Sequence[str], folder: Path, marker: str) -> Measured:
    """Time a command with perf, since the usual count of CPU time misses what ends inside a process namespace."""
    if not shutil.which("perf"):
        raise SystemExit("this benchmark needs perf (Debian's linux-perf)")
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.NamedTemporaryFile("r") as counts:
        counted = ["perf", "stat", "-x,", "-I50", "-e", "task-clock", "-o", counts.name, "--", "sh", "-c"]
        began, marked, lines = time.perf_counter(), None, []
        with subprocess.Popen(
            [*counted, '"$@"; printf "\\n$?\\n"', "sh", *command],
            cwd=folder,
            env=environment | {"PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            for line in process.stdout or ():
                lines.append(line)
                wall = time.perf_counter() - began
                marked = marked or (wall if marker in line else None)
        ticks = [(float(at), float(ms) / 1000) for at, ms in re.findall(r"(?m)^ *([\d.]+),([\d.]+),", counts.read())]
    late = sum(cpu for at, cpu in ticks if at > (marked or wall))
    return Measured(
        wall, sum(cpu for _, cpu in ticks), wall - (marked or wall), late, int(lines[-1]), "".join(lines[:-1])
    )


def mutate(clone: Clone, test: str | None, *more: str) -> tuple[Measured, dict[str, Any]]:
    """Run `mutate` on the commit that is checked out."""
    options = ["--base", "HEAD~1", "--policy-ref", "HEAD~1", "--budget", "3600", "--format", "json", *more]
    run = measure([*REVIEW_LOOP, "mutate", *options, *(["--test", test] if test else [])], clone.path, "The tests pass")
    if run.code not in (0, 1):
        raise SystemExit(f"mutate exited {run.code}:\n{run.out}")
    return run, json.loads(run.out[run.out.index('{\n  "schema_version"') :])


def check_out(clone: Clone, commit: str, prepare: str) -> None:
    clone.check_out(commit)
    clone.git("clean", "-qdfx")
    subprocess.run(prepare, shell=True, cwd=clone.path, env=os.environ, check=True)


def added_lines(clone: Clone, commit: str, suffixes: tuple[str, ...]) -> dict[str, set[int]]:
    """Return the lines that a commit adds to files that are not tests."""
    added: dict[str, set[int]] = {}
    path = ""
    for line in clone.git("diff", "-U0", f"{commit}~1", commit).splitlines():
        if line.startswith("+++ "):
            path = line[6:]
        elif (hunk := re.match(r"@@ \S+ \+(\d+)(?:,(\d+))?", line)) and path.endswith(suffixes):
            added.setdefault(path, set()).update(range(int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1)))
    return {path: lines for path, lines in added.items() if lines and not _TESTS.search(path)}


def python_commits(clone: Clone) -> Iterator[tuple[str, dict[str, set[int]]]]:
    """Yield, latest first, the commits that add 3 to 60 lines of statements in functions. Neither tool is asked."""
    for commit in clone.git("rev-list", "--no-merges", "--min-parents=1", "HEAD").split():
        added = added_lines(clone, commit, (".py",))
        in_functions = (lines & _body_lines(clone.git("show", f"{commit}:{path}")) for path, lines in added.items())
        if 3 <= sum(map(len, in_functions)) <= 60:
            yield commit, added


def _body_lines(source: str) -> set[int]:
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    statements = [each for node in functions for each in node.body[ast.get_docstring(node) is not None :]]
    return {node.lineno for each in statements for node in ast.walk(each) if isinstance(node, ast.stmt | ast.expr)}
