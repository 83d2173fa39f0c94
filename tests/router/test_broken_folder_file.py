"""A folder's lessons file that cannot be read never passes for one with no lessons."""

import json

import pytest

from lesson_files import FILE, refused
from taught_shop import HIT, LOADER, propose

BROKEN = {f"jobs/{FILE}": b"\xff"}


@pytest.mark.parametrize(
    "command", ["route", "review --dry-run", "findings submit -", "spec start -", "apprentice start", "risk backtest"]
)
def test_it_stops_each_command_on_a_change_in_that_folder(repo, command):
    propose(repo, HIT, files=BROKEN)
    refused(repo.run(*command.split(), stdin=json.dumps({"findings": []})), f"jobs/{FILE}")


def test_suggestions_warn_of_it(repo):
    repo.commit(BROKEN | HIT)
    assert f"jobs/{FILE}" in repo.run("lessons", "suggest").err


def test_it_stops_a_drill_in_that_folder(repo):
    repo.commit(BROKEN)
    repo.commit(HIT, "Load the rows")
    fixed = LOADER.replace("Order.objects.create(", "copy(")
    repo.commit({"jobs/load.py": fixed, "tests/test_load.py": "def test_load(): ...\n"}, "Fix the slow import (#12)")
    refused(repo.run("apprentice", "drill"), f"jobs/{FILE}")
