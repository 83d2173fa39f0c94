"""What does a review of a medium change of about 200 lines cost at list rates?

The requests are the real ones, sent through the Anthropic SDK. The replies are scripted: each reviewer reports one of
two findings, and both are checked. The server counts a token for every three bytes of text, and keeps a prompt cache.
"""

import argparse
import json
import re
import shutil
import threading
from pathlib import Path
from statistics import median
from typing import Any

from clones import Clone, scratch_clone
from running import REVIEW_LOOP, timed
from scripted import scripted_model
from tables import print_table

_TOOL_PREAMBLE = 350  # Tokens that the API adds to a request with tools.
_SHORTEST_CACHED = 1024


def brain(seen: Any) -> str:
    if seen.role == "validator":
        return '{"reason": "Traced.", "outcome": "confirmed"}'
    rows = re.findall(r"(?ms)^=== (\S+)(?:(?!^===).)*?^(\d+)[-+] ([^\n]*\w[^\n]*)", seen.text)
    is_first = seen.role in ("correctness", "general")
    path, line, quote = rows[0 if is_first else -1]
    claim = (
        {"title": "Wrong result", "severity": "bug"} if is_first else {"title": "Untested", "severity": "improvement"}
    )
    found = {"path": path, "start": int(line), "end": int(line), "confidence": 0.8, "body": "", "quote": quote}
    return json.dumps({"findings": [found | claim]})


class Meter:
    def __init__(self, reviewer: int, validator: int, caches: bool) -> None:
        self._outputs, self._caches = (reviewer, validator), caches
        self._cached, self._lock = set[str](), threading.Lock()

    def __call__(self, seen: Any) -> tuple[int, int, int, int]:
        """Tokens: plain, out, read from the cache, and written to it."""
        parts = [json.dumps(seen.body["tools"]), seen.body["system"]]
        parts += [block["text"] for block in seen.body["messages"][0]["content"]]
        whole, prefix = (_TOOL_PREAMBLE + len("".join(each).encode()) // 3 for each in (parts, parts[:-1]))
        key, output = "".join([seen.body["model"], *parts[:-1]]), self._outputs[seen.role == "validator"]
        if not self._caches or whole < _SHORTEST_CACHED:
            return whole, output, 0, 0
        with self._lock:
            read = prefix if key in self._cached and seen.role != "validator" else 0
            self._cached.add(key)
        return 0, output, read, whole - read


def with_lessons(clone: Clone, base: str, number: int) -> str:
    """Return a commit that adds lessons to `base`. None of them applies, so they reach reviewers by the index."""
    subjects = re.sub(r"[^\w\n]+", " ", clone.git("log", "--format=%s", f"-{4 * number}", base)).splitlines()
    lessons = (
        f"## L-{index + 1:03} {subjects[index]}\n- scope: elsewhere/\n- kind: convention\n"
        f"- why: {'. '.join(subjects[number + index :: number])}.\n- taught by: @teacher, 2025-01-01\n"
        for index in range(number)
    )
    clone.check_out(base)
    return clone.commit({"REVIEW-LESSONS.md": "\n".join(lessons)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--changes", type=int, default=5, help="the latest of 180 to 220 lines that route medium")
    parser.add_argument("--output", type=int, nargs=2, default=(800, 400), metavar=("REVIEWER", "VALIDATOR"))
    parser.add_argument("--lessons", type=int, default=0, help="how many the team has")
    options = parser.parse_args()
    rows = []
    for source in options.clones:
        with scratch_clone(source) as clone, scripted_model(brain) as server:
            history, results = clone.mainline(), []
            for base, head in zip(history[-2::-1], history[::-1], strict=False):
                chosen = ["--policy-ref", base, "--head", head, "--format", "json"]
                if len(results) == options.changes:
                    break
                counts = re.findall(r"(\d+) (?:ins|del)", clone.git("diff", "--shortstat", base, head))
                if not 180 <= sum(map(int, counts)) <= 220:
                    continue
                route = json.loads(timed([*REVIEW_LOOP, "route", *chosen], clone.path)[1])
                if route["level"] == "medium" and route["change"]["size"] >= 150:
                    results.append([])
                    if options.lessons:
                        chosen[1] = with_lessons(clone, base, options.lessons)
                    for caches in (True, False):
                        shutil.rmtree(clone.path / ".git/review-loop", ignore_errors=True)
                        server.usage = Meter(*options.output, caches)
                        printed = timed([*REVIEW_LOOP, "review", "--backend", "anthropic", *chosen], clone.path)[1]
                        results[-1].append(json.loads(printed)["usage"])
            costs = [each[0]["cost"] for each in results]
            tokens = (f"{median(each[0][key] for each in results):,.0f}" for key in ("turns", "input", "output"))
            dollars = (f"${x:.3f}" for x in (median(costs), max(costs), max(each[1]["cost"] for each in results)))
            rows.append([source.name, len(results), *tokens, *dollars])
    medians = ["Requests", "Tokens in", "Tokens out", "Median (target: $0.08)"]
    print_table(["Clone", "Changes", *medians, "Highest", "Highest with no cache"], *rows)


if __name__ == "__main__":
    main()
