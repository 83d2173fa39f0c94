"""Triggers and folders' lessons in every export."""

import pytest

from lesson_files import FILE, lesson, refused
from lessons.exporting.test_export import COPILOT, FILES, export, instructions
from taught_shop import FEES, PATTERN, taught, triggered

EXCEPTION = {"kind": "exception", "expires": "2999-01-01"}


def line_of(repo, name, identifier):
    (line,) = (line for line in repo.read(name).splitlines() if f"**{identifier} " in line)
    return line


def test_every_target_states_the_trigger_and_the_folder(repo):
    folder = triggered(4, "Refunds are logged", "removes `audit($$$)`", scope="api/*.py")
    repo.commit(taught(repo, files={f"pay/{FILE}": folder, "pay/api/a.py": ""}))
    export(repo, *FILES)
    for name in FILES.values():
        assert f"`**/*.py`; only where a change adds code that matches `{PATTERN}` (`$NAME` is" in repo.read(name)
        assert "pay/api/*.py`; only where a change removes code that matches `audit($$$)`" in repo.read(name)
        assert f"; from `pay/{FILE}`;" in line_of(repo, name, "L-004")
    assert ("pay/api/*.py" in [x["path"] for x in instructions(repo)], "pay/api/*.py" in repo.read(COPILOT)) == (1, 1)
    export(repo, *FILES, "--check")
    repo.write({f"pay/{FILE}": folder.replace("audit", "log")})
    assert repo.run("lessons", "export", *FILES, "--check").out.count("Differs in L-004") == len(FILES)


@pytest.mark.parametrize("when", ["`print($$$)`", None])
def test_a_pin_never_widens_an_exception(repo, when):
    pin = f"shop/fees.py:7 @ {repo.commit({'shop/fees.py': FEES, 'jobs/a.py': ''})[:7]}"
    fields = {"scope": "jobs/", "evidence": pin, "when": when}
    repo.commit({FILE: lesson(1, **fields, **EXCEPTION) + lesson(2, **fields)})
    export(repo, "agents")
    exception, decision = (line_of(repo, "AGENTS.md", each) for each in ("L-001", "L-002"))
    assert ("fees.py" in exception, "fees.py" in decision, "only where" in exception) == (False, True, bool(when))


def test_a_lesson_goes_out_with_its_whole_trigger_or_not_at_all(repo):
    long = ", ".join(f"`call_{n}('{'x' * 250}')`" for n in range(16))
    text = triggered(1, "Long", long, **EXCEPTION) + triggered(2, "Broken", "`def (((`", **EXCEPTION)
    repo.commit({FILE: text + triggered(3, "Odd", "`` `a` @b --> ``", scope="*.txt"), "a.py": "", "a.txt": ""})
    done = export(repo, "copilot", "coderabbit")
    assert ([x["no_room"] for x in done["targets"]], done["inactive"][0]["id"]) == ([["L-001"], []], "L-002")
    assert "`` `a` \\@b --> ``" in repo.read(COPILOT)


def test_a_folders_lessons_file_is_never_a_target(repo):
    repo.commit({f"pay/{FILE}": lesson(scope="**"), "REVIEW.md": f"See @pay/{FILE}\n"})
    assert f"also imports pay/{FILE}" in repo.run("lessons", "export", "claude").err
    (repo.path / "AGENTS.md").symlink_to(f"pay/{FILE}")
    refused(repo.run("lessons", "export", "agents"), "which an export never writes")


def test_a_folders_file_that_cannot_be_read_stops_the_export(repo):
    repo.commit({FILE: lesson(scope="**"), f"pay/{FILE}": lesson(2, "Caf\u00e9").encode("latin-1")})
    refused(repo.run("lessons", "export", "agents"), f"pay/{FILE}")
