"""Drills: exercises with a known answer, made from the repository's history with no model.

Each is a real commit, called the host here. Most have one bug put into them: a past fix undone, or a mutation of a
lesson's evidence. Nothing is written to git, so there is no branch or object to give the answer away.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.apprentice.past_commits import SmallCommit, SmallCommits
from review_loop.apprentice.progress import measure_progress
from review_loop.apprentice.session import ApprenticeSession, SessionItem
from review_loop.apprentice.start import current_junior, new_session
from review_loop.apprentice.store import add_session, sessions_of
from review_loop.core.change.change import Change, FileChange
from review_loop.core.change.diff import find_hunks
from review_loop.core.change.frozen import freeze, thaw
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Severity
from review_loop.core.findings.quotes import file_lines
from review_loop.core.languages.syntax.mutation import MutationKind
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import check_lesson
from review_loop.core.lessons.lesson import Kind, Lesson, State
from review_loop.core.policy.policy import Policy
from review_loop.core.text import split_lines
from review_loop.spec.mutants.operators.find import find_mutations

_BUG_FREE_SHARE = 0.2
_MAX_HOSTS_PER_BUG = 12
_CONTEXT_LINES = 2  # This many lines on each side of a fix must be unchanged in the host commit.
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*.*\*/\s*$)")
_CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release.?notes)(?:\.(?:md|rst|txt))?$")
_SUBTLEST_FIRST = [*map(MutationKind, ("boundary", "operator", "constant", "argument", "guard", "call", "negation"))]


class _BuggyFile(NamedTuple):
    path: str
    before: Sequence[str]
    after: Sequence[str]


class _Placement(NamedTuple):
    distance: int  # In lines, from the bug to the host's own edits.
    file: _BuggyFile
    host: SmallCommit


class Drill(NamedTuple):
    host: SmallCommit
    made_from: str  # Sessions store it, and its text up to the first comma identifies the drill.
    file: _BuggyFile | None = None
    answer: SessionItem | None = None


def start_drill(policy: Policy, random: Random, tour: bool | None) -> ApprenticeSession:
    repository, history = policy.tree.repository, SmallCommits(policy.tree)
    with open_ledger(repository) as ledger:
        earlier = sessions_of(ledger, current_junior(repository))
    drill = _choose_drill(history, policy, random, earlier)
    host = history.change(drill.host)
    policy.require_whole(host.all_names)
    frozen = freeze(host)
    # The changelog is left out, since its lines around the edit would name the fix.
    files, before = {path: text for path, text in frozen.files.items() if not _CHANGELOG.search(path)}, {}
    if file := drill.file:
        files[file.path] = _join(file.after)
        before = {file.path: _join(file.before)} if file.path in host.base.entries else {}
    frozen = replace(frozen, head=None, files=files, before=before)
    change, items = thaw(repository, frozen), (drill.answer,) if drill.answer else ()
    with open_ledger(repository, write=True) as ledger:
        session = new_session(ledger, change, policy, drill.host.purpose, tour, drill.made_from)
        return add_session(ledger, replace(session, head=None, items=items), frozen)


def _choose_drill(history: SmallCommits, policy: Policy, random: Random, earlier: Sequence[ApprenticeSession]) -> Drill:
    done = {session.drill.partition(",")[0] for session in earlier}
    due = {lesson.id for lesson in measure_progress(earlier, [], None, "").lessons if lesson.is_due}
    undone, mutated = _undone_fix_drills(history, random), _mutation_drills(history, policy, random, due)
    buggy = chain(mutated, undone) if due or random.random() < 0.5 else chain(undone, mutated)
    clean, repeat = _clean_drills(history, random), None
    for drill in chain(clean, buggy) if random.random() < _BUG_FREE_SHARE else chain(buggy, clean):
        is_due = drill.answer and due.intersection(drill.answer.finding.lessons)
        if is_due or drill.made_from.partition(",")[0] not in done:
            return drill
        repeat = repeat or drill
    if repeat is None:
        fix = "run git fetch --unshallow" if policy.tree.repository.is_shallow else "use `review-loop apprentice start`"
        raise Failure(f"no drill can be made from {policy.ref.name}: it has no small commit that changes code.", fix)
    return repeat


def _clean_drills(history: SmallCommits, random: Random) -> Iterator[Drill]:
    for host in random.sample(history.commits, len(history.commits)):
        if history.suits_a_drill(host) and history.lines_survived(host):
            yield Drill(host, f"Commit {host.commit[:10]}, as it was merged.")


def _undone_fix_drills(history: SmallCommits, random: Random) -> Iterator[Drill]:
    fixes = list(history.fixes())
    for fix in random.sample(fixes, len(fixes)):
        if not (fixed := history.fixed_file(fix)):
            continue
        hosts = filter(history.suits_a_drill, history.later_commits(fix, fixed.path)[:_MAX_HOSTS_PER_BUG])
        candidates = [_Placement(*undone, host) for host in hosts if (undone := _undo_fix(fixed, history.change(host)))]
        if not candidates:
            continue
        # Choose the host whose own edits are nearest the bug, so that the bug does not stand out as unrelated.
        nearest = min(candidates, key=lambda candidate: candidate.distance)
        file, host = nearest.file, nearest.host
        title, body = f"It brings back a fixed bug: {fix.subject}", f"The fix said: {fix.purpose}"
        if answer := _answer(history.change(host), file, title, body):
            made_from = f'The fix {fix.commit[:10]}, "{fix.subject}", turned back inside {host.commit[:10]}.'
            yield Drill(host, made_from, file, answer)


def _undo_fix(fix: FileChange, host: Change) -> tuple[int, _BuggyFile] | None:
    """Return the bug's distance from the host's own edits, and the file. The host must leave the fixed lines alone."""
    start, last = max(0, fix.hunks[0].new.start - 1 - _CONTEXT_LINES), fix.hunks[-1]
    fixed = list(fix.new_lines[start : last.new.stop - 1 + _CONTEXT_LINES])
    broken = fix.old_lines[start : last.old.stop - 1 + _CONTEXT_LINES]
    before, after = (file_lines(side, fix.path) or [] for side in (host.base, host.head))
    old, new = _unique_index(fixed, before), _unique_index(fixed, after)
    if old is None or new is None:
        return None
    # The fix's comments are dropped from the old side: shown as removed lines, they would spell the answer out.
    uncommented = [line for line in fixed if line in broken or not _COMMENT.match(line)]
    edits = [hunk.new.start for file in host.files if file.path == fix.path for hunk in file.hunks]
    return min((abs(line - new) for line in edits), default=len(after)), _BuggyFile(
        fix.path,
        before=[*before[:old], *uncommented, *before[old + len(fixed) :]],
        after=[*after[:new], *broken, *after[new + len(fixed) :]],
    )


def _unique_index(wanted: list[str], lines: list[str]) -> int | None:
    indexes = [index for index in range(len(lines)) if lines[index : index + len(wanted)] == wanted]
    return indexes[0] if len(indexes) == 1 else None


def _mutation_drills(history: SmallCommits, policy: Policy, random: Random, due: Collection[str]) -> Iterator[Drill]:
    tracker, kinds = EvidenceTracker(policy.tree, policy.ref.commit), (Kind.DECISION, Kind.INCIDENT, Kind.DOMAIN)
    lessons = [lesson for lesson in policy.lessons_file.lessons if lesson.kind in kinds and lesson.pins]
    for lesson in sorted(random.sample(lessons, len(lessons)), key=lambda lesson: lesson.id not in due):
        if (checked := check_lesson(lesson, tracker, date.today())).state is not State.ACTIVE:
            continue
        title, body = f"It breaks the code behind {lesson.id}: {lesson.title}", f"Why it matters: {lesson.why}"
        recent, path = history.commits[:200], checked.evidence[0].path
        hosts = sorted(random.sample(recent, len(recent)), key=lambda host: path not in host.paths)
        for host in islice(filter(history.suits_a_drill, hosts), _MAX_HOSTS_PER_BUG):
            file = _mutate_evidence(lesson, history.change(host), policy, random)
            if file and (answer := _answer(history.change(host), file, title, body, (lesson.id,))):
                made_from = f"A bug planted on the lines of {lesson.id}, inside {host.commit[:10]}."
                yield Drill(host, made_from, file, answer)
                break


def _mutate_evidence(lesson: Lesson, host: Change, policy: Policy, random: Random) -> _BuggyFile | None:
    trackers = (EvidenceTracker(side, policy.ref.commit) for side in (host.base, host.head))
    before, after = (tracker.check(lesson.id, lesson.pins[0], lesson.folder) for tracker in trackers)
    language = parsed_language_of(after.path)
    if not (before.state.is_fresh and after.state.is_fresh and language):
        return None
    text = _join(file_lines(host.head, after.path) or [])
    try:
        mutations = find_mutations(Tree(text, language), range(after.start, after.end + 1))
    except TooComplex:
        return None
    # Skip mutations that are obviously artificial, such as `XX` in a string or `if False`.
    natural = [mutation for mutation in mutations if not re.search(r"XX|\A(?i:false|true|pass)\Z", mutation.text)]
    if not (subtle := [mutation for mutation in natural if mutation.kind in _SUBTLEST_FIRST]):
        return None
    chosen = min(random.sample(subtle, min(3, len(subtle))), key=lambda mutation: _SUBTLEST_FIRST.index(mutation.kind))
    mutated = split_lines(text[: chosen.begin] + chosen.text + text[chosen.stop :])
    return _BuggyFile(after.path, before=file_lines(host.base, after.path) or [], after=mutated)


def _answer(host: Change, file: _BuggyFile, title: str, body: str, lessons: tuple[str, ...] = ()) -> SessionItem | None:
    """Describe the bug as a finding. Return None if it changes nothing, breaks the syntax, or is not in the diff."""
    real, language = file_lines(host.head, file.path) or [], parsed_language_of(file.path)
    if not (language and (hunks := find_hunks(real, file.after))):
        return None
    try:
        if len(Tree(_join(file.after), language).syntax_errors) > len(Tree(_join(real), language).syntax_errors):
            return None
    except TooComplex:
        return None
    # The drill's diff may align the lines differently. Where it only removes lines, the answer spans the gap.
    first, stop = hunks[0].new.start, hunks[-1].new.stop
    shown = [hunk.new for hunk in find_hunks(file.before, file.after)]
    if not (near := [lines for lines in shown if first - 3 <= lines.stop and lines.start <= stop + 3]):
        return None
    start = max(1, min(first, near[0].start) - (0 if near[0] else 1))
    end = min(len(file.after), max(stop - 1, near[-1].stop - (1 if near[-1] else 0)))
    code = "\n".join(file.after[start - 1 : end])
    quote = "\n".join(real[start - 1 : end + len(real) - len(file.after)]) or code
    return SessionItem(Finding(file.path, start, end, Severity.BUG, 1.0, title, body, quote, lessons), code)


def _join(lines: Sequence[str]) -> str:
    return "\n".join([*lines, ""])
