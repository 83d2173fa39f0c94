"""Each scenario's known answers, against the real command line."""

import re

import pytest
from stored import FOR_THE_ROUTER, name_of

from review_loop.install.demo.scenarios import all_scenarios, find_scenario


def fits(wanted, given):
    """The comparison that test-repos/README.md describes."""
    if isinstance(wanted, dict):
        return all(key in given and fits(value, given[key]) for key, value in wanted.items())
    if isinstance(wanted, list) and wanted:
        return all(any(fits(item, candidate) for candidate in given) for item in wanted)
    if isinstance(wanted, str) and (pattern := re.fullmatch("/(.+)/", wanted)):
        return bool(re.search(pattern[1], given))
    return wanted == given


@pytest.mark.parametrize(
    "wanted",
    [{"level": "high"}, {"absent": None}, {"reasons": []}, {"reasons": [{"text": "/two/"}]}, {"lessons": [{}]}],
)
def test_a_wrong_answer_does_not_fit(wanted):
    assert not fits(wanted, {"level": "low", "reasons": [{"text": "one"}], "lessons": []})


@pytest.mark.parametrize("case", ["without_lessons", "with_lessons"])
@pytest.mark.parametrize("scenario", FOR_THE_ROUTER, ids=name_of)
def test_the_route_holds_the_known_answer(scenario, built, case):
    expected = scenario.expected()
    assert expected.keys() <= {"about", "route", "without_lessons", "with_lessons", "findings", "trial"}
    facts = [*expected.get("route", {}).items(), *expected.get(case, {}).items()]
    assert facts
    route = built(scenario, case == "with_lessons").route()
    for key, wanted in facts:
        assert fits(wanted, route[key]), f"{key}: wanted {wanted}, got {route[key]}"


@pytest.mark.parametrize(
    "planted", [scenario for scenario in all_scenarios() if scenario.expected().get("findings")], ids=name_of
)
def test_a_reviewer_has_what_each_known_finding_rests_on(planted, built):
    bare = built(planted, with_lessons=False)
    added = {file.path: "\n".join(line for _, line in file.added()) for file in bare.change().files}
    handed_over = {lesson["id"] for lesson in built(planted).route()["lessons"] if lesson["state"] == "active"}
    for finding in planted.expected()["findings"]:
        assert finding["quote"] in added[finding["path"]]
        assert all(quote in bare.read(path) for path, quote in finding["nearby"].items())
        assert handed_over >= set(finding["lessons"])


@pytest.mark.parametrize("with_lessons", [False, True])
def test_prints_in_a_script_are_not_flagged(built, with_lessons):
    route = built(find_scenario("script-with-prints"), with_lessons).route()
    assert not [reason for reason in route["reasons"] if reason["source"] == "signal" and "print" in reason["text"]]


def test_the_changes_own_lesson_is_not_applied(built):
    route = built(find_scenario("removal-with-own-lesson")).route()
    assert "L-007" not in [lesson["id"] for lesson in route["lessons"]]


def test_a_stale_lesson_is_not_cited_as_a_rule(built):
    route = built(find_scenario("under-stale-lesson")).route()
    citing = [reason["text"] for reason in route["reasons"] if "L-003" in reason["text"]]
    assert citing
    assert all("a question for @shop-lead" in text for text in citing)


def test_the_shop_has_six_sound_lessons_and_one_has_gone_stale(built):
    result = built(find_scenario("readme-typo")).run("lessons", "check", "--format", "json")
    report = result.json("lessons")
    assert (result.code, report["problems"]) == (1, [])
    assert [(lesson["kind"], lesson["state"], lesson["evidence"][0]["state"]) for lesson in report["lessons"]] == [
        ("decision", "active", "moved"),
        ("incident", "active", "unchanged"),
        ("decision", "stale", "changed"),
        ("domain", "active", "unchanged"),
        ("convention", "active", "unchanged"),
        ("exception", "active", "unchanged"),
    ]
