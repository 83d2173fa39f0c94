"""The sandbox as a user of the command line meets it."""

import json
import os
import subprocess
import sys

import pytest
from sandboxed import eventually, every_file, running

from repos import PROJECT
from reviews import PYTEST

WRECKING = """
import os, pathlib, subprocess, sys, time
import shop

def test_cost():
    assert shop.cost(1) == 5
    pathlib.Path("notes.txt").unlink(missing_ok=True)
    subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)", {word!r}], start_new_session=True)
    if shop.cost(50) != 0:  # Only with a mutant in place.
        pathlib.Path("mutated").touch()
        time.sleep(60)
"""


def test_kill_9_leaves_the_tree_as_it_was_and_no_process_and_the_next_run_sweeps_up(
    repo, each_level, bystander, scratch, tmp_path
):
    word = str(tmp_path / "child")
    repo.commit({**PYTEST, "notes.txt": "", "test_shop.py": WRECKING.format(word=word)})
    repo.write({"shop.py": "def cost(total):\n    return 0 if total >= 50 else 5\n"})
    before = every_file(repo.path)
    command = [sys.executable, "-P", "-m", "review_loop", "mutate", "--jobs", "1"]
    environment = os.environ | {"PYTHONPATH": str(PROJECT / "scripts")}
    with subprocess.Popen(command, cwd=repo.path, env=environment, stderr=subprocess.DEVNULL) as review:
        was_at_work = eventually(lambda: list(scratch.glob("*/in/repo/mutated")) and running(word))
        review.kill()
    assert was_at_work
    assert eventually(lambda: not running(tmp_path)), [each.info for each in running(tmp_path)]
    assert bystander.poll() is None
    assert len(os.listdir(scratch)) == 1

    report = repo.run("mutate", "--test", "true", "--jobs", 1, "--format", "json").json("mutate")
    assert report["fence"]["level"] == ("process" if each_level == "unsandboxed" else each_level)
    assert os.listdir(scratch) == []
    assert every_file(repo.path) == before


MISBEHAVING = """
import time
import shop

def test_mode():
    if shop.mode() == "hang":
        time.sleep(30)
    if shop.mode() == "flood":
        print("x" * 3_000_000, flush=True)
        time.sleep(30)
    if shop.mode() == "eat":
        kept = b"x" * 250_000_000
        time.sleep(30)
"""


@pytest.fixture
def modes(repo):
    limits = {"seconds": 20, "memory_mb": 200, "output_mb": 1}
    repo.commit({**PYTEST, "test_shop.py": MISBEHAVING, ".review-loop.yml": json.dumps({"tests": {"limits": limits}})})
    return lambda mode: repo.write({"shop.py": f'def mode():\n    return "{mode}"\n'})


@pytest.mark.parametrize(("mode", "said"), [("flood", "printing over 1 MB"), ("eat", "using over 200 MB")])
def test_a_suite_that_passes_a_limit_with_no_mutant_says_which(repo, modes, scratch, mode, said):
    modes(mode)
    result = repo.run("mutate", "--jobs", 1, "--plain")
    assert (result.code, said in result.err) == (3, True), result.err
    assert (running(scratch), os.listdir(scratch)) == ([], [])


def test_mutants_that_hang_flood_or_eat_memory_do_not_lose_the_others(repo, modes, scratch, tmp_path):
    modes("calm")
    options = []
    for mode in ("hang", "flood", "eat", "still"):
        patch = tmp_path / f"{mode}.diff"
        patch.write_text(f'--- a/shop.py\n+++ b/shop.py\n@@\n-    return "calm"\n+    return "{mode}"\n')
        options += ["--plant", patch]
    report = repo.run("mutate", "--jobs", 1, "--format", "json", *options).json("mutate")
    outcomes = {each["after"].split('"')[1]: each["outcome"] for each in report["mutants"] if each["kind"] == "patch"}
    assert (outcomes.pop("hang"), outcomes.pop("still"), report["complete"]) == ("timeout", "survived", True)
    assert outcomes.keys() == {"flood", "eat"}
    assert set(outcomes.values()) <= {"caught", "timeout"}
    assert (running(scratch), os.listdir(scratch)) == ([], [])
