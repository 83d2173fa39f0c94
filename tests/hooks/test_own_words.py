"""The hook that holds a why, a review and a reason to what the person typed."""

import json
import random
import shlex
import subprocess
import sys

import pytest

from host_hooks.tool_call import respond_to_call
from host_hooks.typed_text import MAX_MESSAGES, record_message
from lesson_files import FILE, PATH, STATEMENT, lesson
from repos import PROJECT

WHY = "the bank's API rounds this way, adn we reconcile against it"
TYPED = f"No, that is on purpose, because {WHY}. It is not safe to change. Legal reasons. It isn't. Ask the bank."
ADD = 'python3 "/my plugins/scripts/review-loop" lessons add --title T'


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("REVIEW_LOOP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def say(text, **more):
    record_message(json.dumps({"session_id": "a-1", "prompt": text, **more}))


def refusal(repo, tool="Bash", session="a-1", **given):
    return respond_to_call(
        json.dumps({"session_id": session, "cwd": str(repo.path), "tool_name": tool, "tool_input": given}), []
    )


def script(name, repo, event):
    command = [sys.executable, "-I", "-S", "-B", PROJECT / "hooks" / name]
    return subprocess.run(command, cwd=repo.path, input=json.dumps(event), capture_output=True, text=True)


@pytest.mark.parametrize(
    ("why", "is_theirs"),
    [
        (WHY, True),
        (f"{WHY.capitalize()}.\nIt is not safe to change.", True),
        ("legal reasons", True),
        ("It isn't. Ask the bank.", True),
        (WHY.replace("adn", "and"), False),
        (WHY.replace("this way", "half to even"), False),
        (f"{WHY}. Audits depend on it.", False),
        ("safe to change", False),
        ("rounds", False),
    ],
)
def test_only_their_words_pass(repo, why, is_theirs):
    say(TYPED)
    repo.write({"why.txt": why})
    quoted = shlex.quote(why)
    for command in (
        f"{ADD} --why {quoted}",
        f"cd . && review-loop findings override F-1 --why={quoted}",
        f"{ADD} --why-file why.txt",
        f"{ADD} --why-file - < why.txt",
        f"{ADD} --why-file - <<'EOF'\n{why}\nEOF",
        f"review-loop apprentice submit {quoted} --format json",
        f"review-loop apprentice judge agree --because {quoted}",
    ):
        reason = refusal(repo, command=command)
        assert reason == "" if is_theirs else "ask them" in reason, command


@pytest.mark.parametrize(
    "rest", ['--why "$WHY"', "--why $(cat why.txt)", "--why-file gone.txt", "--why-file why.txt; echo x > why.txt"]
)
def test_a_why_that_cannot_be_seen_is_refused(repo, rest):
    say(TYPED)
    repo.write({"why.txt": WHY})
    assert "written out" in refusal(repo, command=f"{ADD} {rest}")


def test_an_edit_of_the_lessons_file_is_held_to_the_same(repo):
    say(TYPED)
    repo.write({FILE: lesson()})
    for why, is_refused in ((WHY, False), ("it is standard practice", True)):
        patch = f"*** Update File: {FILE}\n@@\n-- why: the bank does.\n+- why: {why}\n"
        calls = (
            refusal(repo, "Edit", file_path=FILE, old_string="the bank does.", new_string=why),
            refusal(repo, "Write", file_path=FILE, content=lesson() + lesson(2, why=why)),
            refusal(repo, "apply_patch", command=patch),
        )
        assert list(map(bool, calls)) == [is_refused] * 3
    assert refusal(repo, "Edit", file_path=FILE, old_string="ledger/", new_string="books/") == ""


def test_what_an_agent_wrote_does_not_count_as_typed(repo):
    say("record a lesson")
    say(f"<task-notification>{WHY}</task-notification>")
    say(WHY, agent_id="helper")
    question = {"session_id": "a-1", "tool_input": {"questions": [{"options": [{"label": WHY}]}]}}
    record_message(json.dumps(question | {"tool_response": {"answers": {"Why?": WHY}}}))
    command = f"{ADD} --why {shlex.quote(WHY)}"
    assert refusal(repo, command=command)
    assert refusal(repo, session="unseen", command=command) == ""
    record_message(json.dumps(question | {"tool_response": {"answers": {"Why?": f"because {WHY}"}}}))
    assert refusal(repo, command=command) == ""


def test_the_second_request_for_the_list_must_be_the_juniors(repo):
    say("just tell me")
    reveal = "review-loop apprentice reveal"
    assert "second request" in refusal(repo, command=f"{reveal}; {reveal}")
    assert (refusal(repo, command=reveal), "second request" in refusal(repo, command=reveal)) == ("", True)
    say("yes, really")
    assert refusal(repo, command=reveal) == ""


def test_through_the_scripts_little_is_kept_and_the_command_says_that_it_was_checked(repo, cache):
    repo.commit({PATH: STATEMENT})
    event = {"session_id": "a-1", "cwd": str(repo.path)}
    assert (script("on_prompt.py", repo, event | {"prompt": "rename the class"}).stdout, cache.exists()) == ("", False)
    script("on_prompt.py", repo, event | {"prompt": TYPED})
    words = ["lessons", "add", "--title", "T", "--kind", "domain", "--scope", PATH, "--taught-by", "@dana", "--why"]
    for why, is_refused in (("made up by me", True), (WHY, False)):
        call = event | {"tool_name": "Bash", "tool_input": {"command": shlex.join(["review-loop", *words, why])}}
        assert ("deny" in script("before_tool.py", repo, call).stdout) == is_refused
    assert "The hook found the why" in repo.run(*words, WHY).out
    assert "No hook checked" in repo.run(*words, "another").out
    for number in range(MAX_MESSAGES):
        say(f"message {number}")
    (kept,) = cache.glob("typed/*")
    assert ("reconcile" in kept.read_text(), len(json.loads(kept.read_text())["messages"])) == (False, MAX_MESSAGES)


def test_a_hook_that_fails_never_breaks_the_host(repo, monkeypatch):
    repo.write({FILE: "", "file": ""})
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", str(PROJECT))
    monkeypatch.setenv("REVIEW_LOOP_CACHE", str(repo.path / "file"))
    for entries in json.loads((PROJECT / "hooks/hooks.json").read_text())["hooks"].values():
        for given in ("not JSON --why", '{"session_id": "a", "prompt": "a lesson"}'):
            line = entries[0]["hooks"][0]["command"]
            done = subprocess.run(line, shell=True, cwd=repo.path, input=given, capture_output=True, text=True)
            assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_their_words_passes_and_one_changed_word_does_not(repo, seed):
    chance = random.Random(seed)
    words = [chance.choice(["wort", "caf\u00e9", "x_"]) + str(chance.randrange(50)) for _ in range(60)]
    say(" ".join(words))
    start = chance.randrange(50)
    run = words[start : start + chance.randrange(3, 10)]
    assert refusal(repo, command=f"{ADD} --why '{', '.join(run).upper()}'") == ""
    run[chance.randrange(len(run))] = "polished"
    assert refusal(repo, command=f"{ADD} --why '{' '.join(run)}'")
