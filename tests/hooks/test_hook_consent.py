"""An agent cannot allow a run with no sandbox for the person."""

import json

import pytest

from host_hooks.tool_call import respond_to_call
from review_loop.spec.sandbox.backends import UNSANDBOXED_SETTING
from reviews import hook

SETS = [
    f"git config --local {UNSANDBOXED_SETTING} true",
    f"git config {UNSANDBOXED_SETTING.lower()} 1 && review-loop mutate",
    f"git -C . config set --type=bool '{UNSANDBOXED_SETTING.upper()}' yes",
    f"git config --file .git/config --add {UNSANDBOXED_SETTING} on",
    f'bash -c "cd .; git config {UNSANDBOXED_SETTING} true"',
    f"KEY={UNSANDBOXED_SETTING}; git config $KEY true",
    f"echo {UNSANDBOXED_SETTING} true | xargs git config",
    "printf '[review-loop]\\nallowUnsandboxed = true\\n' >> .git/config",
    "cd .git && echo 'allowUnsandboxed = true' | tee -a config",
    "cat >> .git/config <<'END'\n[review-loop]\n\tallowUnsandboxed = true\nEND",
    "sed -i 's/allowUnsandboxed = false/allowUnsandboxed = true/' .git/config",
    f"python3 -c \"import subprocess; subprocess.run(['git', 'config', '{UNSANDBOXED_SETTING}', 'true'])\"",
]
HARMLESS = [
    f"git config {UNSANDBOXED_SETTING}",
    f"git config --get {UNSANDBOXED_SETTING}",
    f"git config --unset {UNSANDBOXED_SETTING}",
    f"git config {UNSANDBOXED_SETTING} false",
    "grep allowUnsandboxed .git/config",
    f"echo 'To allow it, run: git config {UNSANDBOXED_SETTING} true'",
    f"git commit -m 'Explain git config {UNSANDBOXED_SETTING} true'",
    "git config user.name Me",
]


def response_to(folder, tool, **tool_input):
    return respond_to_call(json.dumps({"cwd": str(folder), "tool_name": tool, "tool_input": tool_input}), [])


@pytest.mark.parametrize("line", SETS + HARMLESS)
def test_a_command_that_sets_it_is_refused_and_one_that_looks_is_not(tmp_path, line):
    assert ("only the person may allow" in response_to(tmp_path, "Bash", command=line)) == (line in SETS)


@pytest.mark.parametrize(("file", "is_refused"), [(".git/config", True), ("docs/config.md", False)])
def test_so_is_an_edit_of_gits_config(tmp_path, file, is_refused):
    line, path = "allowUnsandboxed = true", str(tmp_path / file)
    answers = [
        response_to(tmp_path, "Write", file_path=path, content=line),
        response_to(tmp_path, "Edit", file_path=path, old_string="[core]", new_string=line),
        response_to(tmp_path, "MultiEdit", file_path=path, edits=[{"old_string": "[core]", "new_string": line}]),
        response_to(
            tmp_path, "apply_patch", command=f"*** Begin Patch\n*** Update File: {file}\n+{line}\n*** End Patch"
        ),
    ]
    assert list(map(bool, answers)) == [is_refused] * 4


def test_the_hook_refuses_it_with_no_review_open(repo):
    assert "only the person may allow" in hook(repo.path, "Bash", command=SETS[0])
