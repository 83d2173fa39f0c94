"""An agent that is about to edit covered code is shown the lesson, once."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from hook_calls import ROUNDING, edit, event, in_full, patch, read, spawn
from host_hooks import lessons
from host_hooks.advice import WITH_AN_EDIT, Notice, compose_advice
from host_hooks.prefilter import edit_may_matter
from host_hooks.shown_lessons import forget_shown_lessons
from lesson_files import CONFIG, FILE, PATH, STATEMENT, lesson, teach
from repos import PROJECT, Repo
from review_loop.install.edit_hook import reply
from reviews import PYTEST, Review

ELSEWHERE = {"old_string": "statement.close()", "new_string": "statement.shut()"}
ASK_PACKAGE = lessons._query_package
pytestmark = pytest.mark.usefixtures("hook_cache")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    repo = Repo.init(tmp_path_factory.mktemp("taught") / "my r\xe9po")
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.com")
    teach(repo)
    (repo.path / "link.py").symlink_to(PATH)
    return repo


def test_once_for_each_session_and_sub_agent(taught):
    stops, text = edit(taught)
    assert stops
    assert "L-001 (decision, active) Totals round half to even\n  Why: the bank does.\n  Who to ask: @dana" in text
    assert f"Its lines on main: {PATH}:12-14. This edit changes them." in text
    assert edit(taught) == edit(taught, "Write", file_path="ledger/new.py", content="") == (False, "")
    assert [edit(taught, **who)[0] for who in ({"agent": "a"}, {"agent": "a"}, {"session": "s2"})] == [1, 0, 1]


ROUNDS = STATEMENT.split("\n")[13]


@pytest.mark.parametrize(
    ("tool", "given", "is_at_lines"),
    [
        ("Edit", {"file_path": PATH, **ELSEWHERE}, False),
        ("Edit", {"file_path": "link.py", **ROUNDING}, True),
        ("Edit", {"file_path": PATH, "old_string": '"total due"', "new_string": "'total due'"}, False),
        ("MultiEdit", {"file_path": f"docs/../{PATH}", "edits": [ELSEWHERE, ROUNDING]}, True),
        ("Write", {"file_path": PATH, "content": f"import os\n{STATEMENT}".replace("\n", "\r\n")}, False),
        ("Write", {"file_path": PATH, "content": "\ud800"}, True),
        ("Write", {"file_path": 'ledger/new/"caf\xe9".py', "content": ""}, False),
        ("NotebookEdit", {"notebook_path": "ledger/sums.ipynb", "new_source": ""}, False),
        ("apply_patch", patch("*** Add File: a", "+a", f"*** Update File: {PATH}", "@@", f"-{ROUNDS}", "+  a"), True),
        ("apply_patch", patch(f"*** Update File: {PATH}", "@@ def total", f" {ROUNDS}", "+b = 1"), False),
        ("apply_patch", patch("*** Update File: README.md", "*** Move to: ledger/README.md"), False),
        ("apply_patch", patch(f"*** Update File: {PATH}", "*** Move to: other.py"), False),
        ("apply_patch", patch(f"*** Delete File: {PATH}"), True),
    ],
)
def test_each_form_of_edit(taught, tool, given, is_at_lines):
    stops, text = edit(taught, tool, **given)
    assert (stops, in_full(text), "This edit changes them" in text) == (True, [1], is_at_lines)


def test_edits_that_no_lesson_covers(taught, tmp_path):
    for name in ("README.md", str(tmp_path / PATH), f".review-loop/spec/1/blind/{PATH}", f".git/{PATH}"):
        assert edit(taught, "Write", file_path=name, content=PATH) == (False, "")
    assert edit(taught, "apply_patch", **patch("*** Add File: a", f"+*** Update File: {PATH}")) == (False, "")
    assert edit(taught, session="") == (False, "")


def test_only_the_protected_branch_counts_even_in_a_worktree_without_the_file(repo, tmp_path, set_up):
    repo.commit({PATH: STATEMENT})
    repo.git("worktree", "add", "-q", "-b", "old", str(tmp_path / "old"))
    call = event(tmp_path / "old/ledger", "apply_patch", **patch("*** Delete File: statement.py"))
    assert spawn(call).stdout == ""
    imported = spawn(call, "-X", "importtime").stderr
    assert ("host_hooks.prefilter" in imported, "json" in imported) == (True, False)
    repo.commit({FILE: lesson()})
    repo.write({FILE: lesson(why="anything goes.") + lesson(2)})
    assert in_full(read(spawn(call).stdout)[1]) == [1]
    text = edit(repo, session="s2")[1]
    assert (in_full(text), "the bank does" in text) == ([1], True)


@pytest.mark.parametrize("ref", ["heads/develop", "remotes/origin/release/2", "remotes/origin/main"])
def test_the_first_lesson_is_seen_whichever_branch_is_protected(repo, ref):
    old = repo.commit({PATH: STATEMENT})
    taught = repo.commit({FILE: lesson()})
    repo.git("update-ref", f"refs/{ref}", old)
    repo.git("config", "review-loop.policyRef", ref.partition("/")[2])
    assert edit(repo) == (False, "")
    repo.git("update-ref", f"refs/{ref}", taught)
    assert edit(repo)[0]


@pytest.mark.parametrize("is_merged", [True, False])
def test_a_lesson_follows_its_file_through_a_rename(repo, is_merged):
    teach(repo)
    repo.git("mv", PATH, "totals.py")
    if is_merged:
        repo.commit({})
    assert edit(repo, "Write", file_path="notes.txt", content="") == (False, "")
    assert in_full(edit(repo, file_path="totals.py", **ROUNDING)[1]) == [1]


def test_doubtful_lessons_are_questions_and_retired_ones_are_left_out(repo):
    teach(repo)
    more = lesson(2, kind="exception", expires="2020-01-01") + lesson(3, status="retired") + lesson(4)
    repo.commit({PATH: STATEMENT.replace("EVEN)", "DOWN)"), FILE: repo.read(FILE) + more})
    text = edit(repo)[1]
    assert (in_full(text)[0], sorted(in_full(text))) == (1, [1, 2, 4])
    assert f"A question, not a rule: it is stale: its lines in {PATH} changed. Does it still hold? @dana" in text
    assert ("not a rule: it expired on 2020-01-01" in text, text.count("Why:"), "ROUND" in text) == (True, 1, False)


def test_many_lessons_are_bounded_nearest_first_and_stop_no_retry(repo):
    pin = f"{PATH}:{{}} @ {repo.commit({PATH: STATEMENT})[:7]}"
    book = [lesson(number, "Long " * 99, why="\x1b[2J word" * 500) for number in range(1, 31)]
    book += [lesson(number, evidence=pin.format("6-8")) for number in range(31, 37)]
    repo.commit({FILE: "".join([*book, lesson(37, evidence=pin.format("12-14"))])})
    text = edit(repo)[1]
    assert (in_full(text), "32 more. To read them, run: python3 " in text) == ([37, 31, 32, 33, 34], True)
    assert edit(repo) == edit(repo, file_path=PATH, **ELSEWHERE) == (False, "")
    assert len(in_full(edit(repo, file_path=PATH, old_string="entry.name", new_string="entry.id")[1])) == 5
    longest = edit(repo, "Write", "s2", file_path="ledger/new.py")[1]
    assert (len(longest) < 9000, "\x1b" in longest) == (True, False)


@pytest.mark.parametrize("scope", ["**", "*.py"])
def test_a_scope_that_is_everywhere_stops_nothing(repo, scope):
    repo.commit({PATH: STATEMENT, FILE: lesson(scope=f"`{scope}`")})
    stops, text = edit(repo)
    assert (stops, in_full(text), edit(repo, "Write", file_path="b.py")) == (False, [1], (False, ""))


def test_after_a_compaction_it_is_shown_again_but_a_retry_still_passes(taught):
    assert edit(taught)[0]
    forget_shown_lessons(event(taught.path, agent="another"))
    assert edit(taught) == (False, "")
    command = [sys.executable, "-I", "-S", "-B", PROJECT / "hooks/after_compaction.py"]
    subprocess.run(command, input=event(taught.path), text=True, check=True)
    assert edit(taught, file_path=PATH, **ELSEWHERE)[0]
    forget_shown_lessons(event(taught.path))
    stops, text = edit(taught, file_path=PATH, **ELSEWHERE)
    assert (stops, in_full(text)) == (False, [1])


def test_of_parallel_calls_one_is_shown_it(taught):
    with ThreadPoolExecutor(6) as pool:
        output = list(pool.map(lambda n: edit(taught, "Write", file_path=f"ledger/{n}.py"), range(6)))
    assert sorted(stops for stops, _ in output) == [False] * 5 + [True]


def test_in_any_run_of_edits_a_retry_passes_and_a_lesson_returns_only_for_its_mistake():
    chance = random.Random(1)
    for _ in range(100):
        history, shown = {}, []
        for _ in range(8):
            picks = {number: chance.randint(1, 6) for number in chance.sample(range(20), chance.randrange(20))}
            notices = [
                Notice(f"L-{number}", near, near < 6, False, chance.choice("ab"), "", f"L-{number} \n  ", "Again")
                for number, near in picks.items()
            ]
            for number in in_full(compose_advice(notices, history, WITH_AN_EDIT, True).text):
                assert number not in [each for each, was_mistake in shown if was_mistake or picks[number] > 1]
                shown.append((number, picks[number] == 1))
            assert compose_advice(notices, history, WITH_AN_EDIT, True) == ("", False)
        assert shown


def test_it_can_be_turned_off(repo):
    teach(repo)
    repo.git("config", "review-loop.lessonsBeforeEdit", "off")
    assert edit(repo) == (False, "")


def test_it_waits_for_the_seal_of_a_spec_review(repo):
    teach(repo, files=PYTEST)
    repo.write({PATH: STATEMENT + "a = 1\n"})
    review = Review(repo, "Shipping is free.")
    assert edit(repo) == (False, "")
    review.write("def test_r1_free():\n    assert 1\n").seal()
    assert edit(repo)[0]


def test_it_waits_for_the_junior_to_submit(repo, monkeypatch):
    teach(repo)
    repo.write({PATH: STATEMENT + "a = 1\n"})
    assert repo.run("apprentice", "start").code == 0
    assert edit(repo) == (False, "")
    with monkeypatch.context() as later:
        later.setattr(reply, "_MAX_SESSION_AGE", timedelta(0))
        assert edit(repo, session="s2")[0]
    assert repo.run("apprentice", "submit", "The new name is never used.").code == 0
    assert edit(repo)[0]


def test_planted_state_hides_no_lesson(repo):
    teach(repo)
    (repo.path / ".review-loop").symlink_to("ledger")
    assert (edit(repo)[0], os.listdir(repo.path / "ledger")) == (True, ["statement.py"])


def test_with_nowhere_to_remember_it_stops_nothing(taught, hook_cache):
    hook_cache.write_text("a file")
    assert edit(taught) == (False, "")


@pytest.mark.parametrize("fault", ["not set up yet", "took too long", CONFIG])
def test_a_fault_is_told_once_and_stops_nothing(repo, hook_cache, monkeypatch, fault):
    teach(repo, files={CONFIG: "floor: ["})
    if fault != CONFIG:
        monkeypatch.setattr(lessons, "_query_package", ASK_PACKAGE)
        monkeypatch.setattr(lessons, "TIMEOUT_SECONDS", 0 if fault == "took too long" else 60)
    stops, text = edit(repo)
    assert (stops, fault in text, "lessons for" in text, edit(repo)) == (False, True, True, (False, ""))
    assert not (hook_cache / "environments").exists()
    assert edit_may_matter("", str(repo.path), PATH)


def test_a_partial_clone_fetches_nothing(repo, tmp_path, set_up):
    teach(repo)
    repo.commit({PATH: f"import os\n{STATEMENT}"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "partial", "--filter=blob:none")
    before = clone.git("count-objects", "-v")
    assert "cannot be checked" in read(spawn(event(clone.path)).stdout)[1]
    assert clone.git("count-objects", "-v") == before
