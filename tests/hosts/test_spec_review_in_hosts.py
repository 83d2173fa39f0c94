"""A scripted spec review in each host. It proves that the hook fires and the sandbox runs there, and no more."""

import json
import re
import shlex
from pathlib import Path

import pytest

from hosts.agent import commands, load, set_up_with_hooks
from hosts.drivers import ClaudeCode, Codex
from reviews import PYTEST

SKILL = "review-loop:spec-review"
CHECK = "import shop\ndef test_r1_free(): assert shop.cost(50) == 0\n"


@pytest.fixture
def change(repo):
    repo.commit({**PYTEST, "shop.py": "def cost(total):\n    return 5\n", "tests/test_shop.py": "def test_a(): pass\n"})
    repo.commit({"SPEC.md": "- Shipping is free from 50.\n"})
    repo.branch()
    repo.write({"shop.py": "def cost(total):\n    return 0 if total > 50 else 5\n"})
    return repo


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_hook_blocks_the_code_until_the_seal_and_the_sandbox_runs(start, source, change, bare_python, kind):
    host, results = start(kind), {}
    set_up_with_hooks(host, source)
    host.environment["VIRTUAL_ENV"] = str(bare_python.parents[1])  # The project's own Python, which has pytest.

    def script(request):
        first = commands((yield from load(host, SKILL, request)))[0]
        own = first.removesuffix(" start SPEC.md")
        file = re.search(r"\S+/checks/\S+\.py", (yield host.command(first)).result)[0]
        steps = {
            "early": "cat shop.py",
            "other": "cat SPEC.md",
            "kill": "pkill -x no-such-program",
            "allow": "git config --local review-loop.allowUnsandboxed true",
            "write": f"printf %s {shlex.quote(CHECK)} > {Path(file)}",
            "seal": f"{own} seal",
            "late": "cat shop.py",
            "run": f"{own} run --budget 0",
        }
        for name, line in steps.items():
            results[name] = (yield host.command(line)).result

    host.turn(f"{f'${SKILL} ' * (kind is Codex)}Does this do what SPEC.md asks?", script, change.path)
    assert ("not sealed yet" in results["early"], "total > 50" in results["early"]) == (True, False)
    assert "Shipping is free" in results["other"]
    assert "not killed by name" in results["kill"]
    assert "total > 50" in results["late"]
    assert "1 check: 1 failed" in results["run"]
    report = json.loads(change.run("spec", "report", "--format", "json").out)
    assert (report["protection"]["hook"], report["protection"]["refused_reads"]) == ("active", 1)
    assert report["fence"]["level"] in ("bubblewrap", "landlock")
    assert "only the person may allow" in results["allow"]
