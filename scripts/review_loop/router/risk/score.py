"""A change's risk score from 0 to 1, and the past commits that explain it. Start at `assess`. It sets no level.

The score is a logistic regression. `benchmarks/risk_fit.py` finds its weights, and keeps each at 0 or more.
"""

from collections.abc import Iterator, Sequence
from math import exp, fsum, log1p, sqrt
from posixpath import basename
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.languages.roles import Role, is_source
from review_loop.core.text import count
from review_loop.router.history.commits import YEAR, CommitGap, CommitKind, IndexedCommit
from review_loop.router.history.query import IndexedHistory
from review_loop.router.risk.file_history import FileHistory, FunctionHistory, file_histories, recent_count
from review_loop.router.risk.result import HistoryCoverage, HistoryNote, HistoryState, Risk
from review_loop.router.signals.signal import Hotspot, Place, printable_excerpt, quote_code

_MIN_COMMITS = 5  # With fewer, history gives no score.
_COMMITS_FOR_ENOUGH_HISTORY = 100
_MAX_FAULT_SITES = 2  # So that one of the three places to read is always chosen by the change alone.
_MAX_COMMITS_CITED = 3
_MAX_PATH_LENGTH = 45
_MIN_RECENT_FAULTS = 0.5  # As much as one fix a year ago.
_MIN_PARTNER_SHARE = 0.7  # Of a file's recent commits, for a missing partner to be named.
_NON_SOURCE_WEIGHT = 0.1


class RiskFeatures(NamedTuple):
    lines: float
    edited: float
    removed: float
    branches: float
    spread: float
    file_faults: float
    function_faults: float
    churn: float
    partner: float


BIAS = -3.52
WEIGHTS = RiskFeatures(
    lines=0.32,
    edited=0.09,
    removed=0.03,
    branches=0.16,
    spread=0.05,
    file_faults=0.2,
    function_faults=0.23,
    churn=0.13,
    partner=0.14,
)


def features_of(files: Sequence[FileHistory], now: int) -> RiskFeatures:
    shipped = [edit for edit in files if edit.role is not Role.TEST]
    functions = [(edit.weight, function) for edit in files for function in edit.functions]
    return RiskFeatures(
        lines=log1p(fsum(map(_weighted_lines, files))),
        edited=log1p(fsum(edit.weight * edit.added for edit in shipped if edit.file.base_path)),
        removed=log1p(fsum(edit.weight * edit.removed for edit in shipped)),
        branches=log1p(fsum(edit.weight * edit.branches for edit in shipped)),
        # The same lines count for more when they are in several files.
        spread=log1p(fsum(edit.weight * sqrt(edit.added) for edit in files)),
        file_faults=log1p(fsum(_edit_size(edit) * recent_count(edit.faults, now) for edit in files)),
        function_faults=log1p(fsum(weight * recent_count(function.faults, now) for weight, function in functions)),
        churn=log1p(fsum(weight * recent_count(function.commits, now) for weight, function in functions)),
        partner=max((edit.weight * edit.partner.share for edit in files if edit.partner), default=0),
    )


def score_of(files: Sequence[FileHistory], now: int) -> float:
    log_odds = BIAS + fsum(weight * value for weight, value in zip(WEIGHTS, features_of(files, now), strict=True))
    return round(1 / (1 + exp(-log_odds)), 6)


def _weighted_lines(history: FileHistory) -> float:
    if history.role is None:
        return 0
    return history.file.added_count * (1 if is_source(history.file.path) else _NON_SOURCE_WEIGHT)


def _edit_size(history: FileHistory) -> float:
    """A file's past faults count for more, the more of it is changed."""
    return history.weight * log1p(history.added + history.removed / 4)


def assess(change: Change, generated: frozenset[str], history: IndexedHistory) -> Risk:
    if not change.files or history.tip.depth < _MIN_COMMITS:
        return Risk(coverage_of(history))
    files = file_histories(change, generated, history)
    faults = list(_past_faults(files, history.now))
    notes, sites = (*(note for note, _ in faults), *_missing_partner(files)), tuple(site for _, site in faults)
    return Risk(coverage_of(history), score_of(files, history.now), notes, sites)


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
    elif commits < _COMMITS_FOR_ENOUGH_HISTORY or not faults:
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
        and history.weight * recent_count(last_two_years(history), now) >= _MIN_RECENT_FAULTS
    ]
    for history in sorted(faulty, key=lambda history: -score_of([history], now))[:_MAX_FAULT_SITES]:
        worst = max(history.functions, key=lambda function: recent_count(function.faults, now), default=None)
        if worst and recent_count(worst.faults, now) >= _MIN_RECENT_FAULTS:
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
    partners = {history.file.path: history.partner for history in files if history.partner}
    path = max(partners, key=lambda path: partners[path].share, default=None)
    if path is not None and (partner := partners[path]).share >= _MIN_PARTNER_SHARE:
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
    return path if len(path) <= _MAX_PATH_LENGTH or "/" not in path else f".../{basename(path)}"


def _count_text(faults: Sequence[IndexedCommit]) -> str:
    reverts = sum(commit.kind == CommitKind.REVERT for commit in faults)
    fixes = len(faults) - reverts
    if fixes and reverts:
        return f"{count(fixes, 'fix', 'fixes')} and {count(reverts, 'revert')}"
    return count(fixes, "fix", "fixes") if fixes else count(reverts, "revert")


def _citation(faults: Sequence[IndexedCommit]) -> str:
    earlier = "".join(f", {commit.oid[:10]}" for commit in faults[1:_MAX_COMMITS_CITED])
    return f'{faults[0].oid[:10]} "{printable_excerpt(faults[0].subject, 44)}"{earlier}.'


def _cited_ids(commits: Sequence[IndexedCommit]) -> tuple[str, ...]:
    return tuple(commit.oid for commit in commits[:_MAX_COMMITS_CITED])
