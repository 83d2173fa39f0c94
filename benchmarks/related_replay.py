"""How often does the text of `route` show a related lesson, and which?

Each of the last commits is routed as if the given lessons had been on its parent. Pin them before the first of those
commits. Each lesson that would be shown is written out with its reason and the code, for a blind judge.
"""

# ruff: noqa: E402
import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

from clones import scratch_clone
from running import SCRIPTS, installed_packages
from tables import print_table

sys.path[:0] = [str(SCRIPTS), installed_packages()]

from review_loop.core.change.build import change_between
from review_loop.core.change.change import Change
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.lessons.interpret import load_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.router.applicable_lessons import find_applicable_lessons
from review_loop.router.related_lessons import RelatedLesson, rank_lessons

_CONTEXT = 20


def shown_lessons(repository: Repository, parent: str, commit: str, text: str) -> Iterator[dict[str, object]]:
    policy = load_policy(repository, find_protected(Refs(repository), parent))
    policy = replace(policy, lessons_file=load_lessons(policy.tree, {LESSONS_FILE: parse_lessons(text, LESSONS_FILE)}))
    change, today = change_between(repository, parent, commit), date.today()
    for related in rank_lessons(change, policy, find_applicable_lessons(change, policy, today), today).related:
        if related.is_strong:
            lesson, place = related.checked.lesson, related.at.place
            yield {
                "commit": commit[:10],
                "lesson": f"{lesson.id} {lesson.title}",
                "why": lesson.why,
                "evidence": [line for each in related.checked.evidence for line in each.now],
                "reason": f"{place.path}:{place.start} {related.at.because}",
                "hunk": hunk_around(change, related),
            }


def hunk_around(change: Change, related: RelatedLesson) -> list[str]:
    place = related.at.place
    file = next(file for file in change.files if file.path == place.path)
    added, lines = {number for number, _ in file.added()}, []
    for number in range(max(1, place.start - _CONTEXT), place.start + _CONTEXT):
        lines += [f"-{file.old_lines[at - 1]}" for hunk in file.hunks if hunk.new.start == number for at in hunk.old]
        lines += [f"{'+' if number in added else ' '}{line}" for line in file.new_lines[number - 1 : number]]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("lessons", type=Path, help="a lessons file")
    parser.add_argument("shown", type=Path, help="where to write what was shown, as JSON")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--tip", default="HEAD", help="the last commit to route")
    options = parser.parse_args()
    with scratch_clone(options.clone, files=False) as clone:
        history, repository = clone.mainline(options.tip)[-options.commits - 1 :], Repository(clone.path)
        text = options.lessons.read_text(encoding="utf-8")
        by_commit = [list(shown_lessons(repository, *pair, text)) for pair in pairwise(history)]
    shown = [each for lessons in by_commit for each in lessons]
    options.shown.write_text(json.dumps(shown, indent=2), encoding="utf-8")
    figures = len(by_commit), sum(map(bool, by_commit)), len(shown), f"{len(shown) / len(by_commit):.2f}"
    print_table(["Commits", "That show any", "Lessons shown", "For each commit"], figures)


if __name__ == "__main__":
    main()
