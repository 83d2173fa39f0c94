"""How large is the dashboard's page, and how does its build time grow with the ledger?

A scripted model reviews a dozen made-up changes through the real command line, and they get rulings and misses. Those
runs are then copied at random over a year and a half, with other token counts and a few changes of prompt.
"""

import argparse
import json
import random
import resource
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from clones import ENVIRONMENT, Clone
from running import REVIEW_LOOP, timed
from scripted import scripted_model
from tables import print_table

from panel.wires import Break  # isort: skip

LEDGER = ".git/review-loop/ledger.sqlite"
FILES = ["billing/invoice.py", "billing/refunds.py", "auth/session.py", "shop/cart.py", "shop/stock.py", "shop/mail.py"]
CONFIG = "floor: [{paths: [billing/**, auth/**], level: medium}]\n"
CLAIMS = [
    ("blocker", "The session token is written to the log"),
    ("bug", "A refund can exceed the amount paid"),
    ("bug", "An empty basket divides by zero"),
    ("improvement", "One query for each order"),
    ("improvement", "Totals round half to even"),
    ("nitpick", "Misspelt variable"),
]
LESSONS = [
    "Totals round half to even",
    "Refunds wait for the bank",
    "Sessions end at midnight",
    "Stock may go negative",
]
_SEATS = "seat IN (SELECT number FROM seed.seats WHERE run = ?)"
ROWS = {
    "runs": "number = ?",
    **dict.fromkeys(("run_keys", "findings", "reviews", "changed_files", "pieces", "seats", "misses"), "run = ?"),
    **dict.fromkeys(("reads", "turns", "returns", "raws"), _SEATS),
    "rulings": "finding IN (SELECT number FROM seed.findings WHERE run = ?)",
}
_STRIDE = 1000  # More than any number in the seed ledger.


class Brain:
    def __init__(self) -> None:
        self.story, self.failing = 0, ""

    def __call__(self, seen: Any) -> object:
        chance = random.Random(f"{self.story} {seen.role} {seen.body['model']} {len(seen.text)}")
        if seen.role == "validator":
            return json.dumps(
                {"reason": "Traced it.", "outcome": chance.choice(["confirmed", "confirmed", "rejected"])}
            )
        if seen.role == "triage":
            return '{"order": []}'
        if self.failing and seen.role in ("general", "tests"):
            return Break(self.failing)
        added, found = sorted(seen.lines), []
        for index in chance.sample(range(len(CLAIMS)), chance.randrange(3)):
            path, _, line = random.Random(10 * self.story + index).choice(added)
            quote = f"compute({line - 21}, "
            said = dict(zip(("severity", "title"), CLAIMS[index], strict=True), body="", confidence=0.8)
            said |= {
                "quote": quote if chance.random() < 0.9 else "no such code",
                "lessons": ["L-002"] if index == 1 else [],
            }
            found.append(said | {"path": path, "start": line, "end": line})
        return json.dumps({"findings": found})


def code(name: str, lines: int) -> str:
    return "".join(f"{name}_{line} = compute({line}, 'some more text')\n" for line in range(lines))


def seed(folder: Path) -> list[list[int]]:
    """The runs of each change."""
    clone, chance, brain, stories = new_repository(folder), random.Random(1), Brain(), []

    def run(*arguments: object) -> Any:
        return json.loads(timed([*REVIEW_LOOP, *map(str, arguments), "--format", "json"], folder, (0, 3))[1])

    with scripted_model(brain) as server:
        server.output_tokens = 600
        for story in range(12):
            brain.story, brain.failing = story, {2: "rate_limit", 5: "overloaded", 8: "refusal"}.get(story, "")
            paths = FILES[3:] if story % 3 == 2 and story != 5 else chance.sample(FILES, chance.randint(3, 6))
            clone.git("switch", "-qc", f"change-{story}", "main")
            clone.commit({x: code("base", 20) + code(f"new{story}", chance.randint(10, 90)) for x in paths})
            options = ["review", "--backend", "anthropic", *(["--second", "openai"] if story % 2 else [])]
            reviews = [run(*options, *(["--model", "in-house"] if story == 10 else []))]
            for each in reviews[0]["findings"]:
                if call := chance.choice([None, "accept", "accept", "override"]):
                    run("findings", call, each["id"], "--by", "@dana", *(["--no-lesson"] if call == "override" else []))
            if story % 4 == 3:
                clone.commit({paths[0]: (folder / paths[0]).read_text() + code("more", 5)})
                reviews.append(run(*options))
            if story in (0, 3, 4, 6):
                lost = [x for x in reviews[-1]["raw"] if x["fate"] == "rejected" and story > 3]
                overlooked = {"path": paths[0], "start": 25 if story else 2, "title": "Skips the last item"}
                told = lost[0] if lost else overlooked
                run("ledger", "miss", f"{told['path']}:{told['start']}", "--title", told["title"], "--by", "@dana")
            stories.append([each["run"] for each in reviews])
    return stories


def new_repository(folder: Path) -> Clone:
    for path in FILES:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
    timed(["git", "init", "-qb", "main"], folder)
    clone = Clone(folder)
    commit = clone.commit({".review-loop.yml": CONFIG, **{path: code("base", 20) for path in FILES}})
    lessons = (
        f"## L-00{at} {title}\n- scope: {path}\n- kind: domain\n- why: the bank requires it.\n"
        f"- evidence: {path}:2-3 @ {commit[:7]}\n- taught by: @dana\n- status: {'stale' if at == 4 else 'active'}\n\n"
        for at, (title, path) in enumerate(zip(LESSONS, FILES, strict=False), 1)
    )
    clone.commit({"REVIEW-LESSONS.md": "".join(lessons)})
    return clone


def multiply(source: Path, target: Path, stories: list[list[int]], runs: int) -> None:
    shutil.copy(source, target)
    chance, made, first = random.Random(1), 0, datetime.now(UTC) - timedelta(days=540)
    with closing(sqlite3.connect(target)) as ledger, ledger:
        ledger.execute("ATTACH ? AS seed", (str(source),))
        for table in ROWS:
            ledger.execute(f"DELETE FROM main.{table}")
        copies = [copying(ledger, table) for table in ROWS]
        while made < runs:
            share, offset = made / runs, _STRIDE * made
            values = {"offset": offset, "era": int(share * 2.9), "scale": chance.uniform(0.6, 1.4) * (1.3 - share / 2)}
            story = chance.choices(stories, [1 + (at % 2) * 2 * share for at in range(len(stories))])[0]
            for run in story[: runs - made]:
                at = (first + timedelta(days=540 * made / runs)).isoformat(timespec="seconds")
                for statement in copies:
                    ledger.execute(statement, values | {"run": run, "at": at, "to_run": made + 1 - run})
                made += 1


def copying(ledger: sqlite3.Connection, table: str) -> str:
    """The statement that copies a run's rows under new numbers. The runs of one change are numbered in a row."""
    refers = {row[3]: row[2] for row in ledger.execute(f"PRAGMA foreign_key_list({table})")}
    refers["number"] = {"pieces": "texts"}.get(table, table)
    special = {
        "at": ":at",
        "branch": "branch || '-' || (:offset / 1000)",
        "version": "IIF(role = 'correctness', substr(version, 1, 11) || :era, version)",
        "earlier": "(SELECT json_group_array(value + :offset) FROM json_each(earlier))",
        **{name: f"CAST({name} * :scale AS INTEGER)" for name in ("input", "output")},
        "cost": "cost * :scale",
        **({"key": "key || :offset"} if table == "run_keys" else {}),
    }
    shifts = {"texts": "", None: "", "runs": " + :to_run", "reviews": " + :to_run"}
    names = [row[1] for row in ledger.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(special.get(x) or f'"{x}"{shifts.get(refers.get(x), " + :offset")}' for x in names)
    return f"INSERT INTO main.{table} SELECT {values} FROM seed.{table} WHERE {ROWS[table].replace('?', ':run')}"


def cpu_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed(command, folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, nargs="+", default=(10, 1000, 10_000))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new one, for the repository, ledgers and pages")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        stories = seed(shop := folder / "shop")
        for runs in (0, *options.runs):
            (home := folder / f"ledger-{runs}").mkdir()
            multiply(shop / LEDGER, home / "ledger.sqlite", stories, runs)
            ENVIRONMENT["REVIEW_LOOP_HOME"], page = str(home), folder / f"{runs}.html"
            seconds = min(cpu_seconds([*REVIEW_LOOP, "dashboard", "--output", str(page)], shop) for _ in range(3))
            sizes = (f"{each.stat().st_size / 1e6:.2f} MB" for each in (home / "ledger.sqlite", page))
            rows.append([f"{runs:,}", *sizes, f"{seconds:.2f} s", f"{1000 * seconds / runs:.2f} ms" if runs else ""])
    print_table(["Runs", "Ledger", "Page (target: under 5 MB)", "CPU time, best of 3", "For each run"], *rows)


if __name__ == "__main__":
    main()
