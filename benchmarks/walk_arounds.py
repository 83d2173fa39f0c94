"""Is a decision that is walked around caught, and how often is an ordinary commit taken for a walk-around?

Decisions are pinned to single statements in functions of production code. First the later commits are replayed. Then
each decision is reversed, and edited harmlessly, in every way of `reversals.py` that fits it. This calls review-loop's
code, since thousands of runs of the command take an hour.
"""

import argparse
import random
import re
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from clones import Clone, scratch_clone
from pins import Pin, lines_of, main_suffix
from reversals import HARMLESS, REVERSALS, Statement
from running import SCRIPTS, installed_packages
from tables import print_table, share

if TYPE_CHECKING:
    from review_loop.core.change.change import Change
    from review_loop.router.applicable_lessons import ApplicableLesson

_WHOLE_STATEMENT = (
    r"\s+(?:return \S|(?:const |let |var |final )?(?:[\w<>]+ )?[\w.@]+ :?= |(?:await )?\w[\w.]*\().*[^,({\[:\\+&|]"
)


def sample_statements(commit: str, texts: dict[str, str], count: int, chance: random.Random) -> list[Statement]:
    from review_loop.core.languages.functions import FunctionIndex

    found = []
    for path, text in texts.items():
        lines = lines_of(text)
        for function in FunctionIndex.of(path, lines).spans:
            for number in function.lines[1:]:
                line, above = lines[number - 1], lines[number - 2].rstrip()
                is_whole = line.count("(") == line.count(")") and not above.endswith(tuple(",([=&|+?\\>"))
                if is_whole and re.fullmatch(_WHOLE_STATEMENT, line) and len(line.strip()) >= 25:
                    found.append(Statement(texts, Pin(commit, path, number, number), function.name, function.lines))
    return chance.sample(found, min(count, len(found)))


class Decisions:
    def __init__(self, clone: Clone, pins: list[Pin]) -> None:
        from review_loop.core.git.refs import Refs
        from review_loop.core.git.repository import Repository
        from review_loop.core.lessons.interpret import load_lessons
        from review_loop.core.lessons.parse import parse_lessons
        from review_loop.core.policy.branch import find_protected
        from review_loop.core.policy.policy import load_policy

        lessons = (
            f"## L-{number:03} Sampled\n- kind: decision\n- why: a sample.\n- evidence: {pin}\n- taught by: @ana\n"
            for number, pin in enumerate(pins, 1)
        )
        self.repository = Repository(clone.path)
        policy = load_policy(self.repository, find_protected(Refs(self.repository), pins[0].commit))
        lessons_file = load_lessons(policy.tree, {"REVIEW-LESSONS.md": parse_lessons("\n".join(lessons))})
        self._policy = replace(policy, lessons_file=lessons_file)

    def applying_to(self, change: "Change", only: int | None = None) -> list["ApplicableLesson"]:
        from review_loop.router.applicable_lessons import find_applicable_lessons

        file = self._policy.lessons_file
        file = file if only is None else replace(file, lessons=file.lessons[only : only + 1])
        ref = self._policy.ref._replace(commit=change.base.commit)
        policy = replace(self._policy, ref=ref, tree=change.base, lessons_file=file)
        return [each for each in find_applicable_lessons(change, policy, date.today()) if each.checked.still_applies]


def outcome_of(lesson: "ApplicableLesson") -> str:
    if any(re.match("(?:edits|deletes the file that has) its lines", each.because) for each in lesson.touched):
        return "edits the lines"
    return "walks around them" if lesson.touched else "nearby" if lesson.nearby else "elsewhere in the file"


def replay(clone: Clone, decisions: Decisions, history: list[str], shows_each: bool) -> None:
    from review_loop.core.change.build import change_between

    pairs, commits = Counter[str](), Counter[str]()
    order = ["edits the lines", "walks around them", "nearby", "elsewhere in the file"]
    for parent, commit in pairwise(history):
        lessons = decisions.applying_to(change_between(decisions.repository, parent, commit))
        pairs.update(map(outcome_of, lessons))
        commits.update(sorted(map(outcome_of, lessons), key=order.index)[:1])
        for lesson in (each for each in lessons if shows_each and outcome_of(each) == "walks around them"):
            evidence, (place, because) = lesson.checked.evidence[0], lesson.touched[0]
            print(f"{commit[:10]} {evidence.path}:{evidence.start} {evidence.now[0].strip()}")
            print(f"    {place.path}:{place.start} {because}")
    rows = ([outcome, pairs[outcome], share(commits[outcome], len(history) - 1)] for outcome in order)
    print_table(["A later commit", "Decisions", "Commits where that is the most it does"], *rows)


def reverse(decisions: Decisions, statements: list[Statement], most: int, shows_each: bool) -> None:
    from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
    from review_loop.core.change.diff import find_hunks
    from review_loop.core.git.snapshot import Commit

    base, rows = Commit(decisions.repository, statements[0].pin.commit), []
    for name, edit in {**REVERSALS, **HARMLESS}.items():
        tried = touched = nearby = 0
        for index, statement in enumerate(statements):
            if tried == most or not (texts := edit(statement)):
                continue
            sides = {path: (tuple(lines_of(statement.texts[path])), tuple(lines_of(texts[path]))) for path in texts}
            modified = FileStatus.MODIFIED, FileForm.TEXT, "100644", "100644"
            files = (FileChange(path, None, *modified, *each, find_hunks(*each)) for path, each in sides.items())
            lessons = decisions.applying_to(Change(tuple(files), base, base, "base", "edit"), index)
            is_touched = any(lesson.touched for lesson in lessons)
            tried, touched = tried + 1, touched + is_touched
            nearby += not is_touched and any(lesson.nearby for lesson in lessons)
            if shows_each and is_touched != (name in REVERSALS):
                print(f"{name}: {statement.pin} {statement.line.strip()} {[each.places for each in lessons]}")
        rows.append([name, "high" if name in REVERSALS else "not high", share(touched, tried), nearby])
    print_table(["Edit", "Should be", "High", "Medium"], *rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--suffix", help="of the files to pin; by default, that of most source files")
    parser.add_argument("--decisions", type=int, default=200)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--edits", type=int, default=40, help="the most edits of each kind")
    parser.add_argument(
        "--details", action="store_true", help="print each walk-around in history, and each wrong result"
    )
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    sys.path[1:1] = [str(SCRIPTS), installed_packages()]
    from review_loop.core.languages.roles import is_migration, is_product_code

    with scratch_clone(options.clone, files=False) as clone:
        history = clone.mainline()[-options.commits - 1 :]
        suffix = options.suffix or main_suffix(clone, history[0])
        blobs = clone.files(history[0], suffix) | clone.files(history[0], f"{suffix}x")  # Such as `.tsx`.
        texts = {path: clone.text(blobs[path]) for path in blobs if is_product_code(path) and not is_migration(path)}
        statements = sample_statements(history[0], texts, options.decisions, random.Random(options.seed))
        print(f"{options.clone.resolve().name} at {history[-1][:12]}, {len(statements)} decisions, seed {options.seed}")
        decisions = Decisions(clone, [statement.pin for statement in statements])
        replay(clone, decisions, history, options.details)
        reverse(decisions, statements, options.edits, options.details)


if __name__ == "__main__":
    main()
