"""A scorecard as JSON, and its matches as a spreadsheet."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from typing import Any

from review_loop.core.output.escape import csv_cell
from review_loop.core.records import to_json
from review_loop.scorecard.grading import GradedReview
from review_loop.scorecard.matching.corrections import comment_id, label_id
from review_loop.scorecard.matching.matcher import Candidate
from review_loop.scorecard.scoring import Scorecard

Document = dict[str, Any]
_SHARES = ("recall", "precision", "false_alarms", "overridden_again")
_COLUMNS = ("case", "run", "outcome", "label_id", "severity", "label", "comment_id", "comment", "how", "likeness")


def scorecard_document(card: Scorecard) -> Document:
    figures, cases, comparison = card.figures, card.bench.cases.values(), card.comparison
    shares = {name: getattr(figures, name) for name in _SHARES}
    failed = [{"case": x.case.id, "title": x.case.title, "run": x.attempt.run, "why": x.failure} for x in card.reviews]
    return {
        "at": card.at,
        "golden": card.bench.golden.resolve().name,
        "policy": card.bench.policy and {"ref": card.bench.policy.ref.name, "commit": card.bench.policy.ref.commit},
        "reviewer": to_json(card.reviewer),
        "matcher": card.matcher,
        "verdict": card.verdict,
        "reasons": card.reasons,
        **{name: each.value for name, each in shares.items()},
        "recall_by_severity": {name: each.value for name, each in figures.by_severity.items()},
        "intervals": {name: each.interval for name, each in shares.items()}
        | {"recall_by_severity": {name: each.interval for name, each in figures.by_severity.items()}},
        "by_run": {name: each.by_run for name, each in shares.items()},
        "per_case": {
            name: getattr(figures, name)
            for name in ("comments", "comments_on_clean", "generic", "words", "cost", "seconds")
        },
        "thresholds": to_json(card.thresholds),
        "cases": len(cases),
        "clean_cases": sum(case.is_clean for case in cases),
        "labels_by": dict(Counter(label.by.kind for case in cases for label in case.labels)),
        "runs": len({each.attempt.run for each in card.reviews}),
        "complete": figures.reviewed == 1,
        "failed": [each for each in failed if each["why"]],
        "drafts": card.bench.drafts,
        "baseline": comparison
        and {
            "cases": comparison.cases,
            "worse": comparison.is_worse,
            "figures": {
                x.figure: {**dict(zip(x._fields[1:4], x[1:4], strict=True)), "worse": x.is_worse}
                for x in comparison.shifts
            },
            "lost": [{"case": case, "label": text} for case, text in comparison.lost],
        },
        "reviews": list(map(_review, card.reviews)),
    }


def scorecard_csv(card: Scorecard) -> str:
    """A row for each match, each label that was not found, each comment that matched none, and each failure."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(_COLUMNS)
    for each in card.reviews:
        writer.writerows([csv_cell(each.case.id), each.attempt.run, *map(csv_cell, row)] for row in _rows(each))
    return text.getvalue().removesuffix("\n")


def _review(graded: GradedReview) -> Document:
    case, found = graded.case, graded.found

    def pair(each: Candidate) -> Document:
        ids = label_id(case.id, case.labels[each.label].text), comment_id(case.id, graded.comments[each.comment].text)
        return {
            "label": ids[0],
            "comment": ids[1],
            "how": each.how,
            "likeness": round(each.likeness, 3),
            "place": each.place,
        }

    labels = [] if graded.failure else case.labels
    return {
        **to_json(graded.attempt),
        "labels": [
            {
                "id": label_id(case.id, x.text),
                "text": x.text,
                "severity": x.severity,
                "wanted": x.wanted,
                "found": at in found,
            }
            for at, x in enumerate(labels)
        ],
        "comments": [
            {"id": comment_id(case.id, each.text), **to_json(each), "worth": worth}
            for each, worth in zip(graded.comments, graded.worth, strict=True)
        ],
        "matches": list(map(pair, graded.matches)),
        "near_misses": [pair(each) for each in graded.nearest if not each.is_match],
        "generic": list(graded.generic),
    }


def _rows(graded: GradedReview) -> Iterator[list[str]]:
    case, matched = graded.case, {pair.comment for pair in graded.matches}
    labels = [[label_id(case.id, each.text), each.severity, each.text] for each in case.labels]
    comments = [[comment_id(case.id, each.text), each.text] for each in graded.comments]
    if graded.failure:
        yield ["failed", "", "", "", "", graded.failure, "", ""]
        return
    for pair in graded.matches:
        outcome = "found" if case.labels[pair.label].wanted else "overridden"
        yield [outcome, *labels[pair.label], *comments[pair.comment], pair.how, f"{pair.likeness:.2f}"]
    missed = (at for at, label in enumerate(case.labels) if label.wanted and at not in graded.found)
    yield from (["missed", *labels[at], "", "", "", ""] for at in missed)
    yield from (["unmatched", "", "", "", *each, "", ""] for at, each in enumerate(comments) if at not in matched)
