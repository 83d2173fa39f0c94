"""The score in words, with commits that a person can open.

A change against the history before it. It reads the index, and never builds or waits for one.
"""

from collections.abc import Iterator, Sequence
from posixpath import basename

from review_loop.core.change.change import Change
from review_loop.core.languages.roles import Role
from review_loop.core.text import count
from review_loop.router.history.commits import YEAR, CommitGap, CommitKind, IndexedCommit
from review_loop.router.history.query import IndexedHistory
from review_loop.router.risk.file_history import FileHistory, file_histories, recency
from review_loop.router.risk.functions import IndentedFunction
from review_loop.router.risk.result import FaultSite, HistoryCoverage, HistoryNote, Risk
from review_loop.router.risk.score import score_of
from review_loop.router.signals.signal import Place, printable_excerpt, quote_code

_MOST_FILES = 2  # So one of the three places is always chosen by the change alone.
_MOST_COMMITS = 3
_LONGEST_PATH = 45
_LATELY = 0.5  # As much as one fix a year ago.
_USUALLY = 0.7


def past_faults(files: Sequence[FileHistory], now: int) -> Iterator[tuple[HistoryNote, FaultSite]]:
    shipped = (each for each in files if each.role is not Role.TEST)
    troubled = [each for each in shipped if each.share * recency(_recent(each, now), now) >= _LATELY]
    for each in sorted(troubled, key=lambda each: -score_of([each], now))[:_MOST_FILES]:
        mended = {one.function: [x for x in one.commits if x.is_fault] for one in each.functions}
        worst = max(mended, key=lambda function: recency(mended[function], now), default=None)
        if worst and recency(mended[worst], now) >= _LATELY:
            yield _in_function(each, worst, mended[worst])
        else:
            yield _in_file(each, _recent(each, now))


def missing_partner(files: Sequence[FileHistory]) -> Iterator[HistoryNote]:
    usual = [(each.partner, each.file.path) for each in files if each.partner and each.partner.share >= _USUALLY]
    if usual:
        partner, path = max(usual, key=lambda pair: pair[0].share)
        text = (
            f"{_short(partner.path)} is not in this change, but was in {len(partner.together)} "
            f"of the last {partner.of} commits to {_short(path)}, such as {partner.together[0].oid[:10]}."
        )
        yield HistoryNote("missing-partner", text, _ids(partner.together), Place(partner.path, 1, 1))


def _in_function(
    each: FileHistory, function: IndentedFunction, faults: Sequence[IndexedCommit]
) -> tuple[HistoryNote, FaultSite]:
    file, name = each.file, quote_code(function.name, 44)
    inside = [x.new for x in file.hunks if x.old.start <= function.lines.stop and function.lines.start < x.old.stop]
    text = f"{name} in {_short(file.path)} holds lines from {_counted(faults)}: {_cited(faults)}"
    why = f"{name} holds lines from {_counted(faults)}, last {faults[0].oid[:10]}"
    place = _place(each, max(inside or [file.hunks[0].new], key=len))
    return HistoryNote("past-faults", text, _ids(faults), place), FaultSite(place, why)


def _recent(each: FileHistory, now: int) -> list[IndexedCommit]:
    return [commit for commit in each.faults if now - commit.time <= 2 * YEAR]


def _in_file(each: FileHistory, faults: Sequence[IndexedCommit]) -> tuple[HistoryNote, FaultSite]:
    file = each.file
    text = f"{_short(file.path)} had {_counted(faults)} in two years: {_cited(faults)}"
    why = f"the file had {_counted(faults)} in two years, last {faults[0].oid[:10]}"
    place = _place(each, range(1, len(file.new_lines or file.old_lines) + 1))
    return HistoryNote("past-faults", text, _ids(faults), place), FaultSite(place, why)


def _place(each: FileHistory, lines: range) -> Place:
    start = max(1, min(lines.start, len(each.file.new_lines)))
    return Place(each.file.path, start, max(start, lines.stop - 1))


def _short(path: str) -> str:
    """A deep path would push the commits off the screen."""
    return path if len(path) <= _LONGEST_PATH or "/" not in path else f".../{basename(path)}"


def _counted(faults: Sequence[IndexedCommit]) -> str:
    reverts = sum(commit.kind == CommitKind.REVERT for commit in faults)
    kinds = (len(faults) - reverts, "fix", "fixes"), (reverts, "revert", "reverts")
    return " and ".join(count(*kind) for kind in kinds if kind[0])


def _cited(faults: Sequence[IndexedCommit]) -> str:
    earlier = "".join(f", {commit.oid[:10]}" for commit in faults[1:_MOST_COMMITS])
    return f'{faults[0].oid[:10]} "{printable_excerpt(faults[0].subject, 44)}"{earlier}.'


def _ids(commits: Sequence[IndexedCommit]) -> tuple[str, ...]:
    return tuple(commit.oid for commit in commits[:_MOST_COMMITS])


_FEWEST = 5  # Commits. With fewer, the score is that of a route without history.
_LITTLE = 100


def assess(change: Change, generated: frozenset[str], past: IndexedHistory) -> Risk:
    if not change.files or past.tip.depth < _FEWEST:
        return Risk(coverage_of(past))
    files, now = file_histories(change, generated, past), past.now
    faults = list(past_faults(files, now))
    notes = *(note for note, _ in faults), *missing_partner(files)
    return Risk(coverage_of(past), score_of(files, now), notes, tuple(trouble for _, trouble in faults))


def coverage_of(past: IndexedHistory) -> HistoryCoverage:
    numbers = past.tip.depth, past.faults
    known = f"{count(past.tip.depth, 'commit')} with {count(past.faults, 'fix or revert', 'fixes and reverts')}"
    if past.gaps[CommitGap.PARENTS]:
        text = f"History is shallow ({known}), so other signals count most. Run `git fetch --unshallow`, then"
        return HistoryCoverage("shallow", f"{text} `review-loop risk index`.", *numbers)
    if lacking := past.gaps[CommitGap.CONTENT]:
        text = f"History is partly missing: this clone lacks content for {lacking:,} of its {past.tip.depth:,} commits."
        return HistoryCoverage("partial", f"{text} Other signals stand in there. A full clone has it all.", *numbers)
    if past.tip.depth < _LITTLE or not past.faults:
        return HistoryCoverage(
            "little", f"There is little history to go by ({known}), so other signals count most.", *numbers
        )
    return HistoryCoverage("used", f"History: {known}.", *numbers)
