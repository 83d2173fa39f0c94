"""Reading the dashboard, shared by its tests."""

import sqlite3
from contextlib import closing

from loop import run
from panel.ledgers import LEDGER


def figures(repo, *arguments):
    return run(repo, "dashboard", "dashboard", *arguments)


def written(repo, *arguments, name="page.html"):
    file = repo.path.parent / name
    done = repo.run("dashboard", "--output", file, *arguments)
    assert done.code == 0, done.err
    return file.read_bytes().decode()


def reviewer(document, name, model=""):
    return next(x["total"] for x in document["reviewers"] if x["name"] == name and model in (x["detail"] or ""))


def some_of(measures, names):
    return [measures[name] for name in names.split()]


def edit_ledger(repo, statement, *values):
    with closing(sqlite3.connect(repo.path / LEDGER)) as ledger, ledger:
        ledger.execute(statement, values)
