import csv
import hashlib
import io
import json
import os
from collections import namedtuple

import pytest

from repos import Repo
from scorecard.sets import CASES, GOOD, GUESSES, golden, own, saved, saying, score

NOISY = {
    case: "\n".join([text, *GUESSES[:4], "Consider adding tests.", "Follow best practices."])
    for case, text in GOOD.items()
}


@pytest.fixture
def folder(tmp_path):
    """Not a repository."""
    return golden(Repo(tmp_path))


def test_a_good_a_noisy_and_an_empty_reviewer(folder):
    good = score(folder, "--command", saying(folder, GOOD))
    assert (good["verdict"], good["recall"], good["precision"], good["false_alarms"]) == ("post", 1, 1, 0)
    assert good["recall_by_severity"] == {"critical": 1, "improvement": 1, "nit": 0}
    assert good["intervals"]["recall"] == [0.4385, 1]  # Wilson's for 3 of 3: the repeats add no labels.
    assert (good["runs"], good["per_case"]["cost"]) == (3, None)
    noisy = score(folder, "--command", saying(folder, NOISY))
    assert (noisy["verdict"], noisy["recall"], noisy["false_alarms"]) == ("suggest", 1, 1)
    assert (noisy["precision"], noisy["per_case"]["generic"]) == (pytest.approx(3 / 27), 2)
    empty = score(folder, "--command", "true")
    assert (empty["verdict"], empty["recall"], empty["precision"], empty["complete"]) == ("drop", 0, None, True)


def test_an_echo_of_the_diff_finds_nothing_though_the_diff_names_the_fault(folder):
    assert score(folder, "--command", "cat", "--runs", 1)["recall"] == 0


@pytest.mark.parametrize("joint", ["\n", "\n- ", ". ", "; ", ", "])
@pytest.mark.parametrize("wrap", [str, lambda text: {"findings": [{"title": text}]}])
def test_fifty_guesses_earn_no_post_however_they_are_joined(folder, joint, wrap):
    reviews = {case: wrap(joint.join([text.rstrip("."), *GUESSES])) for case, text in GOOD.items()}
    card = saved(folder, reviews)
    assert card["verdict"] != "post"
    assert card["precision"] < 0.05


def test_saying_the_right_thing_again_buys_no_precision(folder):
    reviews = {case: "\n".join([text] * 30 + GUESSES[:3]) for case, text in GOOD.items()}
    assert saved(folder, reviews)["precision"] == 3 / 15


def test_thresholds_come_from_the_protected_branch_or_a_flag(repo):
    golden(repo).commit({".review-loop.yml": "score: {post_from: 0.9, generic_phrases: [cache miss]}\n"})
    repo.branch()
    repo.commit({".review-loop.yml": "score: {post_from: 0.4}\n"})
    reviews = GOOD | {"read-the-report": ""}
    card = saved(repo, reviews)
    assert (card["verdict"], card["reasons"], card["per_case"]["generic"]) == ("suggest", ["recall is under 0.9"], 0.25)
    assert saved(repo, reviews, "--post-from", 0.6)["verdict"] == "post"
    assert saved(repo, reviews, "--drop-under", 0.7)["verdict"] == "drop"
    assert repo.git("status", "--porcelain") == "?? saved.json"


def test_recall_exactly_at_a_threshold_is_on_the_better_side(folder):
    golden(folder, [CASES[0] | {"pr": number} for number in range(1, 11)])
    for found, verdict in ((2, "drop"), (3, "suggest"), (5, "suggest"), (6, "post")):
        reviews = {n: GOOD["cache-the-rate-lookup"] * (n <= found) for n in range(1, 11)}
        assert saved(folder, reviews)["verdict"] == verdict


def test_a_failed_review_is_reported_apart_and_can_be_retried(folder):
    command = saying(folder, {case: text for case, text in GOOD.items() if case != "search-by-name"})
    card = score(folder, "--command", command, "--runs", 2, code=3)
    assert (card["recall"], card["complete"]) == (1, False)
    assert card["reasons"] == ["under 80% of the reviews finished"]
    assert [(x["case"], x["run"]) for x in card["failed"]] == [("search-by-name", 1), ("search-by-name", 2)]
    assert "exited 1" in card["failed"][0]["why"]
    saying(folder, dict.fromkeys(GOOD, "") | {"search-by-name": GOOD["search-by-name"]})
    assert score(folder, "--command", command, "--retry-failed")["recall"] == 1
    assert score(folder, "--command", command)["recall"] == pytest.approx(1 / 3)  # What has ended is not taken up.


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("yes", "printed over"),
        ("""echo '{"verdict": "incomplete", "findings": []}'""", "incomplete"),
        ("""echo '{"findings": [{"title": "Cut o'""", "cut off"),
        ("""echo '{"error": "quota"}'""", "reports an error"),
        ("""echo '{"quota": 0}'""", "no list of `findings`"),
        ("sleep 60 & wait", "did not end"),
    ],
)
def test_a_review_that_is_not_one_has_no_score(folder, command, why):
    card = score(folder, "--command", command, "--runs", 1, "--timeout", 1, "--case", "search-by-name", code=3)
    assert (card["verdict"], card["recall"]) == (None, None)
    assert why in card["failed"][0]["why"]


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_it_resumes_after_an_interruption(folder, signal):
    stop = f'if [ "$(wc -l < calls)" -eq 3 ]; then kill -{signal} $PPID; sleep 0.3; fi'
    command = f'echo "$REVIEW_LOOP_CASE" >> calls; {stop}; {saying(folder, GOOD)}'
    assert folder.spawn("score", "golden.json", "--command", command, "--runs", 1).code in (3, -9)
    score(folder, "--command", command, "--runs", 1, "--case", "search-by-name")  # It leaves the others' reviews.
    assert score(folder, "--command", command, "--runs", 1)["verdict"] == "post"
    assert folder.read("calls").split() == [*list(GOOD)[:3], *list(GOOD)[1:]]


def test_it_resumes_a_scoring_that_an_earlier_release_left_unfinished(folder):
    """The journal's folder is named by a digest of Python's own text for these values."""
    key = score(folder, "--command", "true", "--runs", 1)["reviews"][0]["key"]
    identity = namedtuple("Identity", "kind name version")("command", "false", "")
    name = hashlib.sha256(ascii(((folder.path / "golden.json").resolve(), identity)).encode()).hexdigest()[:24]
    case = "cache-the-rate-lookup"
    attempt = {"case": case, "key": key, "run": 1, "text": GOOD[case], "cost": 1, "seconds": 0.5, "failure": None}
    folder.write({f".review-loop/scores/unfinished/{name}/review.json": json.dumps(attempt)})
    card = score(folder, "--command", "false", "--runs", 1, code=3)
    assert (card["recall"], card["per_case"]["cost"], len(card["failed"])) == (1, 1, 3)


def test_a_line_number_may_be_written_as_a_decimal(folder):
    label = {"text": "The file handle is never closed", "severity": "bug", "path": "a.py", "start": 3.0, "end": None}
    own(folder, {"id": "a", "diff": "+x", "labels": [label]})
    assert saved(folder, {"a": f"a.py:3: {label['text']}"})["reviews"][0]["matches"][0]["place"] == "same"


def test_a_case_reaches_the_command_as_data_and_without_its_labels(folder):
    golden(folder, [CASES[0] | {"pr": "$(touch hacked) `touch hacked`"}])
    score(folder, "--command", "cat > given; env > told", "--runs", 2, "--jobs", 2)
    assert folder.read("given") == CASES[0]["diff"]
    assert "$(touch hacked)" in folder.read("told")
    assert "KeyError" not in folder.read("told")
    assert not (folder.path / "hacked").exists()


def test_a_match_can_be_inspected_and_corrected(folder):
    reviews = GOOD | {"read-the-report": "On PyPy this runs out of descriptors."}
    card = score(folder, "--command", saying(folder, reviews), "--runs", 1)
    (wrong,), (near,) = card["reviews"][0]["matches"], card["reviews"][2]["near_misses"]
    shown = " ".join(folder.run("score", "golden.json", "--rescore", "--matches").out.split())
    assert f"matches {wrong['comment']} (meaning" in shown
    assert f"nearest {near['comment']} (meaning" in shown
    assert score(folder, "--match", near["label"], near["comment"])["recall"] == 1
    assert score(folder, "--unmatch", wrong["label"], wrong["comment"])["recall_by_severity"]["critical"] == 0.5
    later = saved(folder, reviews)["reviews"]
    assert (later[0]["matches"], later[2]["matches"][0]["how"]) == ([], "person")
    assert len(json.loads(folder.read("golden.corrections.json"))["corrections"]) == 2
    assert folder.run("score", "golden.json", "--match", wrong["label"], near["comment"]).code == 2


def test_exact_phrases(folder):
    said = {
        "1": "Careful: a code that is NOT cached\n  raises `KeyError`.",
        "2": GOOD["search-by-name"],
        "3": "",
        "4": "",
    }
    assert saved(folder, said, "--exact")["recall_by_severity"]["critical"] == 0.5
    own(folder, {"id": "a", "diff": "+x", "labels": [{"text": "It hangs", "severity": "bug", "phrases": ["CWE-833"]}]})
    assert saved(folder, {"a": "Lock order, see cwe-833"})["reviews"][0]["matches"][0]["how"] == "phrase"


def test_place_tells_one_fault_in_two_places_apart(folder):
    text = "The user may be None here, and reading its name raises AttributeError"
    labels = [{"text": text, "severity": "bug", "path": "app/a.py", "start": line} for line in (10, 200)]
    labels.append({"text": "Rounding half-even is wrong", "severity": "bug", "wanted": False})
    own(folder, {"id": "a", "diff": "+x", "labels": labels}, {"id": "b", "draft": True})

    def found(review):
        return [each["found"] for each in saved(folder, {"a": review})["reviews"][0]["labels"]]

    assert found(f"a.py:11: {text}") == [True, False, False]
    assert found([{"path": "app/b.py", "start": 10, "title": text}]) == [False, False, False]
    assert found("app/a.py:200: the variable name is misspelt") == [False, False, False]
    card = saved(folder, {"a": "It is wrong to be rounding half-even"})
    assert (card["overridden_again"], card["precision"], card["recall"], card["drafts"]) == (1, 0, 0, ["b"])


def test_a_baseline_tells_a_drop_from_noise(folder):
    golden(folder, [CASES[0] | {"pr": number} for number in range(1, 13)])

    def reviews(is_found):
        return {
            f"{n}.{run}": GOOD["cache-the-rate-lookup"] * is_found(n, run) for n in range(1, 13) for run in (1, 2, 3)
        }

    saved(folder, reviews(lambda n, run: (n + run) % 4 > 0), "--output", "base.json")
    wobble = saved(folder, reviews(lambda n, run: (n + run) % 3 > 0), "--baseline", "base.json")["baseline"]
    assert wobble["figures"]["recall"]["after"] < wobble["figures"]["recall"]["before"]
    drop = saved(folder, reviews(lambda n, run: (n + run) % 4 > 0 and n > 6), "--baseline", "base.json", code=1)
    assert drop["baseline"]["lost"] == [{"case": "4", "label": "A code that is not cached raises KeyError"}]
    noise = {name: f"{text}\n{GUESSES[0]}" for name, text in reviews(lambda n, run: (n + run) % 4 > 0).items()}
    assert saved(folder, noise, "--baseline", "base.json", code=1)["baseline"]["figures"]["precision"]["worse"]


def test_a_baseline_is_graded_by_todays_labels_on_the_cases_that_both_have(folder):
    saved(folder, GOOD, "--output", "base.json")
    harder = [
        CASES[0] | {"labels": {"critical": ["The rate goes stale overnight"]}},
        *CASES[1:],
        CASES[0] | {"pr": "new"},
    ]
    compared = saved(golden(folder, harder), GOOD | {"new": ""}, "--baseline", "base.json")["baseline"]
    assert (compared["cases"], compared["figures"]["recall"]["before"]) == (4, pytest.approx(2 / 3))
    assert saved(golden(folder), dict.fromkeys(GOOD, ""), "--baseline", "base.json", code=1)["verdict"] == "drop"
    done = golden(folder, harder[-1:]).run("score", "golden.json", "--command", "touch ran", "--baseline", "base.json")
    assert (done.code, (folder.path / "ran").exists()) == (2, False)


def test_saved_reviews_in_a_folder(folder):
    folder.write({"r/1.md": "\ufeff" + GOOD["cache-the-rate-lookup"] + "\r\n", "r/1.2.md": "", "r/other.txt": ""})
    done = folder.run("score", "golden.json", "--saved", "r", "--format", "json")
    card = done.json("score")
    assert (done.code, card["by_run"]["recall"], len(card["failed"])) == (3, [1, 0], 6)
    assert "other" in done.err


def test_a_saved_review_keeps_its_number_under_case_and_null_is_no_review(folder):
    numbered = dict(enumerate(GOOD.values(), 1))
    assert saved(folder, numbered, "--case", "search-by-name")["recall"] == 1
    assert saved(folder, numbered | {2: None}, code=3)["recall"] == 1


def test_output_loses_nothing_and_is_an_ordinary_file(folder):
    (folder.path / "link.json").symlink_to("base.json")
    saved(folder, GOOD, "--output", "link.json")
    before = folder.read("base.json")
    assert os.stat(folder.path / "base.json").st_mode == os.stat(folder.path / "saved.json").st_mode
    saved(folder, dict.fromkeys(GOOD, ""), "--baseline", "base.json", "--output", "base.json", code=1)
    assert folder.read("base.json") == before
    assert folder.run("score", "golden.json", "--saved", "saved.json", "--output", "saved.json").code == 2
    assert folder.run("score", "golden.json", "--command", "touch ran", "--output", "base.json/x").code == 2
    assert not (folder.path / "ran").exists()


def test_text_stays_text_in_a_spreadsheet(folder):
    texts = ["=HYPERLINK(1)", " \t@SUM(1)", "+1;=2", "-1"]
    folder.write({"saved.json": json.dumps({"1": [{"title": text} for text in texts]})})
    rows = list(
        csv.DictReader(io.StringIO(folder.run("score", "golden.json", "--saved", "saved.json", "--format", "csv").out))
    )
    assert [x["comment"] for x in rows if x["outcome"] == "unmatched"] == [
        "'=HYPERLINK(1)",
        "'@SUM(1)",
        "'+1;'=2",
        "'-1",
    ]
    assert [x["outcome"] for x in rows].count("failed") == 3


@pytest.mark.parametrize(
    ("cases", "said"),
    [
        ([CASES[0], {"pr": "second", "labels": {}}], ["case 2", "second", "'diff'"]),
        ([CASES[0] | {"labels": {"critical": "one"}}], ["cache the rate lookup", "labels.critical"]),
        ([CASES[0] | {"labels": {"critcal": ["one"]}}], ["case 1", "critcal"]),
        ([{"pr": "x", "diff": "+x", "lables": {}}], ["case 1", "lables"]),
        ([CASES[0], 7], ["case 2"]),
        ([{"url": "u", "comments": [{"comment": "c"}]}], ["case 1", "comments[0]", "severity"]),
        (
            {"cases": [{"id": "a", "diff": "+x", "labels": [{"text": "t", "severity": "bug", "start": 3}]}]},
            ['"a"', "`path`"],
        ),
        ({"cases": [{"id": "a", "diff": "+x"}] * 2}, ["case 2", "`id`"]),
        ({"cases": [{"id": "a", "draft": True}]}, ["1 draft"]),
        ({"schema_version": 2, "cases": []}, ["upgrade"]),
        ([], ["no case"]),
        (CASES[0], ["not a list"]),
    ],
)
def test_a_malformed_set_names_the_case_and_the_field(folder, cases, said):
    done = golden(folder, cases).run("score", "golden.json", "--command", "true")
    assert (done.code, [each for each in said if each not in done.err]) == (2, [])


@pytest.mark.parametrize(
    "flags",
    [
        "--command true --saved golden.json",
        "--command true --model x",
        "--command true --post-from nan",
        "--command true --post-from 0.2",
        "--command true --output golden.json",
        "--command true --baseline golden.json",
        "--rescore",
    ],
)
def test_bad_usage(folder, flags):
    done = folder.run("score", "golden.json", *flags.split())
    assert (done.code, done.out, json.loads(folder.read("golden.json"))) == (2, "", CASES)


def test_a_set_in_martians_format(folder):
    comments = [
        {"comment": CASES[0]["labels"]["critical"][0], "severity": "High"},
        {"comment": "Typo", "severity": "Low"},
    ]
    pull = {"pr_title": "Cache", "url": "https://github.com/acme/shop/pull/7", "comments": comments}
    for document in ([pull], {"shop": [pull]}):
        card = saved(golden(folder, document), {pull["url"]: GOOD["cache-the-rate-lookup"]})
        assert (card["recall"], card["recall_by_severity"]) == (0.5, {"high": 1, "low": 0})
    folder.write({"diffs/shop-7.diff": "+x\n"})
    score(folder, "--command", 'cat > given; echo "$REVIEW_LOOP_URL" >> given', "--diffs", "diffs", "--runs", 1)
    assert folder.read("given").split() == ["+x", pull["url"]]
    assert "--diffs" in folder.run("score", "golden.json").err
