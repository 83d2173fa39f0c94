"""How `route` spreads a repository's recent commits over the levels, with no config and no lessons.

Usage: python benchmarks/levels.py CLONE [--commits N] [--save FILE]
"""

import argparse
import contextlib
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from clones import Clone, scratch_clone
from running import SCRIPTS, installed_packages
from tables import print_table, share

MOST_HIGH = 0.15
LEAST_LOW = 0.40

Route = dict[str, Any]


def route(clone: Clone, commit: str) -> Route | None:
    """The commit against its first parent. None if the command fails. A process for each would take far longer."""
    from click.testing import CliRunner

    from review_loop.cli import cli

    arguments = ["route", "--base", f"{commit}^", "--policy-ref", f"{commit}^", "--head", commit]
    with contextlib.chdir(clone.path):
        done = CliRunner().invoke(cli, [*arguments, "--format", "json", "--full"])
    if done.exit_code:
        print(f"{commit} exited {done.exit_code}: {done.stderr}", file=sys.stderr)
        return None
    document: Route = json.loads(done.stdout)
    return document


def is_high_by_r3(routed: Route) -> bool:
    return any(reason["rule"] == "R3" and reason["level"] == "high" for reason in routed["reasons"])


def report(routes: list[Route], failures: int) -> bool:
    """Whether the targets are met."""
    judged = [routed for routed in routes if not is_high_by_r3(routed)]
    levels = Counter(routed["level"] for routed in judged)
    print_table(
        ("Commits", "Failed", "High by R3", "Low", "Medium", "High"),
        (
            len(routes) + failures,
            failures,
            len(routes) - len(judged),
            *(share(levels[level], len(judged)) for level in ("low", "medium", "high")),
        ),
    )
    causes = Counter(
        cause
        for routed in judged
        for cause in {(reason["level"], reason["rule"]) for reason in routed["reasons"] if reason["level"] != "low"}
    )
    print_table(("Level", "Reason", "Commits"), *((*cause, number) for cause, number in causes.most_common()))
    is_spread = levels["high"] <= MOST_HIGH * len(judged) and levels["low"] >= LEAST_LOW * len(judged)
    return bool(judged) and not failures and is_spread


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--save", type=Path, help="write every route to this file, by commit, to read them")
    options = parser.parse_args()
    sys.path[:0] = [str(SCRIPTS), installed_packages()]
    with scratch_clone(options.clone) as clone:
        commits = clone.mainline()[1:][-options.commits :]
        if not commits:
            raise SystemExit(f"{options.clone} has no commit with a parent")
        print(f"{options.clone.name}: {commits[0][:10]} to {commits[-1][:10]}, along first parents")
        routes = {commit: routed for commit in commits if (routed := route(clone, commit))}
    if options.save:
        options.save.write_text(json.dumps(routes), encoding="utf-8")
    is_met = report(list(routes.values()), len(commits) - len(routes))
    target = f"no failure, at most {MOST_HIGH:.0%} high and at least {LEAST_LOW:.0%} low"
    print(f"Target, {target}: {'met' if is_met else 'missed'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
