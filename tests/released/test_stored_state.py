"""All that a release stored in a clone opens whole, and unfinished work goes on."""

import json
import re

import pytest

from released.releases import SHIPPING, VERSIONS, restore_clone, restore_commits, stored_files, stored_text
from repos import Repo

BOUNDARY = "Exactly 5000 cents is still charged"


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def clone(repo, version):
    return restore_clone(repo, version)


def output(repo, schema, *arguments, code=0, stdin=None):
    result = repo.run(*arguments, "--format", "json", stdin=stdin)
    assert result.code == code, result.err
    return result.json(schema)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def restore_files(repo, version, *prefixes):
    repo.write({path: text for path, text in stored_files(version).items() if path.startswith(prefixes)})


def test_findings_keep_their_rulings(clone):
    findings = output(clone, "findings", "ledger", "export")["findings"]
    assert columns(findings, "id", "start", "severity", "confidence", "title", "lessons") == [
        ("F-1", 11, "bug", 0.8, BOUNDARY, []),
        ("F-2", 10, "improvement", 0.8, "Express is never free", ["L-001"]),
        ("F-3", 5, "nitpick", 0.8, "The limit has no unit in its name", []),
    ]
    assert [columns(each["rulings"], "kind", "person", "why", "lesson") for each in findings] == [
        [("accepted", "@ruth", "the spec says or more", None)],
        [],
        [("overridden", "@tomas", "every amount in this package is in cents", "L-002")],
    ]


def test_a_sub_agent_answers_the_page_that_the_release_gave_it(clone, version):
    (receipt,) = re.findall(r'"receipt": "(\w+)"', stored_text(version, "ledger.sql"))
    answer = json.dumps({"reason": "I traced it.", "outcome": "confirmed"})
    output(clone, "panel", "panel", "submit", "2/validator", "-", "--after", receipt, stdin=answer)
    review = output(clone, "review", "review", "--resume", 2)
    assert (review["verdict"], review["level"], review["coverage"]["unread"]) == ("changes_needed", "low", 0)
    assert columns(review["route"]["lessons"], "id", "ask") == [("L-001", "@ruth")]
    assert columns(review["findings"], "id", "title", "found_by", "outcome") == [
        ("F-4", "Express orders are told that they can ship free", ["general"], "confirmed")
    ]


def assert_has_the_finished_session(repo):
    progress = output(repo, "apprentice-progress", "apprentice", "progress")
    assert (progress["reviews"], progress["hints"]) == (1, 1)
    assert progress["by_severity"] == {"bug": {"got": 1, "of": 1}, "improvement": {"got": 0, "of": 1}}
    assert progress["results"] == {"disputed": 1, "taken_in": 1, "agreed": 1}
    assert columns(progress["lessons"], "id", "met", "missed") == [("L-001", 1, 1)]


def test_a_junior_keeps_their_progress_and_finishes_their_drill(clone):
    assert_has_the_finished_session(clone)
    assert output(clone, "apprentice-hint", "apprentice", "hint")["hint"]["step"] == 2
    assert "+ EXPRESS = 1200" in clone.run("apprentice", "diff").out
    output(clone, "apprentice-submit", "apprentice", "submit", "I found nothing")
    debrief = output(clone, "apprentice-debrief", "apprentice", "debrief")
    assert (debrief["session"], debrief["drill"], debrief["hints"]) == (2, True, 2)
    assert "61d424660c" in debrief["made_from"]


def test_a_draft_still_waits_and_a_dismissed_one_stays_away(clone):
    (draft,) = output(clone, "lessons-drafts", "lessons", "drafts")["drafts"]
    assert (draft["id"], draft["kind"], draft["scope"]) == ("D-b64997ff", "exception", ["**"])
    assert columns([draft["source"]], "kind", "text", "quote") == [
        ("cursor", "BUGBOT.md:4", f"Do not flag the constants in `{SHIPPING}`.")
    ]
    assert clone.run("lessons", "dismiss", "D-05c53910", "--undo").code == 0
    titles = [each["title"] for each in output(clone, "lessons-drafts", "lessons", "drafts")["drafts"]]
    assert "Never log a card number, even in tests" in titles


def test_a_spec_review_reports_its_sealed_checks_and_its_mutants(clone):
    report = output(clone, "spec-report", "spec", "report", code=1)
    assert (report["verdict"], report["finished"], report["moved_since_seal"]) == ("failed", True, [])
    assert columns(report["requirements"], "id", "status", "line", "lesson") == [
        ("R1", "failed", 11, None),
        ("R2", "met", 12, None),
        ("R3", "met", 13, None),
        ("R4", "unproven", None, "L-001"),
    ]
    assert "only the courier knows" in report["requirements"][3]["why"]
    assert columns(report["checks"], "written", "as_before", "head", "base") == [
        ("sealed", False, "failed", "failed"),
        ("sealed", False, "passed", "failed"),
        ("sealed", True, "passed", "passed"),
        ("sealed", False, "passed", "missing"),
    ]
    assert len(report["mutants"]) == 11
    assert columns(report["mutants"][:1], "kind", "after", "checks", "tests") == [
        ("boundary", "    if subtotal(order) >= FREE_FROM:", "survived", "survived")
    ]


def test_fingerprints_find_their_lines_with_no_commit_to_look_in(clone, version, tmp_path):
    other = Repo.init(tmp_path / "other")
    restore_files(other, version, "REVIEW-LESSONS.md")
    other.commit({SHIPPING: "# Moved down.\n" + clone.read(SHIPPING).replace("return EXPRESS", "return 2 * EXPRESS")})
    lessons = output(other, "lessons", "lessons", "list")["lessons"]
    assert columns(lessons, "id", "kind", "state", "owners") == [
        ("L-001", "domain", "stale", ["@ruth"]),
        ("L-002", "decision", "active", ["@tomas"]),
        ("L-003", "incident", "active", ["@tomas"]),
        ("L-004", "domain", "retired", ["@ruth"]),
    ]
    assert [columns(each["evidence"], "start", "end") for each in lessons[1:3]] == [[(6, 6)], [(12, 14), (17, 18)]]


def test_a_golden_set_is_scored_with_its_corrections_against_its_scorecard(clone, version):
    restore_files(clone, version, "golden.", "scorecard.json")
    stored = json.loads(clone.read("scorecard.json"))
    clone.write({"saved.json": json.dumps({each["case"]: each["text"] for each in stored["reviews"]})})
    card = output(clone, "score", "score", "golden.json", "--saved", "saved.json", "--baseline", "scorecard.json")
    assert (card["recall"], card["precision"], card["reviews"][0]["matches"][0]["how"]) == (1, 0.5, "person")
    assert card["reviews"] == stored["reviews"]
    assert (card["baseline"]["lost"], card["baseline"]["figures"]["recall"]["before"]) == ([], 1)


def test_collecting_again_leaves_a_golden_set_as_it_is(clone, version):
    restore_files(clone, version, "golden.json")
    before = json.loads(clone.read("golden.json"))
    output(clone, "golden-collect", "golden", "collect", "golden.json", "--from", "ledger")
    assert json.loads(clone.read("golden.json")) == before


def test_a_trials_key_puts_each_answer_in_its_cell(repo, version):
    restore_files(repo, version, "trials/")
    for run in json.loads(repo.read("trials/key.json"))["runs"]:
        answer = "**Level:** medium" if run["with_skill"] and not run["with_lessons"] else "It looks fine."
        repo.write({f"trials/runs/{run['id']}/answer.md": answer})
    rows = output(repo, "trials", "trials", "grade", "trials")["table"]
    (cells,) = [row["cells"] for row in rows if row["question"] == "level_given"]
    assert columns(cells, "with_skill", "with_lessons", "yes", "graded") == [
        (False, False, 0, 1),
        (False, True, 0, 1),
        (True, False, 1, 1),
        (True, True, 0, 1),
    ]


@pytest.mark.parametrize("version", [each for each in VERSIONS if "progress.json" in stored_files(each)])
def test_exported_progress_is_imported(repo, version):
    restore_commits(repo)
    restore_files(repo, version, "progress.json")
    output(repo, "apprentice-import", "apprentice", "import", "progress.json")
    assert_has_the_finished_session(repo)
