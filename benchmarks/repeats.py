"""When reviewers make a point a second time, is its lesson among the first three that a route gives?

The data is baz-scm/awesome-reviewers (Apache-2.0), in which a model grouped real review threads into rules. A rule's
earliest thread becomes a lesson, with no scope and no trigger. Each of its threads from another pull request becomes a
change. Threads with no code are left out, and one that is filed under two rules counts for the first.
"""

# ruff: noqa: E402
import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from math import hypot, log
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from clones import ENVIRONMENT, Clone, scratch_clone
from running import SCRIPTS, installed_packages
from tables import print_table

sys.path[:0] = [str(SCRIPTS), installed_packages()]

import yaml

from review_loop.core.git.repository import Repository
from review_loop.router.applicable_lessons import find_applicable_lessons
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.router.related_lessons import rank_lessons

COMMIT = "9dda0315"
HALVES = {
    "tuning": "tanstack/query neondatabase/neon mastodon/mastodon tokio-rs/tokio nestjs/nest bridgecrewio/checkov",
    "reporting": "kubeflow/kubeflow mermaid-js/mermaid grafana/grafana PostHog/posthog docker/compose dotnet/runtime",
}
_EVIDENCE_LINES, _CHANGED_LINES = 6, 40


class Thread(NamedTuple):
    path: str
    lines: list[str]  # Of its hunk, as they were after the change.
    comment: str


class Rule(NamedTuple):
    title: str
    first: Thread
    repeats: list[Thread]


def read_rules(data: Clone, project: str) -> Iterator[Rule]:
    blobs, seen = data.files(COMMIT, ".json"), set()
    for found in data.git("grep", "-l", f"^repository: {project}$", COMMIT, "--", "_reviewers/*.md").splitlines():
        blob = blobs.get(f"{found.partition(':')[2].removesuffix('.md')}.json")
        threads = json.loads(data.text(blob)) if blob else []
        threads = [each for each in threads if (each["commented_code"] or "").strip()]
        threads = sorted((each for each in threads if each["discussion_id"] not in seen), key=lambda t: t["created_at"])
        seen.update(each["discussion_id"] for each in threads)
        if repeats := [_thread(each) for each in threads if each["pr_number"] != threads[0]["pr_number"]]:
            title = yaml.safe_load(data.text(found).split("\n---")[0])["title"]
            yield Rule(title, _thread(threads[0]), repeats)


def _thread(record: dict) -> Thread:
    hunk = record["commented_code"].splitlines()
    kept = [line for line in hunk if not line.startswith(("-", "@@", "\\"))]
    lines = [re.sub("^[-+ ]", "", line) for line in (kept if "".join(kept).strip("+ ") else hunk)]
    return Thread(record["pr_file"], lines, record["discussion_comments"][0]["comment_body"])


def append(clone: Clone, path: str, lines: Sequence[str]) -> str:
    """Add the lines to the end of a file, and return where they are."""
    file = clone.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    before = file.read_bytes() if file.exists() else b""
    file.write_bytes(before + "".join(f"{line}\n" for line in lines).encode())
    clone.git("add", "--force", "--", f":(literal){path}")
    start = before.count(b"\n") + 1
    return f"{path}:{start}-{start + len(lines) - 1}"


def teach(folder: Path, rules: Sequence[Rule]) -> Clone:
    """Make a repository whose main branch has each rule's evidence, and its lesson."""
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], env=ENVIRONMENT, check=True)
    clone = Clone(folder)
    pins = [append(clone, rule.first.path, rule.first.lines[-_EVIDENCE_LINES:]) for rule in rules]
    commit = clone.commit({})
    lessons = (
        f"## L-{number:03} {rule.title}\n- kind: convention\n- why: {_as_a_why(rule.first.comment)}\n"
        f"- evidence: {pin} @ {commit[:12]}\n- taught by: @reviewer\n"
        for number, (rule, pin) in enumerate(zip(rules, pins, strict=True), 1)
    )
    clone.commit({"REVIEW-LESSONS.md": "\n".join(lessons)})
    return clone


def _as_a_why(comment: str) -> str:
    return " ".join(comment.replace("```", " ").replace("<!--", " ").split())


def repeat(clone: Clone, thread: Thread) -> None:
    clone.git("checkout", "--quiet", "-B", "work", "main")
    append(clone, thread.path, thread.lines[-_CHANGED_LINES:])
    clone.commit({})


def first_three(repository: Repository) -> list[str]:
    change, policy = load_change_and_policy(repository, ChangeSelection(head="work", policy_ref="main"))
    ranked = rank_lessons(change, policy, find_applicable_lessons(change, policy, date.today()), date.today())
    return [each.checked.lesson.id for each in (*ranked.applicable, *ranked.related)][:3]


def first_three_by_tf_idf(rules: Sequence[Rule], thread: Thread) -> list[Rule]:
    def words(*texts: str) -> Counter[str]:
        return Counter(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", " ".join(texts)))

    def weights(counts: Counter[str]) -> dict[str, float]:
        return {word: (1 + log(n)) * log((len(rules) + 1) / (holding[word] + 0.5)) for word, n in counts.items()}

    def similarity(at: int) -> float:
        lesson = weights(lessons[at])
        return sum(weight * change.get(word, 0) for word, weight in lesson.items()) / hypot(*lesson.values())

    lessons = [words(r.title, r.first.comment, r.first.path, *r.first.lines[-_EVIDENCE_LINES:]) for r in rules]
    holding = Counter(word for lesson in lessons for word in lesson)
    change = weights(words(thread.path, *thread.lines[-_CHANGED_LINES:]))
    return [rules[at] for at in sorted(range(len(rules)), key=similarity, reverse=True)[:3]]


def measure(rules: Sequence[Rule]) -> Counter[str]:
    found = Counter(lessons=len(rules))
    with tempfile.TemporaryDirectory(prefix="review-loop-benchmark-") as folder:
        clone = teach(Path(folder), rules)
        repository = Repository(clone.path)
        for number, rule in enumerate(rules, 1):
            for thread in rule.repeats:
                repeat(clone, thread)
                found["repeats"] += 1
                found["Same file"] += thread.path == rule.first.path
                found["Same folder"] += dirname(thread.path) == dirname(rule.first.path)
                found["TF-IDF"] += rule in first_three_by_tf_idf(rules, thread)
                found["Route"] += f"L-{number:03}" in first_three(repository)
        clone.close()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="of baz-scm/awesome-reviewers")
    parser.add_argument("--half", choices=HALVES, default="tuning", help="Tune on that half only.")
    options = parser.parse_args()
    with scratch_clone(options.clone, files=False) as data:
        results = {project: measure(list(read_rules(data, project))) for project in HALVES[options.half].split()}
    results["All"] = sum(results.values(), Counter())
    ways = ["Same file", "Same folder", "TF-IDF", "Route"]
    rows = [
        [name, found["lessons"], found["repeats"], *(f"{found[way] / found['repeats']:.1%}" for way in ways)]
        for name, found in results.items()
    ]
    print_table(["Project", "Lessons", "Repeats", *ways], *rows)


if __name__ == "__main__":
    main()
