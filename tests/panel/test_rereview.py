"""A second review reuses reading only while the code that a patch relies on is as it was."""

import pytest

from lesson_files import FILE, lesson
from loop import override, run
from panel.scripts import (
    FAULTY,
    INJECTION,
    LOOP,
    NOTHING,
    answer,
    finding,
    level,
    many_lines,
    member,
    outcome,
    panel,
    review,
    shop,
)

ALONE = level("high", "panel: {high: [general]}")
FEES = "RATE = 2\n\n\ndef fee(total):\n    return total * 3\n\n\nclass Card:\n    def __init__(self):\n        pass\n"
CALLERS = {"a.py": "print(fee(10))\n", "b.py": "print(RATE)\n", "c.py": "card = Card()\n", "d.py": "total = 1\n"}


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_a_new_merge_base_has_the_same_patch_read_again(repo, model, command):
    shop(repo, {"fees.py": FEES, **ALONE}, {"a.py": CALLERS["a.py"]})
    assert review(repo)["verdict"] == "clean"
    repo.git("switch", "-q", "main")
    repo.commit({"fees.py": FEES.replace("fee(total)", "fee(total, rate)")})
    repo.git("switch", "-q", "feature")
    model.seen = []
    assert (review(repo)["verdict"], model.seen) == ("clean", [])  # Until main is brought in, the code is the same.
    repo.git(command, "-q", "main")
    model.brain = panel(general=[finding(1, "fee(10)", "An argument is missing", path="a.py")])
    done = review(repo)
    assert (done["verdict"], member(done, "general")["carried"]) == ("changes_needed", 0)


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("fee(total)", "fee(total, rate)", {"a.py"}),
        ("return total * 3", "total = None", {"a.py"}),
        ("def fee", "def charge", {"a.py"}),
        ("RATE = 2", "RATE = '2'", {"b.py"}),
        ("(self)", "(self, number)", {"c.py"}),
        ("RATE = 2", "# In percent.\nRATE = 2", set()),
    ],
)
def test_an_unchanged_patch_is_read_again_if_it_names_what_was_edited(repo, model, old, new, again):
    shop(repo, {"fees.py": FEES, **ALONE}, CALLERS)
    review(repo)
    repo.commit({"fees.py": FEES.replace(old, new)})
    model.seen = []
    review(repo)
    assert {path for each in model.seen for path, _, _ in each.lines} == {"fees.py", *again}


def test_an_unchanged_patch_is_read_again_if_its_function_was_edited(repo, model):
    body = "def pay():\n    check()\n" + "".join(f"    step_{number}()\n" for number in range(30))
    shop(repo, {"pay.py": body, **ALONE}, {"pay.py": f"{body}    send()\n"})
    review(repo)
    repo.commit({"pay.py": body.replace("    check()\n", "") + "    send()\n"})
    assert member(review(repo), "general")["carried"] == 0


def test_a_second_review_reads_only_what_changed_and_checks_old_findings_again(repo, model):
    shop(repo, level("medium"), {"shop/orders.py": FAULTY, **many_lines(2, 3)})
    model.brain = panel(security=[INJECTION])
    review(repo)
    model.brain, model.seen = panel(), []
    again = review(repo)
    assert (again["verdict"], len(again["findings"]), model.seen) == ("changes_needed", 1, [])
    repo.write({"pkg/m001.py": "other = 1\n"})
    third = review(repo)
    assert set().union(*(each.lines for each in model.of("security"))) == {("pkg/m001.py", "added", 1)}
    assert (third["verdict"], member(third, "security")["carried"], len(model.of("validator"))) == (
        "changes_needed",
        10,
        1,
    )
    repo.write({"shop/orders.py": FAULTY.replace('\'" + name + "\'"', '?", name')})
    fixed = review(repo)
    assert (fixed["verdict"], fixed["counts"]["raw"]) == ("clean", 0)


@pytest.mark.parametrize("event", ["fresh", "model", "prompt", "lesson", "branch", "taken back", "never answered"])
def test_earlier_reading_does_not_count_after(repo, model, tmp_path, event):
    shop(repo, level("high", "panel: {high: [general]}"), {"shop/orders.py": FAULTY, "helper.py": "def help(): ...\n"})
    model.brain = panel(general="Fine." if event == "never answered" else NOTHING)
    review(repo)
    (tmp_path / "general.md").write_text("# Your role: general\nBe brief.\n")
    if event == "lesson":
        repo.git("switch", "-q", "main")
        repo.commit({FILE: lesson(scope="**", kind="domain")})
        repo.git("switch", "-q", "feature")
    if event == "branch":
        repo.branch("other")
    if event == "taken back":
        repo.commit({"helper.py": None})
    flags = {"fresh": ["--fresh"], "model": ["--model", "large"], "prompt": ["--prompts", tmp_path]}
    model.brain = panel()
    again = member(review(repo, *flags.get(event, ())), "general")
    assert (again["carried"], again["read"] >= 7) == (0, True)


def test_a_finding_outlives_the_member_that_made_it(repo, model):
    model.use("openai")
    shop(repo)
    model.brain = panel(others=lambda seen: answer(INJECTION) if "gpt" in seen.body["model"] else NOTHING)
    review(repo, "--backend", "anthropic", "--second", "openai")
    for name in ("small", "large"):
        (found,) = review(repo, "--backend", "anthropic", "--model", name)["findings"]
        assert (found["found_by"], found["families"]) == (["correctness-2 of run 1"], ["openai"])


def test_rulings_pass_to_later_runs_and_a_model_does_not_undo_them(repo, model):
    shop(repo)
    model.brain = panel(security=[INJECTION, LOOP])
    assert review(repo)["verdict"] == "changes_needed"
    override(repo, "F-1", "--no-lesson")
    assert run(repo, "findings", "ledger", "list")["runs"][0]["verdict"] == "comments"
    assert review(repo)["verdict"] == "comments"
    listed = run(repo, "findings", "findings", "list")["findings"]
    assert [(each["id"], len(each["rulings"])) for each in listed] == [("F-3", 1), ("F-4", 0)]
    repo.run("findings", "accept", "F-3")
    repo.commit({"README.md": "Hello\n"})
    model.brain = panel(validator=outcome("rejected"))
    done = review(repo)
    assert (done["verdict"], [each["title"] for each in done["findings"]]) == ("changes_needed", [INJECTION["title"]])


def test_a_guard_that_is_taken_out_is_shown_and_what_it_disproved_is_checked_again(repo, model):
    shop(repo, change={"shop/orders.py": FAULTY, "guard.py": "name = escape(name)\nfind(name)\n"})
    model.brain = panel(security=[INJECTION], validator=outcome("rejected", "guard.py escapes it."))
    assert review(repo)["verdict"] == "clean"
    repo.commit({"guard.py": "find(name)\n"})
    model.brain = panel()
    assert review(repo)["verdict"] == "changes_needed"
    assert "\nguard.py: name = escape(name)\n" in model.of("security")[-1].text


def test_a_file_that_has_a_language_but_no_grammar_can_be_edited_between_reviews(repo, model):
    shop(repo, ALONE, {"report.sql": "SELECT 1;\n", "a.py": CALLERS["a.py"]})
    review(repo)
    repo.commit({"report.sql": "SELECT 2;\n"})
    model.seen = []
    assert review(repo)["verdict"] == "clean"
    assert {path for each in model.seen for path, _, _ in each.lines} == {"report.sql"}
