"""Exercises with a known answer, made from the repository itself and with no model.

Each is a real change. Most have one bug put into them: a past fix turned back, or a plant on a lesson's evidence.
Nothing is written to git, so there is no branch or object to give the answer away.
"""

import random
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, islice
from typing import NamedTuple

from review_loop.apprentice import store
from review_loop.apprentice.past_commits import SmallCommit, SmallCommits
from review_loop.apprentice.progress import lessons_due
from review_loop.apprentice.session import ApprenticeSession, SessionItem
from review_loop.apprentice.start import junior, new_session
from review_loop.core.change.change import Change, FileChange
from review_loop.core.change.diff import find_hunks
from review_loop.core.change.frozen import FrozenChange, freeze, thaw
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.quotes import file_lines
from review_loop.core.languages.syntax.mutation import MutationKind
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import GRAMMARS, language_of
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import check_lesson
from review_loop.core.lessons.lesson import Kind, Lesson, State
from review_loop.core.policy.policy import Policy
from review_loop.core.text import split_lines
from review_loop.spec.mutants.operators.find import find_mutations

_CLEAN = 0.2  # The share of drills with no bug put in.
_MOST_HOSTS = 12  # Tried for one bug.
_CONTEXT = 2  # Lines on each side of a fix that must still stand.
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*.*\*/\s*$)")
_LOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release.?notes)(?:\.(?:md|rst|txt))?$")
_QUIETEST_FIRST = (
    MutationKind.BOUNDARY,
    MutationKind.OPERATOR,
    MutationKind.CONSTANT,
    MutationKind.ARGUMENT,
    MutationKind.GUARD,
    MutationKind.CALL,
    MutationKind.NEGATION,
)


class Drill(NamedTuple):
    host: SmallCommit
    frozen: FrozenChange
    made_from: str
    answer: SessionItem | None = None


def start_drill(policy: Policy, chance: random.Random, tour: bool | None, today: date) -> ApprenticeSession:
    repository = policy.tree.repository
    with open_ledger(repository) as ledger:
        earlier = store.sessions_of(ledger, junior(repository))
    done = {each.drill.partition(",")[0] for each in earlier}
    exercise = make_exercise(SmallCommits(policy.tree), policy, chance, done, lessons_due(earlier, today), today)
    change = thaw(repository, exercise.frozen)
    with open_ledger(repository, write=True) as ledger:
        session = new_session(ledger, change, policy, exercise.host.purpose, tour, today)
        session = replace(
            session, head=None, drill=exercise.made_from, items=(exercise.answer,) if exercise.answer else ()
        )
        return store.add_session(ledger, session, exercise.frozen)


def make_exercise(
    history: SmallCommits,
    policy: Policy,
    chance: random.Random,
    done: Collection[str],
    due: Collection[str],
    today: date,
) -> Drill:
    """`done` holds what earlier ones were made from, up to the first comma. Those come last."""
    bugs = [_turned_back(history, chance), _planted(history, policy, chance, due, today)]
    bugs = bugs[::-1] if due or chance.random() < 0.5 else bugs
    clean = _clean(history, chance)
    repeat = None
    for group in (clean, chain(*bugs)) if chance.random() < _CLEAN else (chain(*bugs), clean):
        for exercise in group:
            is_due = exercise.answer and set(exercise.answer.finding.lessons) & set(due)
            if is_due or exercise.made_from.partition(",")[0] not in done:
                return exercise
            repeat = repeat or exercise
    if repeat is None:
        raise Failure(
            f"no drill can be made from {policy.ref.name}: it has no small commit that changes code.",
            "run git fetch --unshallow" if policy.tree.repository.is_shallow else "use `review-loop apprentice start`",
        )
    return repeat


def _clean(history: SmallCommits, chance: random.Random) -> Iterator[Drill]:
    for host in filter(history.can_host, chance.sample(history.commits, len(history.commits))):
        if history.has_lasted(host):
            yield Drill(host, _frozen(history.change(host)), f"Commit {host.commit[:10]}, as it was merged.")


def _turned_back(history: SmallCommits, chance: random.Random) -> Iterator[Drill]:
    fixes = list(history.fixes())
    for fix in chance.sample(fixes, len(fixes)):
        if not (mend := history.mend_of(fix)):
            continue
        hosts = filter(history.can_host, history.after(fix, mend.path)[:_MOST_HOSTS])
        undone = [(each, host) for host in hosts if (each := _undo(mend, history.change(host)))]
        # The nearer that the real change comes to the bug, the less the bug stands out as off its topic.
        for (_, before, after), host in sorted(undone, key=lambda pair: pair[0].distance)[:1]:
            made_from = f'The fix {fix.commit[:10]}, "{fix.subject}", turned back inside {host.commit[:10]}.'
            bug = f"It brings back a fixed bug: {fix.subject}", f"The fix said: {fix.purpose}"
            yield from filter(None, [_exercise(host, history.change(host), mend.path, after, made_from, bug, before)])


class _UndoneFix(NamedTuple):
    distance: int  # In lines, to the nearest edit of the real change.
    before: list[str]  # The old file, less the fix's comments: as removed lines they would spell the answer out.
    after: list[str]


def _undo(mend: FileChange, host: Change) -> _UndoneFix | None:
    """If the fixed lines stand once in the host's file, untouched."""
    first, last = mend.hunks[0], mend.hunks[-1]
    start = max(0, first.new.start - 1 - _CONTEXT)
    fixed = list(mend.new_lines[start : last.new.stop - 1 + _CONTEXT])
    broken = mend.old_lines[start : last.old.stop - 1 + _CONTEXT]
    before, after = (file_lines(side, mend.path) or [] for side in (host.base, host.head))
    was, now = _places(fixed, before), _places(fixed, after)
    if len(was) != 1 or len(now) != 1:
        return None
    bare = [line for line in fixed if line in broken or not _COMMENT.match(line)]
    edits = [hunk.new.start for file in host.files if file.path == mend.path for hunk in file.hunks]
    return _UndoneFix(
        min((abs(line - now[0]) for line in edits), default=len(after)),
        [*before[: was[0]], *bare, *before[was[0] + len(fixed) :]],
        [*after[: now[0]], *broken, *after[now[0] + len(fixed) :]],
    )


def _places(wanted: list[str], lines: list[str]) -> list[int]:
    return [at for at in range(len(lines)) if lines[at : at + len(wanted)] == wanted]


def _planted(
    history: SmallCommits, policy: Policy, chance: random.Random, due: Collection[str], today: date
) -> Iterator[Drill]:
    tracker, kinds = EvidenceTracker(policy.tree, policy.ref.commit), (Kind.DECISION, Kind.INCIDENT, Kind.DOMAIN)
    lessons = [lesson for lesson in policy.book.lessons if lesson.kind in kinds and lesson.pins]
    for lesson in sorted(chance.sample(lessons, len(lessons)), key=lambda each: each.id not in due):
        checked = check_lesson(lesson, tracker, today)
        if checked.state is State.ACTIVE:
            recent = history.commits[:200]
            hosts = sorted(chance.sample(recent, len(recent)), key=lambda x: checked.evidence[0].path not in x.paths)
            tried = (
                _plant(lesson, host, history.change(host), policy, chance) for host in filter(history.can_host, hosts)
            )
            yield from islice(filter(None, islice(tried, _MOST_HOSTS)), 1)


def _plant(lesson: Lesson, host: SmallCommit, change: Change, policy: Policy, chance: random.Random) -> Drill | None:
    before, after = (
        EvidenceTracker(side, policy.ref.commit).check(lesson.id, lesson.pins[0]) for side in (change.base, change.head)
    )
    language = language_of(after.path)
    if not (before.state.is_fresh and after.state.is_fresh and language and language in GRAMMARS):
        return None
    text = _text(file_lines(change.head, after.path) or [])
    try:
        sites = find_mutations(Tree(text, language), range(after.start, after.end + 1))
    except TooComplex:
        return None
    # `XX` in a string, or `if False`, would be seen at a glance for what it is.
    quiet = [
        x
        for x in sites
        if x.kind in _QUIETEST_FIRST and "XX" not in x.text and x.text.lower() not in ("false", "true", "pass")
    ]
    if not quiet:
        return None
    site = min(chance.sample(quiet, min(3, len(quiet))), key=lambda each: _QUIETEST_FIRST.index(each.kind))
    lines = split_lines(text[: site.begin] + site.text + text[site.stop :])
    made_from = f"A bug planted on the lines of {lesson.id}, inside {host.commit[:10]}."
    bug = f"It breaks the code behind {lesson.id}: {lesson.title}", f"Why it matters: {lesson.why}"
    return _exercise(
        host, change, after.path, lines, made_from, bug, file_lines(change.base, after.path) or [], lesson.id
    )


def _exercise(
    host: SmallCommit,
    change: Change,
    path: str,
    lines: Sequence[str],
    made_from: str,
    bug: tuple[str, str],
    before: Sequence[str],
    lesson: str | None = None,
) -> Drill | None:
    """`lines` and `before` are the file at `path` as the drill shows it. `bug` is the answer's title and body."""
    sound, language = file_lines(change.head, path) or [], language_of(path)
    hunks = find_hunks(sound, lines)
    try:
        if (
            not hunks
            or not language
            or len(Tree(_text(lines), language).faults) > len(Tree(_text(sound), language).faults)
        ):
            return None
    except TooComplex:
        return None
    # The diff that is shown may line the files up in another way. Where lines only went, the answer is around the gap.
    first, last = hunks[0].new.start, hunks[-1].new.stop
    shown = [x.new for x in find_hunks(before, lines) if first - 3 <= x.new.stop and x.new.start <= last + 3]
    if not shown:
        return None
    start = max(1, min(first, shown[0].start) - (not shown[0]))
    end = min(len(lines), max(last - 1, shown[-1].stop - bool(shown[-1])))
    code = "\n".join(lines[start - 1 : end])
    real = "\n".join(sound[start - 1 : end + len(sound) - len(lines)])
    finding = Finding(path, start, end, Severity.BUG, 1.0, *bug, real or code, (lesson,) if lesson else ())
    frozen = _frozen(change)
    old = {path: _text(before)} if path in change.base.entries else {}
    return Drill(
        host,
        frozen._replace(files=frozen.files | {path: _text(lines)}, before=old),
        made_from,
        SessionItem(finding, code),
    )


def _frozen(change: Change) -> FrozenChange:
    """Without the changelog, whose lines around the edit would name the fix."""
    frozen = freeze(change)
    return frozen._replace(
        head=None, files={path: text for path, text in frozen.files.items() if not _LOG.search(path)}
    )


def _text(lines: Sequence[str]) -> str:
    return "\n".join([*lines, ""])
