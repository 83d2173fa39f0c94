"""Codex's sandbox lets a command read the home folder and write the checkout, so ours must hold inside it."""

import json
import sys

from hosts.drivers import Codex
from repos import PROJECT


def test_a_test_gets_at_neither_the_home_folder_nor_the_checkout(start, repo):
    host = start(Codex)
    (host.home / "keys").write_text("mine")
    prying = f"echo theirs > '{repo.path}/draft.txt'; ! cat '{host.home}/keys'"
    repo.commit({"pry.sh": prying})
    repo.write({"shop.py": "LIMIT = 5\n", "draft.txt": "mine"})
    sandbox = ("sandbox", "-P", ":workspace", "--", "sh", "-c")

    mutate = 'PYTHONPATH="$1" "$0" -P -m review_loop mutate --test "sh pry.sh" --jobs 1 --format json; true'
    report = json.loads(host.run(*sandbox, mutate, sys.executable, PROJECT / "scripts", cwd=repo.path).stdout)
    assert report["fence"]["level"] == "landlock"
    assert (report["complete"], repo.read("draft.txt")) == (True, "mine")

    assert host.run(*sandbox, "sh pry.sh; true", cwd=repo.path).stdout == "mine"
    assert repo.read("draft.txt") == "theirs\n"
