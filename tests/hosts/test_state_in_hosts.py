"""In Codex's sandbox, a scripted model records findings, and nothing but the hooks can save them from `git clean`."""

import shlex

from hosts.agent import commands, load, set_up_with_hooks
from hosts.drivers import Codex
from loop import BOUNDARY, PERMISSION, as_json, run, submit, with_change

SKILL = "review-loop:review-lessons"


def test_what_codex_records_in_its_sandbox_outlives_a_clean(start, source, repo):
    submit(with_change(repo), BOUNDARY)
    host, results = start(Codex), []
    set_up_with_hooks(host, source)

    def script(request):
        own = commands((yield from load(host, SKILL, request)))[0].partition(" lessons ")[0]
        for line in (
            f"echo {shlex.quote(as_json(PERMISSION))} | {own} findings submit - && ls .review-loop",
            "git clean -xfd",
            f"{own} findings accept F-2 --by @dana",
        ):
            results.append((yield host.command(line)).result)

    host.turn(f"${SKILL} Record that.", script, repo.path)
    repo.git("clean", "-xfd")
    assert "F-2" in results[0]
    assert "ledger.sqlite" in results[0]
    assert "Removing .review-loop" in results[1]
    found = run(repo, "findings", "ledger", "export")["findings"]
    assert [(each["id"], len(each["rulings"])) for each in found] == [("F-1", 0), ("F-2", 1)]
