"""A scorecard as a report."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first, shorten
from review_loop.scorecard.baseline import BaselineComparison
from review_loop.scorecard.document import scorecard_document
from review_loop.scorecard.golden.cases import UNCOUNTED_SEVERITIES, AuthorKind
from review_loop.scorecard.grading import CommentOutcome, GradedReview
from review_loop.scorecard.matching.corrections import comment_id, label_id
from review_loop.scorecard.matching.matcher import Candidate, MatchMethod, Proximity
from review_loop.scorecard.metrics import Rate, ScoreVerdict, by_case
from review_loop.scorecard.scoring import Scorecard

_ALL = "add --full, or --case ID"
_HEADLINES = {
    ScoreVerdict.POST: "POST",
    ScoreVerdict.SUGGEST: "SUGGEST ONLY",
    ScoreVerdict.DROP: "DROP",
    None: "NOT SCORED",
}
_MAKERS = {AuthorKind.PERSON: "by people", AuthorKind.MODEL: "by models", AuthorKind.PROGRAM: "by a program"}
_PLACES = {Proximity.SAME: ", same lines", Proximity.FAR: ", another place", Proximity.OTHER_FILE: ", another file"}


def scorecard_report(card: Scorecard, *, with_matches: bool = False) -> Report:
    scored, comparison = [each for each in card.reviews if not each.failure], card.comparison
    headline = f"{_HEADLINES[card.verdict]}: {'; '.join(card.reasons)}."
    if comparison and comparison.is_worse:
        headline = f"WORSE than the baseline, beyond noise. {headline}"
    sections = [
        ReportSection("Figures, with 95% intervals", list(_figures(card, scored)) if scored else []),
        *(_against(comparison) if comparison else []),
        ReportSection("Failed, and left out of the figures", _failures(card.reviews), _ALL),
        *(_matches(scored) if with_matches else [ReportSection("Missed", list(_missed(scored)), _ALL)]),
    ]
    return Report(headline, list(_about(card)), sections, _next(card, with_matches), scorecard_document(card))


def _about(card: Scorecard) -> Iterator[str]:
    bench, (kind, name, version), figures = card.bench, card.reviewer, card.figures
    makers = Counter(label.by.kind for case in bench.cases.values() for label in case.labels)
    made = ", ".join(f"{n:,} {_MAKERS.get(kind, 'of unknown origin')}" for kind, n in makers.most_common())
    runs, clean = len({x.attempt.run for x in card.reviews}), sum(case.is_clean for case in bench.cases.values())
    yield f"Reviewer: {kind}, {shorten(name, 200)}{f' (version {version})' * bool(version)}. Matcher: {card.matcher}."
    yield (
        f"{bench.golden.resolve().name}: {count(len(bench.cases), 'case')} ({clean:,} clean), "
        f"{count(runs, 'run')} of each. Labels: {made or 'none'}."
        + (f" Rules: {bench.policy.ref.name} at {bench.policy.ref.commit[:7]}." if bench.policy else "")
    )
    if makers[AuthorKind.PROGRAM]:
        yield "Labels that a program took from past fixes are often unfair. Check them, or recall reads too low."
    if bench.drafts:
        yield f"Not scored, until a person labels them: {count(len(bench.drafts), 'draft')} ({list_first(bench.drafts)})."
    limits = card.thresholds
    low, high = figures.recall.interval or (0, 0)
    if crossed := [f"{each:g}" for each in (limits.drop_under, limits.post_from) if low < each < high]:
        yield f"Recall's interval takes in {' and '.join(crossed)}, so more cases could change the verdict."


def _figures(card: Scorecard, scored: Sequence[GradedReview]) -> Iterator[ReportItem]:
    figures = card.figures
    severities = [
        f"{name}: {_share(each, with_runs=False)}" + ", not counted" * (name in UNCOUNTED_SEVERITIES)
        for name, each in figures.by_severity.items()
    ]
    yield ReportItem(_share(figures.recall), "recall", severities)
    floor = ["A true finding that has no label counts against it."] * (figures.precision.value not in (None, 1))
    yield ReportItem(_share(figures.precision, "unknown, since it made no comment"), "precision", floor)
    alarms = _share(figures.false_alarms, "unknown, since no clean case was reviewed")
    if figures.comments_on_clean is not None:
        alarms += f" of clean cases drew a comment; {figures.comments_on_clean:.1f} comments a clean case"
    yield ReportItem(alarms, "false alarms")
    if figures.overridden_again.value is not None:
        yield ReportItem(f"{_share(figures.overridden_again)} of overridden findings came up again", "overridden")
    common = Counter(phrase for each in scored for phrase in each.generic).most_common(3)
    yield ReportItem(
        f"{figures.generic:.2f} a case" + "".join(f'; "{x}" {n:,} times' for x, n in common), "generic phrases"
    )
    yield ReportItem(f"{figures.words:,.0f} a case, in {figures.comments:,.1f} comments", "words")
    yield ReportItem("unknown" if figures.cost is None else f"${figures.cost:.4f} a case, at list rates", "cost")
    yield ReportItem("unknown" if figures.seconds is None else f"{figures.seconds:,.1f} s a case", "time")


def _share(share: Rate, unknown: str = "unknown", *, with_runs: bool = True) -> str:
    if share.value is None or share.interval is None:
        return unknown
    runs = [each for each in share.by_run if each is not None] if with_runs else []
    spread = f"; single runs {min(runs):.2f} to {max(runs):.2f}" if len(set(runs)) > 1 else ""
    return f"{share.value:.2f} ({share.interval[0]:.2f} to {share.interval[1]:.2f}{spread})"


def _against(comparison: BaselineComparison) -> list[ReportSection]:
    items = []
    for figure, before, after, chance, is_worse in comparison.shifts:
        reading = "worse, beyond noise" if is_worse else "within noise" if chance < 1 else "no worse"
        odds = f" (p = {chance:.3f})" * (chance < 1)
        items.append(ReportItem(f"{before:.2f} then, {after:.2f} now: {reading}{odds}", figure.replace("_", " ")))
    title = f"Against the baseline, on the {count(comparison.cases, 'case')} that both reviewed"
    lost = [ReportItem(shorten(text, 200), case) for case, text in comparison.lost]
    return [
        ReportSection(title, items or [ReportItem("Nothing could be compared.")]),
        ReportSection("Always found then, never now", lost, _ALL),
    ]


def _failures(reviews: Sequence[GradedReview]) -> list[ReportItem]:
    runs = defaultdict(list)
    for each in (each for each in reviews if each.failure):
        runs[each.case.id, each.failure].append(str(each.attempt.run))
    return [ReportItem(f"run {', '.join(numbers)}: {why}", case) for (case, why), numbers in runs.items()]


def _missed(scored: Sequence[GradedReview]) -> Iterator[ReportItem]:
    for case, reviews in by_case(scored).items():
        for at, label in enumerate(reviews[0].case.labels):
            if label.counts and (times := sum(at not in each.found for each in reviews)):
                yield ReportItem(
                    f"{label.severity}, in {times} of {count(len(reviews), 'run')}: {shorten(label.text, 140)}", case
                )


def _matches(scored: Sequence[GradedReview]) -> list[ReportSection]:
    """A comment that several runs share is shown once."""
    labelled, unmatched = [], []
    for case, reviews in by_case(scored).items():
        for at, label in enumerate(reviews[0].case.labels):
            pairs = ((x, pair) for x in reviews for pair in (*x.matches, *x.nearest) if pair.label == at)
            found = f"found in {sum(at in x.found for x in reviews)} of {count(len(reviews), 'run')}"
            text = f"{label.severity if label.wanted else 'overridden'}, {found}: {label.text}"
            labelled.append(
                ReportItem(text, f"{case} {label_id(case, label.text)}", list(dict.fromkeys(_pair(*x) for x in pairs)))
            )
        said = (
            x.text
            for each in reviews
            for x, worth in zip(each.comments, each.worth, strict=True)
            if worth is CommentOutcome.UNMATCHED
        )
        unmatched += [
            ReportItem(shorten(text, 400), f"{case} {comment_id(case, text)}") for text in dict.fromkeys(said)
        ]
    return [ReportSection("Labels", labelled, _ALL), ReportSection("Comments that matched no label", unmatched, _ALL)]


def _pair(graded: GradedReview, pair: Candidate) -> str:
    text = graded.comments[pair.comment].text
    how = "a person's word" if pair.how is MatchMethod.PERSON else f"{pair.how}, likeness {pair.likeness:.2f}"
    lead = f"{'matches' if pair.is_match else 'nearest'} {comment_id(graded.case.id, text)}"
    return f"{lead} ({how}{_PLACES.get(pair.place, '')}): {shorten(text, 400)}"


def _next(card: Scorecard, with_matches: bool) -> str:
    again = f"review-loop score {shlex.quote(str(card.bench.golden))}"
    if card.figures.reviewed < 1 and card.reviewer.kind != "saved":
        return "mend what failed, and run the same command with --retry-failed."
    if with_matches:
        return (
            f"correct any with `{again} --match LABEL COMMENT`, or --unmatch. Give a true finding a label of its own."
        )
    look = f"check the matches with `{again} --rescore --matches`"
    if card.reviewer.kind == "panel" and card.verdict and card.verdict != card.bench.config.github.mode:
        return f"{look}. For the bot to follow, merge `github: {{mode: {card.verdict}}}` into .review-loop.yml."
    return f"{look}."
