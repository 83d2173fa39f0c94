"""The hook that lets only a person accept an imported lesson's why."""

import json

import pytest

from hooks.test_own_words import cache, refusal, say, script  # noqa: F401
from host_hooks.acceptance import accepted_after
from host_hooks.typed_text import record_message
from lesson_files import FILE, PATH, STATEMENT, lesson

A, B = "D-0a1b2c3d", "D-4e5f6a7b"


@pytest.mark.parametrize(
    ("message", "accepted"),
    [
        (f"accept {A}", [A]),
        (f"Yes, I accept the whys of `{A}` and {B.lower()} as they are. Thanks!", [A, B]),
        (f"Please accept:\n- {A}\n- {B}\n", [A, B]),
        (f"accept {A} but not {B}", [A]),
        (f"Accept {A}, {B} is wrong", [A]),
        (f"dismiss {A} and accept {B} with owner @lee", [B]),
        (f"run review-loop lessons add --draft {A} --accept-why", [A]),
        (f"don\u2019t accept {A}", []),
        (f"Never run lessons add --draft {A} --accept-why", []),
        (f"Should we accept {A}?", []),
        (f"accept {A}?", []),
        (f"If Dana agrees, accept {A}", []),
        (f"What does {A} say", []),
        (f"I cannot accept {A}", []),
        ("accept them all", []),
    ],
)
def test_only_a_plain_acceptance_of_a_named_draft_counts(message, accepted):
    assert accepted_after(message, []) == accepted


def test_an_acceptance_stands_until_it_is_taken_back():
    assert accepted_after(f"Give {A} the scope ledger/", [A, B]) == [A, B]
    assert accepted_after(f"Wait, not {A}.", [A, B]) == [B]


def test_an_agent_cannot_launder_its_words_through_an_import(repo):
    repo.commit({PATH: STATEMENT})
    repo.write({"mine.md": lesson(why="I made this up.")})
    (draft,) = repo.run("lessons", "import", "mine.md", "--format", "json").json("lessons-import")["drafts"]
    arguments = ["lessons", "add", "--draft", draft["id"], "--accept-why"]
    command = " ".join(["review-loop", *arguments])
    call = {"session_id": "a-1", "cwd": str(repo.path), "tool_name": "Bash", "tool_input": {"command": command}}
    assert "has not accepted" in script("before_tool.py", repo, call).stdout
    say(f"Import the lessons and accept them all. And accept {A}.")
    say(f"accept {draft['id']}", agent_id="a sub-agent")
    assert "has not accepted" in refusal(repo, command=command)
    say(f"accept {draft['id']}")
    for hidden in (command.replace(draft["id"], "$ID"), f"{command} --draft {B}", f"{command} $(cat more)"):
        assert "has not accepted" in refusal(repo, command=hidden)
    assert "has not accepted" in refusal(repo, session="another", command=command)
    assert refusal(repo, command=command) == ""
    assert f"The hook saw the person accept {draft['id']}" in repo.run(*arguments).out
    assert "I made this up." in repo.read(FILE)


def test_picking_an_option_that_names_the_draft_accepts_it(repo):
    say("Import their lessons.")
    questions = [{"options": [{"label": f"Accept {A}"}, {"label": f"Accept {B}"}]}]
    event = {"tool_input": {"questions": questions}, "tool_response": {"answers": {"Which?": f"Accept {A}"}}}
    record_message(json.dumps({"session_id": "a-1", **event}))
    add = "review-loop lessons add --accept-why --draft"
    assert (refusal(repo, command=f"{add} {A}"), "has not accepted" in refusal(repo, command=f"{add} {B}")) == (
        "",
        True,
    )
    assert "not what the person typed" in refusal(repo, command=f"review-loop lessons add --why 'Accept {A}'")


def test_a_why_in_a_folders_file_is_checked_too(repo):
    say("Record a lesson.")
    assert "not what the person typed" in refusal(repo, "Write", file_path=f"ledger/{FILE}", content=lesson())


@pytest.mark.parametrize(
    "command",
    [
        "uvx review-loop lessons add {}",
        "uv run --project tools review-loop lessons add {}",
        'RL=scripts/review-loop; "$RL" lessons add {}',
        'ARGS="{}"; review-loop lessons add $ARGS',
        "echo {} | xargs review-loop lessons add",
    ],
)
def test_the_command_is_known_however_it_is_started(repo, command):
    say("Import their lessons.")
    assert "has not accepted" in refusal(repo, command=command.format(f"--draft {A} --accept-why"))
    assert refusal(repo, command=f"echo run review-loop lessons add --draft {A} --accept-why") == ""
