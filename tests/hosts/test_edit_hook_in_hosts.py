"""In each host, a scripted model edits a lesson's lines. It proves when the lesson arrives, not that it is heeded."""

import pytest

from hosts.agent import set_up_with_hooks
from hosts.drivers import ClaudeCode, Codex
from hosts.models import Call
from lesson_files import FILE, PATH, STATEMENT, lesson, teach

OLD = STATEMENT.split("\n")[13]
NEW = OLD.replace("EVEN", "UP")
PATCH = f"*** Begin Patch\n*** Update File: statement.py\n@@\n-{OLD}\n+{NEW}\n*** End Patch"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_lesson_comes_before_the_edit_and_the_retry_goes_through(start, source, repo, kind):
    teach(repo)
    host, file, seen = start(kind), repo.path / PATH, []
    set_up_with_hooks(host, source)
    edit = host.command(f"cd ledger && apply_patch <<'EOF'\n{PATCH}\nEOF")
    if kind is ClaudeCode:
        host.headless = ("--permission-mode", "acceptEdits", "-p")
        edit = Call("Edit", {"file_path": str(file), "old_string": OLD, "new_string": NEW})

    def script(_):
        if kind is ClaudeCode:
            yield Call("Read", {"file_path": str(file)})
        for _ in range(2):
            request = yield edit
            seen.append((request.text.count("Why: the bank does."), NEW in file.read_text()))

    host.turn("Round half up.", script, repo.path)
    assert seen == [(1, False), (1, True)]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_the_lesson_comes_once_after_a_shell_command_even_if_it_fails(start, source, repo, kind):
    teach(repo)
    trigger = lesson(2, "Name the fields", scope="`**/*.py`", why="it lost an update.", when="`$X.save()`")
    repo.commit({FILE: repo.read(FILE) + trigger})
    host, seen = start(kind), []
    set_up_with_hooks(host, source)
    commands = f"sed -i s/=ROUND_HALF_EVEN/=ROUND_UP/ {PATH}; false", "echo 'user.save()' > new.py", f"echo a >> {PATH}"

    def script(_):
        for command in commands:
            request = yield host.command(command)
            seen.append((request.text.count("Why: the bank does."), request.text.count("At new.py:1, the change adds")))

    host.turn("Round up.", script, repo.path)
    assert seen == [(1, 0), (1, 1), (1, 1)]
