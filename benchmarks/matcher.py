"""Measures how well the built-in matcher agrees with a model judge, and fits its weights.

Usage: python benchmarks/matcher.py FOLDER [--errors]

FOLDER holds two files made from withmartian/code-review-benchmark. martian-golden.json gives each project's pull
requests with their golden comments. Each line of match-pairs.jsonl has pr, tool, golden, candidate and match.
"""

import argparse
import json
import random
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from operator import mul
from pathlib import Path
from typing import NamedTuple

import yaml

from running import SCRIPTS
from tables import print_table, share

sys.path.insert(0, str(SCRIPTS))

from review_loop.core.findings import matching
from review_loop.scorecard.matching.claims import claims, diff_phrases
from review_loop.scorecard.matching.similarity import (
    MODEL,
    THRESHOLD,
    Clues,
    LabelIndex,
    LogisticModel,
    similarity_matrix,
)
from review_loop.scorecard.matching.terms import terms

TARGET = 0.85
FITTED_ON = ("cal_dot_com", "discourse", "sentry")
SHORT_PAIRS_FOLDER = SCRIPTS.parent / "tests" / "scorecard" / "matching"
RIDGE = 0.1
SHORT_WEIGHT = 1.5
MATCH_WEIGHT = 1.2  # F1 peaks a little under even odds.


class LabelledPair(NamedTuple):
    project: str  # Empty for our own short pairs.
    case: str
    labels: tuple[str, ...]
    label: str
    comment: str
    match: bool
    diff: str = ""


def martian_pairs(folder: Path) -> list[LabelledPair]:
    """Give each pair all the golden comments of its pull request as context, and no other comment of the tool.

    Using only what was sampled would give answers away: a label that a tool matched is in just one of its pairs.
    """
    golden = json.loads((folder / "martian-golden.json").read_bytes())
    cases = {
        pull["url"]: (project, pull["url"], tuple(comment["comment"] for comment in pull["comments"]))
        for project, pulls in golden.items()
        for pull in pulls
    }
    rows = map(json.loads, (folder / "match-pairs.jsonl").read_bytes().splitlines())
    return [LabelledPair(*cases[row["pr"]], row["golden"], row["candidate"], row["match"]) for row in rows]


def short_pairs(name: str) -> list[LabelledPair]:
    return [
        LabelledPair("", "", (group["label"],), group["label"], comment, side == "same", group.get("diff", ""))
        for group in yaml.safe_load((SHORT_PAIRS_FOLDER / name).read_bytes())
        for side in ("same", "other")
        for comment in group[side]
    ]


def is_match(pair: LabelledPair, model: LogisticModel = MODEL) -> bool:
    return (
        similarity_matrix(pair.labels, [pair.comment], pair.diff, model)[pair.labels.index(pair.label)][0] >= THRESHOLD
    )


def without_other_labels(pair: LabelledPair) -> LabelledPair:
    return pair._replace(labels=(pair.label,))


def clues_of(pair: LabelledPair) -> Clues | None:
    sentences = [terms(claim) for claim in claims(pair.comment, diff_phrases(pair.diff))]
    return LabelIndex(pair.labels).clues(sentences).get(pair.labels.index(pair.label))


def solve(rows: list[list[float]]) -> list[float]:
    """Gauss-Jordan on an augmented matrix that is positive definite."""
    for index in range(len(rows)):
        pivot = [cell / rows[index][index] for cell in rows[index]]
        rows = [[cell - row[index] * other for cell, other in zip(row, pivot, strict=True)] for row in rows]
        rows[index] = pivot
    return [row[-1] for row in rows]


def fit(pairs: Sequence[LabelledPair]) -> LogisticModel:
    """Logistic regression by Newton's method."""
    measured_pairs = [(pair, clues) for pair in pairs if (clues := clues_of(pair))]
    columns = [[1.0] * len(measured_pairs), *zip(*(clues for _, clues in measured_pairs), strict=True)]
    sample_weights = [
        (1 if pair.project else SHORT_WEIGHT) * (MATCH_WEIGHT if pair.match else 1) for pair, _ in measured_pairs
    ]
    values = [0.0] * len(columns)
    for _ in range(12):
        probabilities = [LogisticModel(values[0], Clues(*values[1:])).probability(clues) for _, clues in measured_pairs]
        errors = [
            w * (pair.match - p) for w, p, (pair, _) in zip(sample_weights, probabilities, measured_pairs, strict=True)
        ]
        variances = [w * p * (1 - p) for w, p in zip(sample_weights, probabilities, strict=True)]
        rows = []
        for index, column in enumerate(columns):
            scaled, ridge = list(map(mul, variances, column)), RIDGE if index else 0
            rows.append([sum(map(mul, scaled, other)) for other in columns])
            rows[index][index] += ridge
            rows[index].append(sum(map(mul, errors, column)) - ridge * values[index])
        values = [value + step for value, step in zip(values, solve(rows), strict=True)]
    return LogisticModel(round(values[0], 2), Clues(*(round(value, 2) for value in values[1:])))


Predictions = list[tuple[LabelledPair, bool]]


def precision_recall_f1(predictions: Predictions) -> tuple[float, float, float]:
    correct = sum(pair.match and predicted for pair, predicted in predictions)
    reported, actual = sum(predicted for _, predicted in predictions), sum(pair.match for pair, _ in predictions)
    return correct / max(1, reported), correct / max(1, actual), 2 * correct / max(1, reported + actual)


def table_row(title: str, predictions: Predictions) -> list[object]:
    """The interval resamples whole pull requests, since their pairs are alike."""
    cases = defaultdict(list)
    for pair, predicted in predictions:
        cases[pair.case].append((pair, predicted))
    generator, groups = random.Random(1), list(cases.values())
    draws = sorted(
        precision_recall_f1([each for group in generator.choices(groups, k=len(groups)) for each in group])[2]
        for _ in range(1000)
    )
    return [
        title,
        len(predictions),
        *(f"{value:.3f}" for value in precision_recall_f1(predictions)),
        f"{draws[25]:.2f} to {draws[974]:.2f}",
    ]


def by_overlap(fitting: Sequence[LabelledPair], measured: Sequence[LabelledPair]) -> Predictions:
    def predict(pairs: Sequence[LabelledPair], threshold: float) -> Predictions:
        return [
            (
                pair,
                matching.containment(matching.topic_words(pair.label), matching.topic_words(pair.comment)) >= threshold,
            )
            for pair in pairs
        ]

    return predict(
        measured,
        max((step / 50 for step in range(10, 35)), key=lambda index: precision_recall_f1(predict(fitting, index))[2]),
    )


def print_speed(pairs: Sequence[LabelledPair]) -> None:
    labels = list(dict.fromkeys(pair.label for pair in pairs))[:50]
    comments = list(dict.fromkeys(pair.comment for pair in pairs))
    for title, group_size in (("as they are", 1), ("five joined in each", 5)):
        start = time.process_time()
        similarity_matrix(labels, [". ".join(comments[index : index + group_size]) for index in range(500)])
        print(f"50 labels by 500 comments, {title}: {time.process_time() - start:.2f} CPU seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--errors", action="store_true", help="print the short pairs that are judged wrongly")
    options = parser.parse_args()
    pairs, short = martian_pairs(options.folder), short_pairs("short_pairs.yml")
    fitting = [pair for pair in pairs if pair.project in FITTED_ON]
    held_out = [pair for pair in pairs if pair.project not in FITTED_ON]
    projects = sorted({pair.project for pair in pairs})
    models = {name: fit([pair for pair in pairs if pair.project != name] + short) for name in projects}
    shipped = [(pair, is_match(pair)) for pair in held_out]
    left_out = [(pair, is_match(pair, models[pair.project])) for pair in pairs]
    print_table(
        ["", "Pairs", "Precision", "Recall", f"F1 (target: {TARGET})", "95% interval"],
        table_row("Shipped weights, on the other projects", shipped),
        table_row("  each pair alone", [(pair, is_match(without_other_labels(pair))) for pair in held_out]),
        table_row("  word overlap", by_overlap(fitting, held_out)),
        table_row("Each project left out in turn", left_out),
        table_row(
            "  each pair alone", [(pair, is_match(without_other_labels(pair), models[pair.project])) for pair in pairs]
        ),
        *(table_row(f"  {name}", [each for each in left_out if each[0].project == name]) for name in projects),
    )
    for title, name in (("fitted on", "short_pairs.yml"), ("never fitted on", "short_pairs_unseen.yml")):
        predictions = [(pair, is_match(pair)) for pair in short_pairs(name)]
        found = [predicted for pair, predicted in predictions if pair.match]
        refused = [not predicted for pair, predicted in predictions if not pair.match]
        print(f"Short pairs, {title}: matched {share(sum(found), len(found))},", end=" ")
        print(f"refused {share(sum(refused), len(refused))}")
        for pair, predicted in predictions:
            if options.errors and predicted != pair.match:
                print(f"  {'matched' if predicted else 'missed'}: {pair.label!r} and {pair.comment!r}")
    print_speed(pairs)
    model = fit(fitting + short)
    print(f"Fitted on {', '.join(FITTED_ON)} and the short pairs ({'as' if model == MODEL else 'NOT as'} shipped):")
    print(model)
    sys.exit(precision_recall_f1(shipped)[2] < TARGET)


if __name__ == "__main__":
    main()
