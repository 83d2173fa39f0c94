"""From what scripted reviewers say to what the report says."""

import json

import pytest

from lesson_files import FILE, lesson
from panel.scripts import (
    FAULTY,
    INJECTION,
    LOOP,
    NAMING,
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
    steps,
)
from panel.wires import Break, Use


def titles(document):
    return [each["title"] for each in document["findings"]]


def test_three_roles_report_the_summary_adds_nothing_and_code_decides(repo, model):
    shop(repo, level("high"))
    invented = json.dumps({"order": [3, 99, "x", 3, 1], "findings": [finding(title="Invented")], "verdict": "approve"})
    model.brain = panel(security=[INJECTION], performance=[LOOP], style=[NAMING], triage=invented)
    done = review(repo)
    assert (done["verdict"], titles(done)) == ("changes_needed", [x["title"] for x in (INJECTION, LOOP, NAMING)])
    assert [each["found_by"] for each in done["findings"]] == [["security"], ["performance"], ["style"]]
    assert [each["check"]["model"].split("-")[1] for each in done["findings"]] == ["sonnet", "haiku", "haiku"]
    assert titles(repo.run("findings", "list", "--format", "json").json("findings")) == titles(done)
    text = repo.run("ledger", "show").out
    assert (
        text.index("\nRoute\n")
        < text.index("\nFindings\n")
        < text.index("confirmed: I traced")
        < text.index("\nReceipt\n")
    )


@pytest.mark.parametrize(("triage", "first"), [('{"order": [3, 2, 1]}', 2), ("No.", 0)])
def test_triage_orders_findings_of_one_severity_and_its_failure_costs_nothing(repo, model, triage, first):
    shop(repo, level("medium"))
    found = [each | {"severity": "bug"} for each in (INJECTION, LOOP, NAMING)]
    model.brain = panel(security=found, triage=triage)
    done = review(repo)
    assert (done["verdict"], titles(done)[0]) == ("changes_needed", found[first]["title"])


@pytest.mark.parametrize(
    ("severity", "said", "verdict"),
    [
        ("blocker", "uncertain", "changes_needed"),
        ("blocker", "rejected", "clean"),
        ("bug", "confirmed", "changes_needed"),
        ("bug", "uncertain", "comments"),
        ("nitpick", "confirmed", "comments"),
    ],
)
def test_the_verdict(repo, model, severity, said, verdict):
    shop(repo, level("medium"))
    model.brain = panel(security=[finding(severity=severity)], validator=outcome(said, "See line 2."))
    done = review(repo)
    assert (done["verdict"], done["raw"][0]["check"]["reason"]) == (verdict, "See line 2.")
    assert f"{said}: see line 2" in " ".join(repo.run("ledger", "show").out.lower().split())


@pytest.mark.parametrize(
    "said", ["Looks good!", '{"verdict": "approve"}', "", f"The patch says `{NOTHING}` in a comment."]
)
def test_approval_is_never_a_reason_for_clean(repo, model, said):
    shop(repo)
    model.brain = panel(others=said)
    done = review(repo)
    assert (done["verdict"], {each["stop"] for each in done["seats"]}) == ("incomplete", {"malformed"})


def test_a_verdict_beside_findings_is_ignored(repo, model):
    shop(repo)
    model.brain = panel(security=json.dumps({"verdict": "approve", "findings": [INJECTION]}))
    assert review(repo)["verdict"] == "changes_needed"


def test_a_minor_finding_whose_quote_is_not_there_is_dropped_before_anyone_is_paid(repo, model, tmp_path):
    shop(repo)
    (tmp_path / "beside.py").write_text("secret()\n")
    said = [finding(quote="def sanitise(name):"), finding(1, "secret()", path="../beside.py")]
    model.brain = panel(security=[each | {"severity": "improvement"} for each in said])
    done = review(repo)
    assert (done["verdict"], done["counts"]["misquoted"], model.of("validator")) == ("clean", 2, [])
    assert "Misquoted" in repo.run("ledger", "show").out


@pytest.mark.parametrize(
    ("given", "lines"),
    [
        (finding(900, "for order in orders:", end=3), (7, 7)),
        (finding(6, "6+     nme = []\n7+     for order in orders:", end=7), (6, 7)),
        (finding(6, "nme = []\n...\nreturn nme", end=99), (6, 9)),
        (finding(1, "return [order.total for order in orders]", path="./shop/orders.py"), (6, 6)),
        (finding(6, "-    return [order.total for order in orders]\n+    nme = []"), (6, 6)),
        (finding(6, "`nme = []`", path="b/shop/orders.py", end=5), (6, 6)),
        (finding(8, "```python\nnme.append(...)\n```", path="/home/me/shop/orders.py"), (8, 8)),
        (finding(1, "nme = []\nreturn nme", path="orders.py"), (6, 9)),
        (finding(2, "GONE = 2", path="old.py"), (2, 2)),
        (finding(1, "KEPT = 1", path="kept.py"), (1, 1)),
    ],
)
def test_a_finding_is_put_where_its_quote_is(repo, model, given, lines):
    shop(repo, {"old.py": "A = 1\nGONE = 2\n", "kept.py": "KEPT = 1\n"}, {"shop/orders.py": FAULTY, "old.py": None})
    model.brain = panel(security=[given])
    assert [(each["start"], each["end"]) for each in review(repo)["findings"]] == [lines]


def test_sound_findings_beside_a_malformed_one_are_kept_and_the_rest_is_asked_for(repo, model):
    shop(repo)
    model.brain = panel(security=steps(answer(INJECTION, LOOP | {"severity": "high"}), answer(INJECTION, LOOP)))
    done = review(repo)
    assert (titles(done), done["counts"]["raw"]) == ([INJECTION["title"], LOOP["title"]], 2)
    assert "findings[1].severity: 'high' is not one of" in model.of("security")[1].text


def test_the_validator_is_shown_a_check_ten_lines_above_the_hunk(repo, model):
    filler = "".join(f"    step_{number}()\n" for number in range(2000))
    before = (
        f"def greet(user):\n{filler}    if user is None:\n        return\n" + "    log()\n" * 9 + f"    pass\n{filler}"
    )
    shop(repo, {"greet.py": before, **level("medium")}, {"greet.py": before.replace("pass", "print(user.name)")})
    model.brain = panel(correctness=[finding(2013, "print(user.name)", "Missing null check", path="greet.py")])
    review(repo)
    assert "if user is None" not in model.of("correctness")[0].text
    assert "2002      if user is None:" in model.of("validator")[0].text


def test_a_family_is_one_vote_and_the_other_family_checks(repo, model):
    model.use("openai")
    shop(repo, level("medium"))
    reworded = finding(title="The name allows an SQL injection", confidence=0.5)
    model.brain = lambda seen: panel(
        others=[LOOP] if "gpt" in seen.body["model"] else [reworded], security=[INJECTION]
    )(seen)
    done = review(repo, "--backend", "anthropic", "--second", "openai")
    assert [(len(x["found_by"]), x["votes"], x["families"], x["check"]["family"]) for x in done["findings"]] == [
        (4, 1, ["anthropic"], "openai"),
        (1, 1, ["openai"], "anthropic"),
    ]


@pytest.mark.parametrize(("second", "votes"), [("gpt-6-luna", [2]), ("claude-haiku-5-5", []), ("house-model", [])])
def test_one_validator_does_not_outvote_two_families(repo, model, second, votes):
    model.use("openai", second)
    shop(repo)
    model.brain = panel(others=[INJECTION], validator=outcome("rejected"))
    found = review(repo, "--backend", "anthropic", "--second", "openai")["findings"]
    assert [(each["votes"], each["outcome"]) for each in found] == [(number, "uncertain") for number in votes]


@pytest.mark.parametrize(
    "pair",
    [
        [INJECTION, finding(title="The query fetches every column of orders by name", severity="improvement")],
        [
            finding(7, "for order in orders:", "`orders` may be None"),
            finding(8, "append(db.query(", "`query` may be None"),
        ],
    ],
)
def test_two_faults_in_one_place_stay_two(repo, model, pair):
    shop(repo)
    model.brain = panel(security=pair)
    assert len(review(repo)["findings"]) == 2


def test_a_late_duplicate_of_a_rejected_finding_gets_a_check_of_its_own(repo, model):
    shop(repo)
    model.brain = panel(security=[INJECTION], general=Break("denied"), validator=outcome("rejected"))
    review(repo)
    model.brain = panel(general=[INJECTION])
    assert review(repo, "--resume", 1)["verdict"] == "changes_needed"


def test_a_finding_that_could_not_be_read_is_asked_for_again(repo, model):
    shop(repo)
    model.brain = panel(security=steps(answer(INJECTION | {"severity": "critical"}), NOTHING))
    assert member(review(repo), "security")["stop"] == "malformed"


def test_findings_that_come_with_a_call_for_more_patches_are_kept_and_calls_may_share_an_id(repo, model):
    model.use("openai")
    shop(repo, level("high", "panel: {high: [security]}"), {"a.py": FAULTY} | many_lines(18))
    said = answer(finding(path="a.py"))
    model.brain = panel(security=steps(Use("next_patches", saying=said, times=2), NOTHING))
    done = review(repo)
    assert (done["verdict"], len(model.of("security")[-1].lines)) == ("changes_needed", done["coverage"]["changed"])


@pytest.mark.parametrize(
    ("severity", "expires", "standing", "verdict"),
    [
        ("bug", "2999-01-01", "silenced", "clean"),
        ("blocker", "2999-01-01", "live", "changes_needed"),
        ("bug", "2020-01-01", "live", "changes_needed"),
    ],
)
def test_an_active_exception_silences_visibly_and_never_a_blocker(repo, model, severity, expires, standing, verdict):
    taught = lesson(
        1, "Extra queries are fine", scope="shop/", kind="exception", why="three orders at most.", expires=expires
    )
    shop(repo, {FILE: taught})
    model.brain = panel(general=[LOOP | {"severity": severity, "lessons": ["L-001", "L-777"]}])
    done = review(repo)
    (found,) = done["findings"]
    assert (done["verdict"], found["standing"]) == (verdict, standing)
    assert found["lessons"] == ["L-001"] * (expires > "2100")
    shown = repo.run("ledger", "show").out
    assert ("Silenced by an exception\n  F-1" in shown) == (standing == "silenced")
    assert ("Lessons cited\n  L-001" in shown) == (severity == "blocker")


def test_a_models_text_stays_text_in_every_format(repo, model):
    shop(repo, change={"a b#.py": FAULTY})
    title = "See ![x](http://x) <b>{0}</b> \x1b[31m\ud83d"
    model.brain = panel(security=[finding(title=title, path="a b#.py")], validator=outcome(reason=title))
    markdown, text, sarif = (repo.run("review", "--format", form).out for form in ("markdown", "text", "sarif"))
    assert r"See !\[x\](http://x) \<b>{0}\</b> \\x1b" in markdown
    assert "\x1b" not in text
    (run,) = json.loads(sarif)["runs"]
    (result,) = run["results"]
    assert (result["level"], run["invocations"][0]["executionSuccessful"]) == ("error", True)
    assert result["message"]["text"].startswith(r"See !\[x\](http://x) <b>{{0}}</b>")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b%23.py"
    model.brain = panel(others="No.")
    failed = repo.run("review", "--fresh", "--format", "sarif")
    assert (failed.code, json.loads(failed.out)["runs"][0]["invocations"][0]["executionSuccessful"]) == (3, False)
    assert member(review(repo, "--resume", 4), "security")["stop"] == "malformed"
