"""Does the service lose or double anything under `kill -9`, and how fast does it answer meanwhile?

GitHub is the tests' loopback one, and the model is scripted. Requests are timed in a process of their own. It runs on
the development packages, with REVIEW_LOOP_TEST_GITHUB set as `.ci/run` sets it.
"""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import quantiles

from clones import ENVIRONMENT
from scripted import scripted_model
from tables import print_table

sys.path += [str(Path(__file__).resolve().parent.parent / each) for each in ("scripts", "tests/bot")]

from hub import Hub
from serving import Service, ask
from storm import Storm

from panel.scripts import INJECTION, panel


def measure(folder: Path, database: str, deliveries: int, kills: int) -> list[object]:
    started = []
    with Hub(folder / "hub") as hub, ProcessPoolExecutor(1, get_context("spawn")) as timer:

        def start(home: int) -> Service:
            started.append(Service(hub, folder / f"service-{home}", "--lease", 15, database=database))
            return started[-1]

        try:
            storm = Storm(hub, start, workers=2 if database else 1)
            storm.run(deliveries, kills, lambda *request: timer.submit(ask, *request).result(), patience=1800)
            faults = storm.audit(database, inline=1)
        finally:
            for each in started:
                each.kill()
    webhook, health = (quantiles(storm.seconds[path], n=100)[98] for path in ("/webhook", "/health"))
    return [
        "PostgreSQL, 2 workers" if database else "SQLite",
        f"{deliveries} ({deliveries - len(storm.sent)})",
        len(hub.pulls),
        f"{storm.kills} ({storm.resumed})",
        *(faults[name] for name in ("lost", "doubled", "wrong gate")),
        len(hub.violations),
        f"{webhook / health:.2f}x ({webhook * 1000:.0f} ms, {health * 1000:.0f} ms)",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="An empty database. Without it, SQLite.")
    parser.add_argument("--deliveries", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=20)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, scripted_model(panel(general=[INJECTION])):
        os.environ.clear()
        os.environ.update(ENVIRONMENT)
        row = measure(Path(folder), given.postgres or "", given.deliveries, given.kills)
    counts = ["Deliveries (repeats)", "Pull requests", "Kills (tasks resumed)", "Lost", "Doubled", "Wrong gates"]
    print_table(["Queue", *counts, "Outside the description", "p99, webhook to health"], row)


if __name__ == "__main__":
    main()
