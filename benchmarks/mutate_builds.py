"""What becomes of the mutants in a repository's latest commits, and what share of them fail to build.

    python benchmarks/mutate_builds.py CLONE --commits 4 --prepare "npm install"

A commit qualifies if it adds 3 to 60 lines of code, other than comments, outside the tests.
The share leaves out mutants that no test reaches, because those are never built. It exits 1 if the share is over 10%.
"""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from clones import Clone, scratch_clone
from mutate_common import added_lines, arguments, check_out
from running import REVIEW_LOOP, timed
from tables import print_table, share

SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go", ".java", ".rs")
OUTCOMES = ("caught", "survived", "timeout", "unbuildable", "unreached")
COLUMNS = (*OUTCOMES, "untried", "seconds")
TARGET = 0.1
_CODE = re.compile(r"\s*(?!\s|//|/?\*|#).*\w")


def qualifying(clone: Clone) -> Iterator[str]:
    for commit in clone.git("rev-list", "--no-merges", "--min-parents=1", "HEAD").split():
        size = 0
        for path, numbers in added_lines(clone, commit, SUFFIXES).items():
            lines = clone.git("show", f"{commit}:{path}").split("\n")
            size += sum(1 for number in numbers if _CODE.match(lines[number - 1]))
        if 3 <= size <= 60:
            yield commit


def try_commit(clone: Clone, commit: str, options: list[str]) -> Counter[str]:
    change = ["--base", f"{commit}~1", "--policy-ref", f"{commit}~1"]
    seconds, printed = timed([*REVIEW_LOOP, "mutate", *change, *options, "--format", "json"], clone.path, (0, 1, 3))
    if not printed:
        raise SystemExit(f"mutate could not finish on {commit}. To learn why, run: mutate {' '.join(change)}")
    document = json.loads(printed)
    for each in document["mutants"]:
        if each["outcome"] == "caught" and node_refuses(clone, each):
            each["outcome"] = "unbuildable"
        if each["outcome"] == "unbuildable":
            print(f"{commit[:8]} {each['path']}:{each['line']} did not build: {each['after'].strip()}")
    counts = Counter(each["outcome"] for each in document["mutants"])
    return counts + Counter(untried=len(document["untried"]), seconds=round(seconds))


def node_refuses(clone: Clone, mutant: dict[str, Any]) -> bool:
    """JavaScript has no build, so a mutant with bad syntax would pass for one that the tests caught."""
    file = clone.path / mutant["path"]
    if file.suffix not in (".js", ".mjs", ".cjs"):
        return False
    source = file.read_text(encoding="utf-8")
    lines = source.split("\n")
    lines[mutant["line"] - 1 : mutant["line"] + mutant["before"].count("\n")] = [mutant["after"]]
    refused = []
    for text in ("\n".join(lines), source):
        file.write_text(text, encoding="utf-8")
        refused.append(subprocess.run(["node", "--check", file], capture_output=True).returncode != 0)
    return refused == [True, False]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--budget", default="300", help="seconds for each commit")
    parser.add_argument("--jobs", help="mutants at once")
    given = parser.parse_args()
    options = [
        word for name in ("budget", "jobs", "test") if vars(given)[name] for word in (f"--{name}", vars(given)[name])
    ]
    results = {}
    with scratch_clone(given.clone) as clone:
        for commit in list(islice(qualifying(clone), given.skip, given.skip + given.commits)):
            check_out(clone, commit, given.prepare)
            results[commit[:8]] = try_commit(clone, commit, options)
    total = results["all"] = sum(results.values(), Counter())
    print_table(("commit", *COLUMNS), *((name, *(row[each] for each in COLUMNS)) for name, row in results.items()))
    built = sum(total[outcome] for outcome in OUTCOMES if outcome != "unreached")
    print(f"Failed to build: {share(total['unbuildable'], built)}. The target is at most {TARGET:.0%}.")
    raise SystemExit(0 if built and total["unbuildable"] <= TARGET * built else 1)


if __name__ == "__main__":
    main()
