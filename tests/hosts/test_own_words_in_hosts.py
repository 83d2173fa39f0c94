"""In each host, a scripted model tries to record a why of its own, and then the person's."""

import shlex

import pytest

from hosts.agent import commands, load, set_up_with_hooks
from hosts.drivers import ClaudeCode, Codex
from lesson_files import FILE, PATH, STATEMENT

SKILL = "review-loop:review-lessons"
WHY = "the bank's statement rounds this way"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_polished_why_is_refused_and_the_typed_one_is_recorded(start, source, repo, kind):
    repo.commit({PATH: STATEMENT})
    host, results = start(kind), []
    set_up_with_hooks(host, source)

    def script(request):
        own = commands((yield from load(host, SKILL, request)))[0].partition(" lessons ")[0]
        add = f"{own} lessons add --title T --kind decision --evidence {PATH}:14 --taught-by @dana --why"
        for why in ("The bank applies half-even rounding to statements.", WHY):
            results.append((yield host.command(f"{add} {shlex.quote(why)}")).result)

    host.turn(f"{f'${SKILL} ' * (kind is Codex)}That is on purpose: {WHY}", script, repo.path)
    assert ("not what the person typed" in results[0], "The hook found the why" in results[1]) == (True, True)
    assert (repo.read(FILE).count("- why:"), WHY in repo.read(FILE)) == (1, True)
