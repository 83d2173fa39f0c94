"""How well does the route's score rank commits that someone else has labelled?

LABELS is a CSV with `commit`, `author_date` (seconds) and `buggy`. The later 30% by date is measured. The history is
indexed once, at the tip. Each commit is then scored against its first parent, as the base and as the policy, by the
functions that `route` calls. A sample also goes through the command line, and must get the very same score.
"""

import argparse
import csv
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clones import scratch_clone
from risk_common import auc, caught
from running import REVIEW_LOOP, timed
from tables import print_table

# isort: split
from review_loop.core.git.repository import Repository
from review_loop.router.decide_level import floor_reasons
from review_loop.router.facts import marked_generated
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.router.risk.lookup import look_up_risk


class ScoredCommit(NamedTuple):
    score: float
    floor: int
    added: int
    lines: int


def printed_score(folder: Path, commit: str) -> float:
    command = [*REVIEW_LOOP, "route", f"--base={commit}^", f"--head={commit}", f"--policy-ref={commit}^"]
    return float(json.loads(timed([*command, "--format=json"], folder)[1])["score"])


def score_commit(repository: Repository, commit: str) -> ScoredCommit:
    change, policy = load_change_and_policy(
        repository, ChangeSelection(base=f"{commit}^", head=commit, policy_ref=f"{commit}^")
    )
    score = look_up_risk(change, policy, marked_generated(change, policy)).score
    return ScoredCommit(
        printed_score(repository.root, commit) if score is None else score,
        max((reason.level for reason in floor_reasons(change, policy, ())), default=1),
        sum(file.added_count for file in change.files),
        change.line_count,
    )


def interval(ours: Sequence[float], theirs: Sequence[float], buggy: Sequence[bool]) -> str:
    """Of the lead in AUC, from 1,000 samples of the commits, drawn with replacement."""
    chance, rows, leads = random.Random(1), list(zip(ours, theirs, buggy, strict=True)), []
    for _ in range(1000):
        first, second, labels = zip(*chance.choices(rows, k=len(rows)), strict=True)
        leads.append(auc(first, labels) - auc(second, labels))
    return "{:+.3f} to {:+.3f}".format(*sorted(leads)[25::949])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--check", type=int, default=25, help="commits to put through the command line too")
    options = parser.parse_args()
    with options.labels.open(encoding="utf-8-sig", newline="") as stream:
        rows = sorted(csv.DictReader(stream), key=lambda row: int(row["author_date"]))
    later = {row["commit"]: row["buggy"].lower() in ("1", "true") for row in rows[int(len(rows) * 0.7) :]}
    with scratch_clone(options.clone, files=False) as clone:
        print(timed([*REVIEW_LOOP, "risk", "index", "--policy-ref=HEAD"], clone.path)[1].partition("\n\n")[0])
        repository = Repository(clone.path)
        scored = {commit: score_commit(repository, commit) for commit in later}
        for commit in random.Random(1).sample(list(later), options.check):
            if printed_score(clone.path, commit) != scored[commit].score:
                raise SystemExit(f"the command line gives {commit} another score")
    buggy = list(later.values())
    scores, floors, added, lines = zip(*scored.values(), strict=True)
    rankings = {
        "Built-in floor": floors,
        "Lines added": added,
        "Score": scores,
        "Score for each line": [score / (size or 1) for score, size in zip(scores, lines, strict=True)],
    }
    print(f"{len(buggy)} commits, {sum(buggy)} buggy. {options.check} got the same score from the command line.")
    print_table(
        ["Ranking", "AUC", "Buggy in 20% of commits", "Buggy in 20% of lines"],
        *(
            [name, *(f"{x:.3f}" for x in (auc(by, buggy), caught(by, buggy, [1] * len(by)), caught(by, buggy, lines)))]
            for name, by in rankings.items()
        ),
    )
    print(f"The score's lead in AUC over lines added, with 95% confidence: {interval(scores, added, buggy)}")


if __name__ == "__main__":
    main()
