"""Does every line of a large real change reach reviewers that keep stopping, and how long does our own part take?

A floor makes the change high, so all seven roles review it. They answer at once, and never ask for the next patches.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path
from statistics import median

from clones import Clone, scratch_clone
from running import REVIEW_LOOP, installed_packages, timed
from scripted import NOTHING, Server, scripted_model
from tables import print_table

_IMPORT = "import sys, time; sys.path += sys.argv[2:]; t = time.time(); __import__(sys.argv[1]); print(time.time() - t)"


def tenfold(clone: Clone, base: str, head: str) -> tuple[str, str]:
    """The same change in ten folders, as in a monorepo. Each copy of a file ends differently, so none is shared."""
    changed, commits = clone.git("diff", "--name-only", "--no-renames", "-z", base, head).split("\0")[:-1], []
    for commit in (base, head):
        clone.check_out(commit)
        files = {x: (clone.path / x).read_bytes() for x in changed if (clone.path / x).is_file()}
        clone.check_out(commits[-1] if commits else base)
        for copy in range(10):
            shutil.rmtree(clone.path / f"copy{copy}", ignore_errors=True)
            for path, data in files.items():
                (clone.path / f"copy{copy}" / path).parent.mkdir(parents=True, exist_ok=True)
                (clone.path / f"copy{copy}" / path).write_bytes(data + b"\n" * (copy + 1))
        clone.git("add", "--force", *(f"copy{copy}" for copy in range(10)))
        commits.append(clone.commit({}))
    return commits[0], commits[1]


def measure(clone: Clone, server: Server, backend: str, change: tuple[str, str], runs: int) -> dict[str, float]:
    clone.check_out(change[0])
    rules = clone.commit({".review-loop.yml": 'floor: [{paths: ["**"], level: high}]\n'})
    chosen = ["--policy-ref", rules, "--head", change[1], "--format", "json"]
    routes, reviews = [], []
    for _ in range(runs):
        shutil.rmtree(clone.path / ".git/review-loop", ignore_errors=True)
        server.seen = []
        routes.append(timed([*REVIEW_LOOP, "route", *chosen], clone.path)[0])
        seconds, printed = timed([*REVIEW_LOOP, "review", "--backend", backend, *chosen], clone.path)
        reviews.append(seconds)
    done = json.loads(printed)
    differing = 0
    for member in done["seats"]:
        recorded = {(x["path"], x["side"], n) for x in member["read_ranges"] for n in range(x["start"], x["end"] + 1)}
        differing += len(recorded ^ set().union(*(each.lines for each in server.of(member["role"]))))
    counts = {"files": len(done["route"]["files"]), "reviewers": len(done["seats"]), "differing": differing}
    return (
        counts | done["coverage"] | {"route": median(routes), "review": median(reviews), "requests": len(server.seen)}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("change", metavar="COMMIT|BASE..HEAD")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    base, _, head = (
        options.change.partition("..") if ".." in options.change else (f"{options.change}^", "", options.change)
    )
    rows = []
    with scratch_clone(options.clone) as clone, scripted_model(lambda _: NOTHING) as server:
        change = clone.git("rev-parse", base).strip(), clone.git("rev-parse", head).strip()
        larger = tenfold(clone, *change)
        timed([*REVIEW_LOOP, "--set-up", "models"], clone.path)
        folders = Path(installed_packages()).parent.glob(f"{sys.implementation.cache_tag}-*/anthropic")
        paths = [installed_packages(), str(max(folders, key=lambda each: each.stat().st_mtime).parent)]
        for backend in ("anthropic", "openai"):
            command = [sys.executable, "-I", "-S", "-c", _IMPORT, backend, *paths]
            sdk = median(float(timed(command, clone.path)[1]) for _ in range(options.runs))
            small, large = (measure(clone, server, backend, each, options.runs) for each in (change, larger))
            for each in (small, large):
                counts = [each[key] for key in ("files", "changed", "reviewers", "requests", "unread", "differing")]
                own = each["review"] - sdk
                ratio = (
                    f"{own / each['route']:.2f}x route" if each is small else f"{own / (small['review'] - sdk):.1f}x"
                )
                rows.append([backend, *counts, *(f"{x:.2f}" for x in (each["route"], sdk, each["review"])), ratio])
    counted = ["Files", "Lines", "Reviewers", "Requests", "Unread", "Ledger and server differ"]
    print_table(["Back end", *counted, "route s", "Import s", "review s", "Less the import (targets: 3x, 12x)"], *rows)


if __name__ == "__main__":
    main()
