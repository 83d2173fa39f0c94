import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first, shorten
from review_loop.scorecard.baseline import BaselineComparison
from review_loop.scorecard.context import ScoringContext
from review_loop.scorecard.document import ScorecardDocument
from review_loop.scorecard.golden.cases import UNCOUNTED_SEVERITIES, AuthorKind
from review_loop.scorecard.grading import CommentOutcome, GradedReview
from review_loop.scorecard.matching.corrections import comment_id, label_id
from review_loop.scorecard.matching.matcher import Candidate, MatchMethod, Proximity
from review_loop.scorecard.metrics import by_case

_TO_SEE_ALL = "add --full, or --case ID"
_HEADLINES = {"post": "POST", "suggest": "SUGGEST ONLY", "drop": "DROP", None: "NOT SCORED"}
_AUTHORS = {"person": "by people", "model": "by models", "program": "by a program", "unknown": "of unknown origin"}
_PLACES = {Proximity.SAME: ", same lines", Proximity.FAR: ", another place", Proximity.OTHER_FILE: ", another file"}


def scorecard_report(
    card: ScorecardDocument, reviews: Sequence[GradedReview], context: ScoringContext, *, with_matches: bool
) -> Report:
    scored = [review for review in reviews if not review.failure]
    headline = f"{_HEADLINES[card.verdict]}: {'; '.join(card.reasons)}."
    if card.baseline and card.baseline.worse:
        headline = f"WORSE than the baseline, beyond noise. {headline}"
    failed_runs = defaultdict(list)
    for failed in card.failed:
        failed_runs[failed.case, failed.why].append(str(failed.run))
    failures = [ReportItem(f"run {', '.join(runs)}: {why}", case) for (case, why), runs in failed_runs.items()]
    sections = [
        ReportSection("Figures, with 95% intervals", list(_metric_items(card)) if scored else []),
        *(_baseline_sections(card.baseline) if card.baseline else []),
        ReportSection("Failed, and left out of the figures", failures, _TO_SEE_ALL),
        *(_match_sections(scored) if with_matches else [ReportSection("Missed", [*_missed(scored)], _TO_SEE_ALL)]),
    ]
    return Report(headline, list(_about(card)), sections, _next_step(card, context, with_matches), card)


def _about(card: ScorecardDocument) -> Iterator[str]:
    version = f" (version {card.reviewer.version})" if card.reviewer.version else ""
    yield f"Reviewer: {card.reviewer.kind}, {shorten(card.reviewer.name, 200)}{version}. Matcher: {card.matcher}."
    cases = f"{count(card.cases, 'case')} ({card.clean_cases:,} clean), {count(card.runs, 'run')} of each"
    labels = ", ".join(f"{number:,} {_AUTHORS[kind]}" for kind, number in Counter(card.labels_by).most_common())
    rules = f" Rules: {card.policy.ref} at {card.policy.commit[:7]}." if card.policy else ""
    yield f"{card.golden}: {cases}. Labels: {labels or 'none'}.{rules}"
    if AuthorKind.PROGRAM in card.labels_by:
        yield "Labels that a program took from past fixes are often unfair. Check them, or recall reads too low."
    if card.drafts:
        yield f"Not scored, until a person labels them: {count(len(card.drafts), 'draft')} ({list_first(card.drafts)})."
    low, high = card.intervals.recall or (0, 0)
    limits = card.thresholds.drop_under, card.thresholds.post_from
    if inside := [f"{limit:g}" for limit in limits if low < limit < high]:
        yield f"Recall's interval includes {' and '.join(inside)}, so more cases could change the verdict."


def _metric_items(card: ScorecardDocument) -> Iterator[ReportItem]:
    def rate(name: str, if_unknown: str = "unknown") -> str:
        return _rate_text(getattr(card, name), getattr(card.intervals, name), getattr(card.by_run, name)) or if_unknown

    severities = []
    for name, value in card.recall_by_severity.items():
        note = ", not counted" if name in UNCOUNTED_SEVERITIES else ""
        severities.append(f"{name}: {_rate_text(value, card.intervals.recall_by_severity[name], [])}{note}")
    yield ReportItem(rate("recall"), "recall", severities)
    caveat = [] if card.precision in (None, 1) else ["A true finding that has no label counts against it."]
    yield ReportItem(rate("precision", "unknown, since it made no comment"), "precision", caveat)
    means, alarms = card.per_case, rate("false_alarms", "unknown, since no clean case was reviewed")
    if means.comments_on_clean is not None:
        alarms += f" of clean cases drew a comment; {means.comments_on_clean:.1f} comments a clean case"
    yield ReportItem(alarms, "false alarms")
    if card.overridden_again is not None:
        yield ReportItem(f"{rate('overridden_again')} of overridden findings came up again", "overridden")
    commonest = Counter(phrase for review in card.reviews for phrase in review.generic).most_common(3)
    examples = "".join(f'; "{phrase}" {times:,} times' for phrase, times in commonest)
    yield ReportItem(f"{means.generic:.2f} a case{examples}", "generic phrases")
    yield ReportItem(f"{means.words:,.0f} a case, in {means.comments:,.1f} comments", "words")
    yield ReportItem("unknown" if means.cost is None else f"${means.cost:.4f} a case, at list rates", "cost")
    yield ReportItem("unknown" if means.seconds is None else f"{means.seconds:,.1f} s a case", "time")


def _rate_text(value: float | None, interval: tuple[float, float] | None, by_run: Sequence[float | None]) -> str:
    runs = {run for run in by_run if run is not None}
    spread = f"; single runs {min(runs):.2f} to {max(runs):.2f}" if len(runs) > 1 else ""
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f}{spread})" if interval else ""


def _baseline_sections(comparison: BaselineComparison) -> Iterator[ReportSection]:
    items = []
    for name, change in comparison.figures.items():
        result = "worse, beyond noise" if change.worse else "within noise" if change.chance < 1 else "no worse"
        if change.chance < 1:
            result += f" (p = {change.chance:.3f})"
        items.append(ReportItem(f"{change.before:.2f} then, {change.after:.2f} now: {result}", name.replace("_", " ")))
    title = f"Against the baseline, on the {count(comparison.cases, 'case')} that both reviewed"
    yield ReportSection(title, items or [ReportItem("Nothing could be compared.")])
    lost_items = [ReportItem(shorten(lost.label, 200), lost.case) for lost in comparison.lost]
    yield ReportSection("Always found then, never now", lost_items, _TO_SEE_ALL)


def _missed(scored: Sequence[GradedReview]) -> Iterator[ReportItem]:
    for case_id, reviews in by_case(scored).items():
        for index, label in enumerate(reviews[0].case.labels):
            if label.counts_for_recall and (times := sum(index not in review.found for review in reviews)):
                text = f"{label.severity}, in {times} of {count(len(reviews), 'run')}: {shorten(label.text, 140)}"
                yield ReportItem(text, case_id)


def _match_sections(scored: Sequence[GradedReview]) -> Iterator[ReportSection]:
    label_items, comment_items = [], []
    for case_id, reviews in by_case(scored).items():
        for index, label in enumerate(reviews[0].case.labels):
            pairs = [_pair_text(r, pair) for r in reviews for pair in (*r.matches, *r.nearest) if pair.label == index]
            found = f"found in {sum(index in review.found for review in reviews)} of {count(len(reviews), 'run')}"
            text = f"{label.severity if label.wanted else 'overridden'}, {found}: {label.text}"
            label_items.append(ReportItem(text, f"{case_id} {label_id(case_id, label.text)}", [*dict.fromkeys(pairs)]))
        graded = (pair for review in reviews for pair in zip(review.comments, review.outcomes, strict=True))
        for text in dict.fromkeys(comment.text for comment, outcome in graded if outcome is CommentOutcome.UNMATCHED):
            comment_items.append(ReportItem(shorten(text, 400), f"{case_id} {comment_id(case_id, text)}"))
    yield ReportSection("Labels", label_items, _TO_SEE_ALL)
    yield ReportSection("Comments that matched no label", comment_items, _TO_SEE_ALL)


def _pair_text(review: GradedReview, pair: Candidate) -> str:
    text = review.comments[pair.comment].text
    is_correction = pair.method is MatchMethod.PERSON
    how = "corrected by a person" if is_correction else f"{pair.method}, likeness {pair.similarity:.2f}"
    lead = f"{'matches' if pair.is_match else 'nearest'} {comment_id(review.case.id, text)}"
    return f"{lead} ({how}{_PLACES.get(pair.proximity, '')}): {shorten(text, 400)}"


def _next_step(card: ScorecardDocument, context: ScoringContext, with_matches: bool) -> str:
    score = f"review-loop score {shlex.quote(str(context.golden))}"
    if not card.complete and card.reviewer.kind != "saved":
        return "fix what failed, and run the same command with --retry-failed."
    if with_matches:
        return f"correct any with `{score} --match LABEL COMMENT`, or --unmatch. Give a true finding its own label."
    step = f"check the matches with `{score} --rescore --matches`."
    if card.reviewer.kind == "panel" and card.verdict and card.verdict != context.config.github.mode:
        step += f" For the bot to follow, merge `github: {{mode: {card.verdict}}}` into .review-loop.yml."
    return step
