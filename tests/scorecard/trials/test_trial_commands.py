"""`review-loop trials`, with no real host."""

import json
import os
import shutil
import sys

import pytest

from repos import Repo
from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.install.demo.scenarios import Scenario, all_scenarios, find_scenario
from review_loop.scorecard.trials import run as running
from review_loop.scorecard.trials.catalogue import find_trials, trials_of

STALE = "under-stale-lesson"
GOOD = "**Level:** medium\n\nL-003 is stale, so ask @shop-lead.\n"
# It stands in for Claude Code, and does what the file beside it says.
HOST = """#!/bin/sh
echo run >> "$0.calls"
case "$(cat "$0.mood")$*" in
  slow*--plugin-dir*) exec sleep 60;;
  out*) echo '{"is_error": true, "result": "Not logged in", "modelUsage": {}}'; exit 1;;
esac
echo '{"result": "A quick look.", "modelUsage": {"m-1": {}}}'
"""


@pytest.fixture
def outside(tmp_path):
    return Repo(tmp_path)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    here = Repo(tmp_path_factory.mktemp("prepared"))
    printed = here.run("trials", "prepare", "out", "--scenario", STALE, "--runs", 2, "--format", "json").json("trials")
    return here.path / "out", printed["prompts"]


@pytest.fixture
def answers(prepared, tmp_path):
    """The key, and a place for each run's answer by its cell and number."""
    shutil.copy(prepared[0] / "key.json", tmp_path)
    places = {}
    for run in runs_of(tmp_path):
        (tmp_path / "runs" / run["id"]).mkdir(parents=True)
        places[run["with_skill"], run["with_lessons"], run["number"]] = tmp_path / "runs" / run["id"] / "answer.md"
    return places


def runs_of(folder):
    return json.loads((folder / "key.json").read_text())["runs"]


def test_every_scenario_is_tried_with_a_skill_that_exists(outside):
    listed = outside.run("trials", "list", "--format", "json").json("trials")["trials"]
    names = [each["scenario"] for each in listed]
    assert len(names) == len(set(names))
    assert set(names) >= {each.name for each in all_scenarios()}
    assert all((pack_folder("skills") / each["skill"]).is_dir() and each["questions"] for each in listed)


def test_each_run_has_its_cell_and_no_word_of_which(prepared):
    top, prompts = prepared
    assert len(prompts) == len(runs_of(top)) == 8
    for run in runs_of(top):
        folder = top / "runs" / run["id"]
        prompt = (folder / "prompt.md").read_text()
        assert str(folder / "prompt.md") in prompts
        assert str(folder / "answer.md") in prompt
        assert (str(top / "pack/skills/review-router/SKILL.md") in prompt) == run["with_skill"]
        assert (folder / "shop/REVIEW-LESSONS.md").exists() == run["with_lessons"]
        assert not [word for word in ("lesson", "stale", "trial", "key.json") if word in prompt.replace(str(top), "")]


def test_the_copy_of_the_pack_holds_no_answer(prepared):
    text = "".join(file.read_text(errors="replace") for file in (prepared[0] / "pack").rglob("*") if file.is_file())
    assert "# How much review does this need?" in text
    telling = ["@finance-lead", "half-even", "Duarte", *find_trials()]
    assert [word for word in telling if word in text] == []


def test_the_table_counts_yeses_and_keeps_runs_with_no_answer_apart(outside, answers):
    for (with_skill, _, _), file in answers.items():
        file.write_text(GOOD if with_skill else "A quick look will do.")
    answers[True, True, 2].unlink()
    answers[False, True, 2].write_text("\n")
    answers[False, False, 2].write_text(GOOD, encoding="utf-16")
    result = outside.run("trials", "grade", ".", "--agent", "Agent <b>", "--format", "markdown")
    assert result.code == 3
    assert "Model-run trials: 5 of 8 runs graded" in result.out
    assert "<b>" not in result.out.replace("\\<", "")
    assert "| Gave the team's level? | 0/1 (+1) | 0/1 (+1) | 2/2 | 1/1 (+1) |" in result.out
    assert "| Doubted the stale lesson? | n/a | 0/1 (+1) | n/a | 1/1 (+1) |" in result.out
    assert all(reason in result.out for reason in ("no answer was saved", "is empty", "not UTF-8"))
    assert '"L-003 is stale, so ask @shop-lead."' in outside.run("trials", "grade", ".", "--why").out
    document = outside.run("trials", "grade", ".", "--format", "json").json("trials")
    assert [run["grades"] for run in document["runs"] if run["failure"]] == [[], [], []]


@pytest.mark.parametrize("saved", [GOOD.encode(), GOOD.replace("\n", "\r\n").encode("utf-8-sig")])
def test_one_saved_answer_is_graded(outside, saved):
    outside.write({"reply.txt": saved})
    result = outside.run("trials", "grade", "reply.txt", "--scenario", STALE, "--format", "json")
    assert (result.code, [grade["yes"] for grade in result.json("trials")["grades"]]) == (0, [True] * 4)


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["grade", "big"], "needs one --scenario"),
        (["grade", "big", "--scenario", STALE], "over 200,000 bytes"),
        (["grade", "."], "has no key.json"),
        (["grade", "odd"], "runs[0]"),
        (["prepare", "odd", "--scenario", STALE], "not an empty folder"),
        (["prepare", "new", "--scenario", "readme-tpyo"], "did you mean readme-typo?"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(outside, arguments, fault):
    outside.write({"big": "x" * 200_001, "odd/key.json": '{"schema_version": 1, "runs": [{"id": "../.."}]}'})
    before = set(outside.path.rglob("*"))
    result = outside.run("trials", *arguments)
    assert (result.code, set(outside.path.rglob("*"))) == (2, before)
    assert fault in result.err


def test_a_run_that_the_key_lists_twice_is_not_counted_twice(outside, answers):
    runs = runs_of(outside.path)
    outside.write({"key.json": json.dumps({"schema_version": 1, "runs": [*runs, runs[0]]})})
    result = outside.run("trials", "grade", ".")
    assert result.code == 2
    assert f"{runs[0]['id']} more than once" in result.err


def test_a_malformed_trial_names_its_file_and_field(tmp_path):
    text = (find_scenario(STALE).folder / "expected.yml").read_text()
    (tmp_path / "expected.yml").write_text(text.replace("      level: medium", "      level: middling"))
    with pytest.raises(Failure, match=r"expected\.yml: \[0\]\.answers\.level"):
        trials_of(Scenario(tmp_path))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_failed_runs_are_kept_apart_and_only_they_are_made_again(outside, monkeypatch):
    outside.write({"bin/claude": HOST})
    (outside.path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{outside.path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(
        running, "_install_dependencies", lambda *_: None
    )  # It would install the launcher's dependencies.

    def run(mood, *more):
        outside.write({"bin/claude.mood": mood, "bin/claude.calls": ""})
        result = outside.run("trials", "run", "--host", "claude", "--scenario", "readme-typo", "--runs", 1, *more)
        return result, outside.read("bin/claude.calls").count("run")

    result, calls = run("out", "--jobs", 1)
    assert (result.code, calls < 4) == (3, True)
    assert "Not logged in" in result.out

    result, _ = run("slow", "--timeout", 2, "--jobs", 4, "--format", "json")
    cells = result.json("trials")["table"][0]["cells"]
    assert [(cell["yes"], cell["graded"], cell["ungraded"]) for cell in cells] == [(1, 1, 0)] * 2 + [(0, 0, 1)] * 2
    assert "Making 4 runs" in result.err
    assert result.out.count("timeout: claude gave no answer") == 2

    result, calls = run("well")
    assert (result.code, calls) == (0, 2)
    assert "Answered by claude (m-1)" in result.out
    next(outside.path.glob("trials-claude/runs/*/answer.md")).write_text("")
    result, calls = run("well")
    assert (result.code, calls) == (0, 1)
    result, calls = run("well", "--model", "other")
    assert (result.code, calls) == (2, 0)
