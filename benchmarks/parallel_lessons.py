"""How often two lessons that are added in parallel merge with no conflict and no shared id.

    python benchmarks/parallel_lessons.py [--rounds 100]

Two clones each run `lessons add` on a branch, and plain `git merge` joins them. A clean merge must hold every lesson,
each exactly as it was written. The command line runs in this process, since its start takes longer than the work.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from clones import ENVIRONMENT, Clone, scratch_clone
from running import SCRIPTS, installed_packages
from tables import print_table, share

_FILE = "REVIEW-LESSONS.md"
_MODULES = 40


class Setting(NamedTuple):
    lessons: int
    are_alike: bool  # The same scope, lines, teacher and day, and nearly the same words.
    has_fetched: bool = False  # The second clone has seen the first one's branch.


_SETTINGS = (
    Setting(20, are_alike=False),
    Setting(20, are_alike=True),
    *(Setting(lessons, are_alike=True) for lessons in (5, 3, 1)),
    *(Setting(lessons, are_alike=True, has_fetched=True) for lessons in (20, 1)),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    sys.path[:0] = [str(SCRIPTS), installed_packages()]
    os.environ.update(ENVIRONMENT)
    rows = []
    for setting in _SETTINGS:
        lessons, seen = "alike" if setting.are_alike else "different", "yes" if setting.has_fetched else "no"
        rows.append((setting.lessons, lessons, seen, share(_count_clean_merges(setting, rounds), rounds)))
    print_table(("Lessons in the file", "The two", "Branch fetched", "No conflict and no shared id"), *rows)


def _count_clean_merges(setting: Setting, rounds: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        _start_project(Path(folder), setting.lessons)
        with scratch_clone(Path(folder)) as first, scratch_clone(Path(folder)) as second:
            return sum(_merges_cleanly(first, second, setting, number) for number in range(rounds))


def _start_project(folder: Path, lessons: int) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    with contextlib.closing(Clone(folder)) as origin:
        origin.commit(
            {f"part{n}.py": f"def fee_{n}(total):\n    return round(total * {n}, 2)\n" for n in range(_MODULES)}
        )
        for number in range(lessons):
            _add(origin, f"Old rule {number}", number, f"@person{number % 4}")


def _merges_cleanly(first: Clone, second: Clone, setting: Setting, number: int) -> bool:
    for clone in (first, second):
        clone.git("checkout", "--quiet", "--force", "-B", "teaching", "origin/main")
    second.git("update-ref", "-d", "refs/remotes/first/teaching")
    fetch = "fetch", "--quiet", str(first.path), "teaching:refs/remotes/first/teaching"
    ours = _add(first, f"Rule {number} of the first team", number, "@dana")
    if setting.has_fetched:
        second.git(*fetch)
    module, teacher = (number, "@dana") if setting.are_alike else (number * 7 + 3, "@kim")
    theirs = _add(second, f"Rule {number} of the second team", module, teacher)
    second.git(*fetch)
    try:
        second.git("merge", "--quiet", "--no-edit", "first/teaching")
    except SystemExit:
        return False
    if (merged := _paragraphs(second)) != sorted({*ours, *theirs}):
        raise SystemExit(f"a clean merge lost or mixed up lessons:\n{merged}")
    ids = [each.split()[1] for each in merged if each.startswith("## ")]
    return len(ids) == len(set(ids))


def _add(clone: Clone, title: str, module: int, teacher: str) -> list[str]:
    from click.testing import CliRunner

    from review_loop.cli import cli

    lesson = ["--title", title, "--kind", "decision", "--why", "the bank does.", "--taught-by", teacher]
    with contextlib.chdir(clone.path):
        done = CliRunner().invoke(cli, ["lessons", "add", *lesson, "--evidence", f"part{module % _MODULES}.py:1-2"])
    if done.exit_code:
        raise SystemExit(done.output or repr(done.exception))
    clone.git("add", _FILE)
    clone.commit({})
    return _paragraphs(clone)


def _paragraphs(clone: Clone) -> list[str]:
    return sorted((clone.path / _FILE).read_text().strip().split("\n\n"))


if __name__ == "__main__":
    main()
