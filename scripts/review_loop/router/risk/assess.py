"""Scoring a change against the history before it, and explaining the score with commits that a person can open."""

from collections.abc import Iterator, Sequence
from posixpath import basename

from review_loop.core.change.change import Change, FileChange
from review_loop.core.languages.roles import Role
from review_loop.core.text import count
from review_loop.router.history.commits import YEAR, CommitGap, CommitKind, IndexedCommit
from review_loop.router.history.query import IndexedHistory
from review_loop.router.risk.file_history import FileHistory, FunctionHistory, file_histories, recent_count
from review_loop.router.risk.result import HistoryCoverage, HistoryNote, HistoryState, Risk
from review_loop.router.risk.score import score_of
from review_loop.router.signals.signal import Hotspot, Place, printable_excerpt, quote_code

_FEWEST_COMMITS = 5  # With fewer, the score is that of a route without history.
_LITTLE_HISTORY = 100  # Commits.
_MOST_FILES = 2  # So that one of the three places to read is always chosen by the change alone.
_MOST_CITED = 3
_LONGEST_PATH = 45
_FEWEST_RECENT_FAULTS = 0.5  # As much as one fix a year ago.
_USUAL_PARTNER = 0.7  # The share of a file's recent commits that a missing partner must be in to be named.


def assess(change: Change, generated: frozenset[str], history: IndexedHistory) -> Risk:
    if not change.files or history.tip.depth < _FEWEST_COMMITS:
        return Risk(coverage_of(history))
    files = file_histories(change, generated, history)
    faults = list(_past_faults(files, history.now))
    return Risk(
        coverage=coverage_of(history),
        score=score_of(files, history.now),
        notes=(*(note for note, _ in faults), *_missing_partner(files)),
        fault_sites=tuple(site for _, site in faults),
    )


def coverage_of(history: IndexedHistory) -> HistoryCoverage:
    commits, faults = history.tip.depth, history.fault_count
    known = f"{count(commits, 'commit')} with {count(faults, 'fix or revert', 'fixes and reverts')}"
    state: HistoryState
    if history.gaps[CommitGap.PARENTS]:
        state, text = "shallow", f"History is shallow ({known}), so other signals count most."
        text += " Run `git fetch --unshallow`, then `review-loop risk index`."
    elif lacking := history.gaps[CommitGap.CONTENT]:
        state = "partial"
        text = f"History is partly missing: this clone lacks content for {lacking:,} of its {commits:,} commits."
        text += " Other signals stand in there. A full clone has it all."
    elif commits < _LITTLE_HISTORY or not faults:
        state, text = "little", f"There is little history to go by ({known}), so other signals count most."
    else:
        state, text = "used", f"History: {known}."
    return HistoryCoverage(state, text, commits, faults)


def _past_faults(files: Sequence[FileHistory], now: int) -> Iterator[tuple[HistoryNote, Hotspot]]:
    """For the files with the most recent faults, name the worst function, or else the file."""

    def last_two_years(history: FileHistory) -> list[IndexedCommit]:
        return [commit for commit in history.faults if now - commit.time <= 2 * YEAR]

    faulty = [
        history
        for history in files
        if history.role is not Role.TEST
        and history.weight * recent_count(last_two_years(history), now) >= _FEWEST_RECENT_FAULTS
    ]
    for history in sorted(faulty, key=lambda history: -score_of([history], now))[:_MOST_FILES]:
        worst = max(history.functions, key=lambda function: recent_count(function.faults, now), default=None)
        if worst and recent_count(worst.faults, now) >= _FEWEST_RECENT_FAULTS:
            yield _faults_in_function(history.file, worst)
        else:
            yield _faults_in_file(history.file, last_two_years(history))


def _faults_in_function(file: FileChange, function: FunctionHistory) -> tuple[HistoryNote, Hotspot]:
    name, lines, faults = quote_code(function.name, 44), function.lines, function.faults
    edits = [hunk.new for hunk in file.hunks if hunk.old.start <= lines.stop and lines.start < hunk.old.stop]
    text = f"{name} in {_short_path(file.path)} holds lines from {_count_text(faults)}: {_citation(faults)}"
    why = f"{name} holds lines from {_count_text(faults)}, last {faults[0].oid[:10]}"
    place = _place(file, max(edits or [file.hunks[0].new], key=len))
    return HistoryNote("past-faults", text, _cited_ids(faults), place), Hotspot(place, why)


def _faults_in_file(file: FileChange, faults: Sequence[IndexedCommit]) -> tuple[HistoryNote, Hotspot]:
    text = f"{_short_path(file.path)} had {_count_text(faults)} in two years: {_citation(faults)}"
    why = f"the file had {_count_text(faults)} in two years, last {faults[0].oid[:10]}"
    place = _place(file, range(1, len(file.new_lines or file.old_lines) + 1))
    return HistoryNote("past-faults", text, _cited_ids(faults), place), Hotspot(place, why)


def _missing_partner(files: Sequence[FileHistory]) -> Iterator[HistoryNote]:
    usual = {each.file.path: each.partner for each in files if each.partner and each.partner.share >= _USUAL_PARTNER}
    if usual:
        path = max(usual, key=lambda path: usual[path].share)
        partner = usual[path]
        text = (
            f"{_short_path(partner.path)} is not in this change, but was in {len(partner.together)} "
            f"of the last {partner.out_of} commits to {_short_path(path)}, such as {partner.together[0].oid[:10]}."
        )
        yield HistoryNote("missing-partner", text, _cited_ids(partner.together), Place(partner.path, 1, 1))


def _place(file: FileChange, lines: range) -> Place:
    start = max(1, min(lines.start, len(file.new_lines)))
    return Place(file.path, start, max(start, lines.stop - 1))


def _short_path(path: str) -> str:
    """A deep path would push the commits off the screen."""
    return path if len(path) <= _LONGEST_PATH or "/" not in path else f".../{basename(path)}"


def _count_text(faults: Sequence[IndexedCommit]) -> str:
    reverts = sum(commit.kind == CommitKind.REVERT for commit in faults)
    fixes = len(faults) - reverts
    if fixes and reverts:
        return f"{count(fixes, 'fix', 'fixes')} and {count(reverts, 'revert')}"
    return count(fixes, "fix", "fixes") if fixes else count(reverts, "revert")


def _citation(faults: Sequence[IndexedCommit]) -> str:
    earlier = "".join(f", {commit.oid[:10]}" for commit in faults[1:_MOST_CITED])
    return f'{faults[0].oid[:10]} "{printable_excerpt(faults[0].subject, 44)}"{earlier}.'


def _cited_ids(commits: Sequence[IndexedCommit]) -> tuple[str, ...]:
    return tuple(commit.oid for commit in commits[:_MOST_CITED])
