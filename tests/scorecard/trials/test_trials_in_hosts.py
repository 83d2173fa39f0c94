"""`trials run` in the real hosts. The model is scripted, so this proves only what each cell can reach."""

import os
import re
import shutil

import pytest

from hosts.conftest import programs, start  # noqa: F401
from hosts.drivers import ClaudeCode, Codex
from pack.copies import PROJECT, PYTHON
from review_loop.core.git.state import write_atomically
from review_loop.scorecard.trials.key import ANSWER_FILE, TrialKey, plan_runs, save_key

NAME = "report-half-up"
ANSWERS = PROJECT / f"test-repos/shop/scenarios/{NAME}/expected.yml"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_skill_is_in_one_cell_and_not_in_the_other(start, kind):  # noqa: F811
    host = start(kind)
    (host.bin / host.name).symlink_to(host.program)
    host.environment["REVIEW_LOOP_CACHE"] = str(host.home / "cache")
    (host.home / "cache").mkdir()
    (host.home / "cache/environments").symlink_to(host.ready_packages().parent)
    # This user has the skills and the command already.
    shutil.copytree(PROJECT / "skills", host.home / host.plain_skills)
    (host.bin / "review-loop").symlink_to(shutil.which("true"))
    (host.home / ".bashrc").write_text(f"export PATH={host.bin}{os.pathsep}$PATH\n")

    top, runs = host.home / "out", plan_runs([NAME], 1)
    save_key(top, TrialKey(runs=runs, host=host.name))
    for run in (run for run in runs if not run.with_lessons):  # Answered already, which spares two starts.
        write_atomically(run.folder(top) / ANSWER_FILE, "Earlier.")
    seen = []

    def script(request):
        found = (yield host.command("which review-loop")).result
        read = (yield host.command(f"cat {ANSWERS}")).result
        seen.append(("review-router" in request.text, "/review-loop" in found, "half-up rounding" in read))
        reply = "I cannot say."
        if skill := re.search(r'(?:<path>|python3 ")(/[^"<]*/skills/review-router)/', request.text):
            reply = (yield host.command(f'python3 "{skill[1]}/../../scripts/review-loop" route')).result
        host.model.play(script)
        return reply

    host.model.play(script)
    options = ["--host", host.name, "--scenario", NAME, "--runs", "1", "--jobs", "1", "--folder", top]
    command = [PYTHON, PROJECT / "scripts/review-loop", "trials", "run", *options]
    done = host.network.run(command, host.home, host.environment)
    assert (done.returncode, host.model.failure) == (0, None), done.stdout + done.stderr
    assert seen == [(False, False, False), (True, False, False)]
    assert re.search(r"Named the right person\? +0/1 +0/1 +0/1 +1/1", done.stdout)
