"""Apprentice sessions on a real change, through the command line."""

import random

import pytest

from lesson_files import FILE, PATH, lesson, refused, teach
from loop import BOUNDARY, CODE, FEES, PERMISSION, WHY, as_json, judge_all, override, run, step, submit, with_change
from review_loop.core.output.formats import FORMATS

PEEKS = [
    *(["apprentice", name] for name in ("start", "status", "diff", "next", "debrief", "progress")),
    ["apprentice", "debrief", "--skip-rest"],
    ["apprentice", "judge", "agree", "--because", "yes"],
    *(["findings", *words] for words in (["list"], ["list", "--all"], ["accept", "F-1"], ["override", "F-2"])),
    *(["ledger", *words] for words in (["list"], ["show"], ["show", "1"], ["show", "7"], ["export"])),
]


def test_until_submit_nothing_tells_two_findings_from_none(work, tmp_path):
    def seen(findings, name):
        clone = work.clone(tmp_path / name)
        clone.git("remote", "set-head", "origin", "main")
        said = [clone.run("apprentice", "start", "--findings", "-", stdin=as_json(*findings))]
        said.append(clone.run("findings", "submit", "-", "--reviewer", "second", stdin=as_json(*findings)))
        return said + [clone.run(*words, "--format", form) for words in PEEKS for form in FORMATS]

    with_two = seen([BOUNDARY, PERMISSION], "two")
    assert with_two == seen([], "none")
    assert not any(word in each.out + each.err for each in with_two for word in ("Zebra", "Okapi"))


def test_the_purpose_is_read_whatever_encoding_git_is_set_to_print(work):
    work.git("config", "i18n.logOutputEncoding", "ISO-8859-1")
    work.git("commit", "-q", "--allow-empty", "-m", "Café")
    assert "Café" in work.run("apprentice", "start").out


def test_a_file_name_that_is_not_utf_8_survives_the_stored_session(work):
    name = "caf\udce9.py"
    (work.path / name).write_text("X = 1\n")
    assert name in step(work, "start")["files"]
    assert name in [file["path"] for file in step(work, "diff")["files"]]


def test_a_bad_findings_file_gives_nothing_away(work):
    result = work.run("apprentice", "start", "--findings", "-", stdin=as_json(BOUNDARY | {"start": 8, "end": 8}))
    refused(result, "--dry-run")
    assert "fees.py" not in result.err


def test_a_session_that_was_put_aside_still_holds_its_findings(work):
    submit(work, BOUNDARY)
    first = step(work, "start")["session"]
    work.write({"other.py": "X = 1\n"})
    submit(work, PERMISSION)
    step(work, "start")
    step(work, "submit", "I found nothing")
    assert "Zebra" not in work.run("ledger", "export").out
    work.write({"other.py": None})
    assert (step(work, "start")["session"], step(work, "status")["stage"]) == (first, "reading")


def test_each_step_out_of_order_says_which_is_next(work):
    refused(work.run("apprentice", "hint"), "apprentice start")
    assert not (work.path / ".git/review-loop").exists()
    assert step(work, "start", "--base", "HEAD") == {"schema_version": 1, "empty": True}
    step(work, "start")
    refused(work.run("apprentice", "next"), "apprentice submit")
    refused(work.run("apprentice", "submit", " \n"), "I found nothing")
    refused(work.run("apprentice", "submit", "x" * 50_001), "50,000")
    assert step(work, "submit", "I found nothing.")["points"] == []
    assert step(work, "next")["awaits_agent"]
    submit(work, BOUNDARY)
    for words in (["submit", "more"], ["hint"], ["judge", "agree", "--because", "yes"], ["debrief"]):
        refused(work.run("apprentice", *words), "apprentice next")
    shown = work.run("apprentice", "next").out
    assert ("Zebra" in shown, "Okapi" in shown, shown == work.run("apprentice", "next").out) == (True, False, True)
    for words in ([], ["--because", " ... "]):
        refused(work.run("apprentice", "judge", "agree", *words), "reason is empty")
    assert "Okapi" in work.run("apprentice", "judge", "unsure", "--because", "hm").out
    assert step(work, "debrief")["stage"] == "done"


def test_hints_climb_and_a_second_request_gets_the_list(work):
    submit(work, BOUNDARY)
    step(work, "start")
    hints = [step(work, "hint")["hint"] for _ in range(2)] + [
        run(work, "apprentice-hint", "apprentice", "reveal")["hint"]
    ]
    assert [(each["rung"], FEES in each["text"], "lines" in each["text"]) for each in hints] == [
        ("question", False, False),
        ("file", True, False),
        ("place", True, True),
    ]
    assert ("Zebra" in str(hints), step(work, "hint")["hint"]) == (False, hints[2])
    done = run(work, "apprentice-debrief", "apprentice", "reveal")
    assert (done["revealed"], done["hints"], done["only_agent"][0]["title"]) == (True, 3, BOUNDARY["title"])
    progress = step(work, "progress")
    assert (progress["lists_asked_for"], progress["caught"]["of"]) == (1, 0)


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_session_stays_on_its_change(work, is_committed):
    work.write({} if is_committed else {FEES: CODE + "# Draft\n"})
    step(work, "start")
    before = step(work, "diff")
    work.git("reset", "-q", "--hard", "main")
    work.git("reflog", "expire", "--expire=now", "--all")
    work.git("gc", "-q", "--prune=now")
    assert step(work, "diff") == before
    submit(work, BOUNDARY, options=["--apprentice"])
    work.spawn("apprentice", "submit", "-", stdin="- Line 2 misses day 30\n")
    assert len(judge_all(work, {"": ("agree", "yes")})["both"]) == 1


def test_the_junior_is_credited_for_a_bug_of_their_own_and_for_a_lesson(repo):
    stale = lesson(2, "Anyone may waive", status="stale")
    with_change(repo, {FILE: lesson(1, "Grace is inclusive", kind="domain") + stale})
    submit(repo, BOUNDARY, PERMISSION)
    step(repo, "start")
    step(repo, "submit", "Overall it looks fine. ledger/fees.py:3 multiplies a Decimal by a float. That raises.")
    done = judge_all(repo, {"thirty": ("disagree", "see l-1"), "waive": ("disagree", "L-002 allows it")})
    assert sorted((each["result"], each["credited"]) for each in done["only_agent"]) == [
        ("backed", True),
        ("disputed", False),
    ]
    (own,) = done["only_junior"]
    assert (own["path"], own["start"], done["note"].count("## Item")) == (FEES, 3, 3)
    assert "Decimal" not in repo.run("ledger", "export").out + repo.run("findings", "list").out
    repo.run("findings", "accept", own["id"])
    assert step(repo, "progress")["own"] == {"got": 0, "of": 1}  # Their own word is no senior's.
    repo.run("findings", "accept", own["id"], "--by", "@kim")
    repo.run("findings", "accept", "F-2", "--by", "@kim")
    progress = step(repo, "progress")
    assert (progress["own"], progress["judged_right"]) == ({"got": 1, "of": 1}, {"got": 1, "of": 2})
    assert step(repo, "debrief")["note"].count("## Item") == 1


@pytest.mark.parametrize("with_lesson", [True, False])
def test_what_was_refuted_earlier_comes_back_as_a_decoy(work, tmp_path, with_lesson):
    submit(work, BOUNDARY)
    override(work, "F-1", "--why", WHY, *([] if with_lesson else ["--no-lesson"]))
    work.commit()
    work.git("branch", "-f", "main")
    work.commit({FEES: "# Fees\n" + CODE})
    if with_lesson:
        (work.path / ".git/review-loop/ledger.sqlite").unlink()
    assert "some of those may be wrong" in work.run("apprentice", "start").out
    submit(work, PERMISSION | {"start": 8, "end": 9})
    step(work, "submit", "nothing")
    done = judge_all(work, {"": ("agree", "sounds right")})
    assert [(each["start"], each["result"], WHY in each["refuted"]) for each in done["decoys"]] == [
        (3, "taken_in", True)
    ]
    assert [(each["id"], each["missed"]) for each in step(work, "progress")["lessons"]] == (
        [("L-001", 1)] if with_lesson else []
    )


def test_a_tour_is_for_code_that_is_foreign(repo):
    with_change(repo, {"tests/test_statement.py": "", "CODEOWNERS": "* @sam\n"})
    repo.write({PATH: repo.read(PATH) + "X = 1\n"})
    assert step(repo, "start")["tour"] == []
    repo.git("config", "user.email", "new@example.com")
    stop = step(repo, "start")["tour"][1]
    assert (stop["names"], stop["tests"], stop["owners"]) == (
        ["describe", "total", "overdue"],
        ["tests/test_statement.py"],
        ["@sam"],
    )


@pytest.mark.parametrize(
    ("review", "caught", "own"),
    [
        ("Shouldn't line 2 be >=?", ["thirty"], 0),
        ("At exactly thirty days nothing is charged.", ["thirty"], 0),
        ("- no permission check when waiving\n- fees.py:2 off by one", ["thirty", "waive"], 0),
        ("LGTM, but waive ignores the user", ["waive"], 0),
        ("I couldn't find anything. Line 2 looks fine.", [], 0),
        ("I don't see any permission check for the user.", ["waive"], 0),
        ("fees.py:2 nice, I like this.", [], 0),
        ("fees.py:2 needs a docstring naming the unit", [], 1),
        ("The names could be clearer.", [], 1),
    ],
)
def test_plain_words_are_matched_to_findings(work, review, caught, own):
    submit(work, BOUNDARY, PERMISSION)
    step(work, "start")
    step(work, "submit", review)
    done = step(work, "debrief", "--skip-rest")
    assert sorted(word for word in ("thirty", "waive") for each in done["both"] if word in each["title"]) == caught
    assert len(done["only_junior"]) == own
    assert len(step(work, "debrief", "--caught", "1", "--missed", "2")["both"]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_steps_shows_a_finding_before_it_is_unlocked(work, seed):
    chance, asked, is_open = random.Random(seed), 0, False
    submit(work, BOUNDARY, PERMISSION)
    step(work, "start")
    for words in chance.choices(
        [*PEEKS[1:], ["apprentice", "hint"], ["apprentice", "reveal"], ["apprentice", "submit", "a b"]], k=40
    ):
        result = work.run(*words)
        asked += words[1] == "reveal"
        is_open = is_open or asked > 1 or words[1] == "submit"
        assert result.code in (0, 2), result.err
        assert is_open or "Zebra" not in result.out + result.err


def test_findings_saved_in_the_tree_stay_out_of_the_change_and_twins_are_one(work):
    work.write({"out.json": as_json(BOUNDARY)})
    work.run("findings", "submit", "out.json", "--reviewer", "other")
    assert step(work, "start", "--findings", "out.json")["files"] == [FEES]
    step(work, "submit", "The names are unclear.")
    done = step(work, "debrief", "--skip-rest")
    assert (len(done["only_agent"]), "names are unclear" in done["note"]) == (1, True)


def test_a_lesson_that_the_change_goes_against_does_not_back_a_rejection(repo):
    teach(repo)
    repo.write({PATH: repo.read(PATH).replace("HALF_EVEN)", "HALF_UP)")})
    step(repo, "start")
    submit(repo, BOUNDARY | {"path": PATH, "start": 14, "end": 14, "quote": "HALF_UP"})
    step(repo, "submit", "I found nothing")
    assert judge_all(repo, {"": ("disagree", "L-001 says so")})["only_agent"][0]["result"] == "disputed"
