"""What people said in the ledger: misses, reports, and the findings that they accepted or overrode.

Cases from the ledger: each change that a person said something of, as it was when it was reviewed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import PatchedCommit, change_key
from review_loop.core.findings.finding import RecordedFinding, RulingKind, Run
from review_loop.core.findings.intake import without_findings_files
from review_loop.core.findings.store import WITHHELD_REASON, ReleasedFindings, released_findings, team_findings
from review_loop.core.git.log import before_merge
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.panel import store
from review_loop.panel.ledger.misses import Defect, released_misses
from review_loop.panel.ledger.reported_misses import released_reports
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, Label, LabelAuthor
from review_loop.scorecard.golden.collector import CaseCollector, UnsuitableCase


class LedgerLabel(NamedTuple):
    at: str
    label: Label
    key: str
    run: Run | None  # Without one, `head` is all that is known of the change.
    head: str | None


def ledger_labels(ledger: Ledger, given: ReleasedFindings) -> list[LedgerLabel]:
    """Oldest first, and only of what is released (R11)."""
    return sorted([*_missed(ledger, given), *_ruled(ledger, given)], key=lambda each: each.at)


def _missed(ledger: Ledger, given: ReleasedFindings) -> Iterator[LedgerLabel]:
    runs, reports = {run.number: run for run in given.runs}, released_reports(ledger, given)
    listed = released_misses(ledger, given, runs)
    free = {review.run for review in store.released_reviews(ledger, given, {each.run for each in listed})}
    urls = {each.miss: each.url for each in reports}
    for miss in (each for each in listed if each.run in free):
        defect = Defect(miss.path, miss.start, miss.end, miss.severity, miss.title)
        source = urls.get(miss.number) or f"miss {miss.number} of run {miss.run}"
        yield _said(miss.at, defect, miss.title, miss.person, source, runs[miss.run], runs[miss.run].head)
    findings = {each.number: each for each in given.findings}
    for report in (each for each in reports if not each.miss):
        if not (report.finding in findings and findings[report.finding].ruling):  # That ruling tells of it.
            yield _said(report.at, report.defect, report.title, report.person, report.url, None, report.head)


def _ruled(ledger: Ledger, given: ReleasedFindings) -> Iterator[LedgerLabel]:
    """A finding that was carried from run to run is one label, where it was first ruled on. Its last ruling stands."""
    ruled = [each for each in team_findings(given).findings if each.ruling]
    first: dict[int, int] = {}
    for review in store.released_reviews(
        ledger, given, {each.run.number for each in ruled} & {*store.verdicts(ledger)}
    ):
        for raw in (each for each in review.raws if each.recorded):
            earlier = [number for each in (raw, *review.twins_of(raw)) for number in each.earlier]
            first[raw.recorded or 0] = min(earlier, default=raw.recorded or 0)
    families = defaultdict[int, list[RecordedFinding]](list)
    for each in sorted(ruled, key=lambda each: (each.run.at, each.number)):
        families[first.get(each.number, each.number)].append(each)
    for family in families.values():
        last = max(reversed([each.ruling for each in family if each.ruling]), key=lambda ruling: ruling.at)
        (path, start, end, severity, _, title, body, *_), run = family[0].finding, family[0].run
        text = body if body.startswith(title) else f"{title.rstrip('.')}. {body}" if body else title
        said = _said(last.at, Defect(path, start, end, severity, title), text, last.person, family[0].id, run, run.head)
        yield said._replace(label=said.label._replace(wanted=last.kind is RulingKind.ACCEPTED))


def _said(
    at: str, defect: Defect, text: str, person: str, source: str, run: Run | None, head: str | None
) -> LedgerLabel:
    path, start, end, severity, title = defect
    place = (path or None, start or None, end or None) if path and start else (path or None, None, None)
    label = Label(text, str(severity), LabelAuthor(AuthorKind.PERSON, person), *place, source=source)
    return LedgerLabel(at, label, f"{path}:{start} {title}", run, head)


_MOST_LATER = 10  # Commits in which to look for work that was reviewed on disk.


def from_ledger(harvest: CaseCollector) -> None:
    with open_ledger(harvest.refs.repository) as ledger:
        given = released_findings(ledger)
        harvest.warnings += [f"{WITHHELD_REASON} Collect again afterwards."] * given.is_withheld
        whole = [run for run in given.runs if run.change_key and run.base]
        by_change = defaultdict[str, list[LedgerLabel]](list)
        for said in ledger_labels(ledger, given):
            by_change[_change_key(harvest, said, whole)].append(said)
        for key, saids in sorted(by_change.items(), key=lambda pair: pair[1][-1].at, reverse=True):
            name = f"change-{key[:10]}"
            if saids[-1].at < str(harvest.since or "") or (harvest.is_full and name not in harvest.known):
                continue
            try:
                runs = [run for run in whole if run.change_key == key]
                case = GoldenCase(name) if name in harvest.known else _case(harvest, ledger, name, runs, saids[0].head)
                harvest.add(case, {each.key: each.label for each in saids})  # The last word on each stands.
            except UnsuitableCase as why:
                for said in saids:
                    harvest.skip(said.label.source, why)


def _change_key(harvest: CaseCollector, said: LedgerLabel, whole: Sequence[Run]) -> str:
    """Of content, so that a comment and a run on the same change come to one case, whichever ledger has them."""
    if said.run and said.run.change_key:
        return said.run.change_key
    for run in reversed(whole):
        if said.head and (run.head or "").startswith(said.head) and run.head_name != WORKTREE:
            return run.change_key
    with suppress(UnsuitableCase):
        return change_key(_branch_at(harvest, said.head))
    return said.head or ""


def _case(harvest: CaseCollector, ledger: Ledger, name: str, runs: Sequence[Run], head: str | None) -> GoldenCase:
    if not runs:
        return harvest.case(name, _branch_at(harvest, head))
    for run in runs:
        if change := _committed(harvest, run):
            return harvest.case(name, change)
    for run in runs:
        if files := store.changed_files(ledger, run.number):
            return harvest.case(name, _kept(harvest, run, files), is_committed=False)
    harvest.commit(runs[-1].head)
    raise UnsuitableCase("the work was never committed as it was reviewed, and only the panel keeps a copy")


def _committed(harvest: CaseCollector, run: Run) -> Change | None:
    """A run on what was on disk names the commit below it. The work may have been committed since."""
    with suppress(UnsuitableCase):
        base, head = harvest.commit(run.base), harvest.commit(run.head)
        if change_key(change := harvest.change(base, head)) == run.change_key:
            return change
        options = "--reverse", "--topo-order", "--ancestry-path", "--branches", "--remotes", f"^{head.commit}"
        for later in harvest.refs.repository.run("rev-list", *options, "--").split()[:_MOST_LATER]:
            if change_key(change := harvest.change(base, harvest.commit(later))) == run.change_key:
                return change
    return None


def _kept(harvest: CaseCollector, run: Run, files: Mapping[str, str | None]) -> Change:
    base = harvest.commit(run.base)
    return without_findings_files(harvest.change(base, PatchedCommit(base, files)))


def _branch_at(harvest: CaseCollector, name: str | None) -> Change:
    head = harvest.commit(name)
    target = before_merge(harvest.refs.repository, head.commit, harvest.policy.ref.commit)
    return harvest.change(harvest.commit(target and harvest.refs.merge_base(target, head.commit)), head)
