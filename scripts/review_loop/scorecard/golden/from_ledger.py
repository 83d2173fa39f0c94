"""Cases from the ledger. Each is a change as it was reviewed, labelled with its misses and with people's rulings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import PatchedCommit, change_key
from review_loop.core.findings.finding import Finding, RecordedFinding, RulingKind, Run
from review_loop.core.findings.intake import without_findings_files
from review_loop.core.findings.store import WITHHELD_REASON, ReleasedFindings, released_findings, team_findings
from review_loop.core.git.log import before_merge
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.panel import store
from review_loop.panel.ledger.misses import Defect, Miss, released_misses, released_reports
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, Label, LabelAuthor
from review_loop.scorecard.golden.collector import CaseCollector, UnsuitableCase

_MAX_LATER_COMMITS = 10  # How far to look for the commit of work that was reviewed while uncommitted.


class _LedgerLabel(NamedTuple):
    at: str
    key: str
    label: Label
    run: Run | None  # If None, only `head` identifies the change.
    head: str | None


def from_ledger(collector: CaseCollector) -> None:
    with open_ledger(collector.refs.repository) as ledger:
        released = released_findings(ledger)  # This leaves out what is withheld from an apprentice (R11).
        if released.is_withheld:
            collector.warnings.append(f"{WITHHELD_REASON} Collect again afterwards.")
        runs = [run for run in released.runs if run.change_key and run.base]
        by_change = defaultdict[str, list[_LedgerLabel]](list)
        for entry in sorted([*_miss_labels(ledger, released), *_ruling_labels(ledger, released)], key=lambda e: e.at):
            by_change[_change_key(collector, entry, runs)].append(entry)
        for key, entries in sorted(by_change.items(), key=lambda pair: pair[1][-1].at, reverse=True):
            case = GoldenCase(f"change-{key[:10]}")
            is_new = case.id not in collector.known_ids
            if entries[-1].at < str(collector.since or "") or (is_new and collector.is_full):
                continue
            with collector.skip_if_unsuitable(*(entry.label.source for entry in entries)):
                if is_new:
                    own_runs = [run for run in runs if run.change_key == key]
                    case = _make_case(collector, ledger, case.id, own_runs, entries[0].head)
                collector.add(case, {entry.key: entry.label for entry in entries})  # The latest for each key wins.


def _miss_labels(ledger: Ledger, released: ReleasedFindings) -> Iterator[_LedgerLabel]:
    runs, reports = {run.number: run for run in released.runs}, released_reports(ledger, released)
    misses = released_misses(ledger, released, runs)
    released_runs = {review.run for review in store.released_reviews(ledger, released, {miss.run for miss in misses})}
    urls = {report.miss: report.url for report in reports}
    for miss in misses:
        if miss.run in released_runs:
            source = urls.get(miss.number) or f"miss {miss.number} of run {miss.run}"
            label = _label(miss, miss.title, miss.person, source)
            yield _LedgerLabel(miss.at, _label_key(miss), label, runs[miss.run], runs[miss.run].head)
    ruled_on = {finding.id for finding in released.findings if finding.ruling}
    for report in reports:
        if not report.miss and report.finding not in ruled_on:  # Otherwise the miss or the ruling is its label.
            label = _label(report.defect, report.title, report.person, report.url)
            yield _LedgerLabel(report.at, _label_key(report.defect), label, None, report.head)


def _ruling_labels(ledger: Ledger, released: ReleasedFindings) -> Iterator[_LedgerLabel]:
    """Yield one label per finding, however many runs repeated it: located by its first ruling, decided by its last."""
    ruled = [recorded for recorded in team_findings(released).findings if recorded.ruling]
    panel_runs = {recorded.run.number for recorded in ruled} & {*store.verdicts(ledger)}
    original_number: dict[int, int] = {}
    for review in store.released_reviews(ledger, released, panel_runs):
        for raw in review.raw_findings:
            if raw.recorded:
                earlier = [number for copy in (raw, *review.duplicates_of(raw)) for number in copy.earlier]
                original_number[raw.recorded] = min(earlier, default=raw.recorded)
    by_original = defaultdict[int, list[RecordedFinding]](list)
    for recorded in sorted(ruled, key=lambda recorded: (recorded.run.at, recorded.number)):
        by_original[original_number.get(recorded.number, recorded.number)].append(recorded)
    for copies in by_original.values():
        first, title, body = copies[0], copies[0].finding.title, copies[0].finding.body
        ruling = max((copy.ruling for copy in reversed(copies) if copy.ruling), key=lambda ruling: ruling.at)
        text = body if body.startswith(title) else f"{title.rstrip('.')}. {body}" if body else title
        label = replace(_label(first.finding, text, ruling.person, first.id), wanted=ruling.kind is RulingKind.ACCEPTED)
        yield _LedgerLabel(ruling.at, _label_key(first.finding), label, first.run, first.run.head)


def _label(defect: Defect | Miss | Finding, text: str, person: str, source: str) -> Label:
    start, end = (defect.start, defect.end or None) if defect.path and defect.start else (None, None)
    author = LabelAuthor(AuthorKind.PERSON, person)
    return Label(text, str(defect.severity), by=author, path=defect.path or None, start=start, end=end, source=source)


def _label_key(defect: Defect | Miss | Finding) -> str:
    return f"{defect.path}:{defect.start} {defect.title}"


def _change_key(collector: CaseCollector, entry: _LedgerLabel, runs: Sequence[Run]) -> str:
    """Identify the change by its content, so that PR comments and runs on it share a case, even across ledgers."""
    if entry.run and entry.run.change_key:
        return entry.run.change_key
    for run in reversed(runs):
        if entry.head and (run.head or "").startswith(entry.head) and run.head_name != WORKTREE:
            return run.change_key
    with suppress(UnsuitableCase):
        return change_key(_branch_change(collector, entry.head))
    return entry.head or ""


def _make_case(collector: CaseCollector, ledger: Ledger, name: str, runs: list[Run], head: str | None) -> GoldenCase:
    if not runs:
        return collector.make_case(name, _branch_change(collector, head))
    for run in runs:
        if change := _committed_change(collector, run):
            return collector.make_case(name, change)
    for run in runs:
        if files := store.changed_files(ledger, run.number):
            base = collector.find_commit(run.base)
            change = without_findings_files(collector.change_between(base, PatchedCommit(base, files)))
            return collector.make_case(name, change, is_committed=False)
    collector.find_commit(runs[-1].head)  # Raises a more specific reason if the commit is missing.
    raise UnsuitableCase("the work was never committed as it was reviewed, and only the panel keeps a copy")


def _committed_change(collector: CaseCollector, run: Run) -> Change | None:
    """Find the reviewed change in git. A run on uncommitted work records HEAD, so also search the later commits."""
    with suppress(UnsuitableCase):
        base, head = collector.find_commit(run.base), collector.find_commit(run.head)
        if change_key(change := collector.change_between(base, head)) == run.change_key:
            return change
        options = "--reverse", "--topo-order", "--ancestry-path", "--branches", "--remotes", f"^{head.commit}"
        for later in collector.refs.repository.run("rev-list", *options, "--").split()[:_MAX_LATER_COMMITS]:
            if change_key(change := collector.change_between(base, collector.find_commit(later))) == run.change_key:
                return change
    return None


def _branch_change(collector: CaseCollector, head_name: str | None) -> Change:
    """Return what a branch had changed at this commit, even if it has been merged since."""
    refs, head = collector.refs, collector.find_commit(head_name)
    target = before_merge(refs.repository, head.commit, collector.policy.ref.commit)
    return collector.change_between(collector.find_commit(target and refs.merge_base(target, head.commit)), head)
