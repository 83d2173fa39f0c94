"""How well the keyless matcher agrees with a model judge, and the weights that it ships with.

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
TABLES = SCRIPTS.parent / "tests" / "scorecard" / "matching"
RIDGE = 0.1
SHORT_WEIGHT = 1.5
MATCH_WEIGHT = 1.2  # F1 peaks a little under even odds.


class Pair(NamedTuple):
    project: str  # Empty for our own short pairs.
    case: str
    labels: tuple[str, ...]
    label: str
    comment: str
    match: bool
    diff: str = ""


def outside_pairs(folder: Path) -> list[Pair]:
    """The sample's shape gives answers away: a label that a tool matched is in just one of that tool's pairs. So the
    context is every golden comment of the pull request, whatever was sampled, and no other comment of the tool."""
    golden = json.loads((folder / "martian-golden.json").read_bytes())
    cases = {
        pull["url"]: (project, pull["url"], tuple(comment["comment"] for comment in pull["comments"]))
        for project, pulls in golden.items()
        for pull in pulls
    }
    rows = map(json.loads, (folder / "match-pairs.jsonl").read_bytes().splitlines())
    return [Pair(*cases[row["pr"]], row["golden"], row["candidate"], row["match"]) for row in rows]


def short_pairs(name: str) -> list[Pair]:
    return [
        Pair("", "", (group["label"],), group["label"], comment, side == "same", group.get("diff", ""))
        for group in yaml.safe_load((TABLES / name).read_bytes())
        for side in ("same", "other")
        for comment in group[side]
    ]


def judge(pair: Pair, model: LogisticModel = MODEL) -> bool:
    return (
        similarity_matrix(pair.labels, [pair.comment], pair.diff, model)[pair.labels.index(pair.label)][0] >= THRESHOLD
    )


def alone(pair: Pair) -> Pair:
    return pair._replace(labels=(pair.label,))


def clues_of(pair: Pair) -> Clues | None:
    sentences = [terms(claim) for claim in claims(pair.comment, diff_phrases(pair.diff))]
    return LabelIndex(pair.labels).clues(sentences).get(pair.labels.index(pair.label))


def solve(rows: list[list[float]]) -> list[float]:
    """Gauss-Jordan on an augmented matrix that is positive definite."""
    for at in range(len(rows)):
        pivot = [cell / rows[at][at] for cell in rows[at]]
        rows = [[cell - row[at] * other for cell, other in zip(row, pivot, strict=True)] for row in rows]
        rows[at] = pivot
    return [row[-1] for row in rows]


def fit(pairs: Sequence[Pair]) -> LogisticModel:
    """Logistic regression by Newton's method."""
    known = [(pair, clues) for pair in pairs if (clues := clues_of(pair))]
    columns = [[1.0] * len(known), *zip(*(clues for _, clues in known), strict=True)]
    worth = [(1 if pair.project else SHORT_WEIGHT) * (MATCH_WEIGHT if pair.match else 1) for pair, _ in known]
    values = [0.0] * len(columns)
    for _ in range(12):
        chances = [LogisticModel(values[0], Clues(*values[1:])).probability(clues) for _, clues in known]
        errors = [w * (pair.match - p) for w, p, (pair, _) in zip(worth, chances, known, strict=True)]
        spreads = [w * p * (1 - p) for w, p in zip(worth, chances, strict=True)]
        rows = []
        for at, column in enumerate(columns):
            scaled, ridge = list(map(mul, spreads, column)), RIDGE if at else 0
            rows.append([sum(map(mul, scaled, other)) for other in columns])
            rows[at][at] += ridge
            rows[at].append(sum(map(mul, errors, column)) - ridge * values[at])
        values = [value + step for value, step in zip(values, solve(rows), strict=True)]
    return LogisticModel(round(values[0], 2), Clues(*(round(value, 2) for value in values[1:])))


Judged = list[tuple[Pair, bool]]


def figures(judged: Judged) -> tuple[float, float, float]:
    right = sum(pair.match and said for pair, said in judged)
    claimed, true = sum(said for _, said in judged), sum(pair.match for pair, _ in judged)
    return right / max(1, claimed), right / max(1, true), 2 * right / max(1, claimed + true)


def row(title: str, judged: Judged) -> list[object]:
    """The interval resamples whole pull requests, since their pairs are alike."""
    cases = defaultdict(list)
    for pair, said in judged:
        cases[pair.case].append((pair, said))
    draw, groups = random.Random(1), list(cases.values())
    draws = sorted(
        figures([one for group in draw.choices(groups, k=len(groups)) for one in group])[2] for _ in range(1000)
    )
    return [title, len(judged), *(f"{value:.3f}" for value in figures(judged)), f"{draws[25]:.2f} to {draws[974]:.2f}"]


def by_overlap(fitting: Sequence[Pair], measured: Sequence[Pair]) -> Judged:
    def judged(pairs: Sequence[Pair], least: float) -> Judged:
        return [
            (pair, matching.containment(matching.topic_words(pair.label), matching.topic_words(pair.comment)) >= least)
            for pair in pairs
        ]

    return judged(measured, max((step / 50 for step in range(10, 35)), key=lambda at: figures(judged(fitting, at))[2]))


def print_speed(pairs: Sequence[Pair]) -> None:
    labels = list(dict.fromkeys(pair.label for pair in pairs))[:50]
    comments = list(dict.fromkeys(pair.comment for pair in pairs))
    for title, joined in (("as they are", 1), ("five joined in each", 5)):
        start = time.process_time()
        similarity_matrix(labels, [". ".join(comments[at : at + joined]) for at in range(500)])
        print(f"50 labels by 500 comments, {title}: {time.process_time() - start:.2f} CPU seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--errors", action="store_true", help="print the short pairs that are judged wrongly")
    options = parser.parse_args()
    pairs, short = outside_pairs(options.folder), short_pairs("short_pairs.yml")
    fitting = [pair for pair in pairs if pair.project in FITTED_ON]
    held = [pair for pair in pairs if pair.project not in FITTED_ON]
    projects = sorted({pair.project for pair in pairs})
    models = {name: fit([pair for pair in pairs if pair.project != name] + short) for name in projects}
    shipped = [(pair, judge(pair)) for pair in held]
    left_out = [(pair, judge(pair, models[pair.project])) for pair in pairs]
    print_table(
        ["", "Pairs", "Precision", "Recall", f"F1 (target: {TARGET})", "95% interval"],
        row("Shipped weights, on the other projects", shipped),
        row("  each pair alone", [(pair, judge(alone(pair))) for pair in held]),
        row("  word overlap", by_overlap(fitting, held)),
        row("Each project left out in turn", left_out),
        row("  each pair alone", [(pair, judge(alone(pair), models[pair.project])) for pair in pairs]),
        *(row(f"  {name}", [one for one in left_out if one[0].project == name]) for name in projects),
    )
    for title, name in (("fitted on", "short_pairs.yml"), ("never fitted on", "short_pairs_unseen.yml")):
        judged = [(pair, judge(pair)) for pair in short_pairs(name)]
        found = [said for pair, said in judged if pair.match]
        refused = [not said for pair, said in judged if not pair.match]
        print(f"Short pairs, {title}: matched {share(sum(found), len(found))},", end=" ")
        print(f"refused {share(sum(refused), len(refused))}")
        for pair, said in judged:
            if options.errors and said != pair.match:
                print(f"  {'matched' if said else 'missed'}: {pair.label!r} and {pair.comment!r}")
    print_speed(pairs)
    model = fit(fitting + short)
    print(f"Fitted on {', '.join(FITTED_ON)} and the short pairs ({'as' if model == MODEL else 'NOT as'} shipped):")
    print(model)
    sys.exit(figures(shipped)[2] < TARGET)


if __name__ == "__main__":
    main()
