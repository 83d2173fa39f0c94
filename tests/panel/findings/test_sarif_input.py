"""`findings submit` with SARIF, and with severities as people and models spell them."""

import json

import pytest

from lesson_files import refused
from loop import BOUNDARY, CODE, FEES, as_json, submit, with_change
from panel.scripts import finding, panel, review, shop

RULES = [
    {"id": "style", "defaultConfiguration": {"level": "note"}, "messageStrings": {"m": {"text": "{0} is {{odd}}."}}},
    {"id": "wrong", "defaultConfiguration": {"level": "error"}, "properties": {"precision": "very-high"}},
]


def result(text, uri=FEES, region=None, location=None, **more):
    place = {"artifactLocation": location or {"uri": uri}, "region": region or {"startLine": 2}}
    return {"message": {"text": text}, "locations": [{"physicalLocation": place}], **more}


def log(*results, **run):
    tool = {"driver": {"name": "lint", "rules": RULES}, "extensions": [{"name": "pack", "rules": run.pop("pack", [])}]}
    return json.dumps({"version": "2.1.0", "runs": [{"tool": tool, "results": results, **run}]})


def submitted(repo, text, *fields):
    done = repo.run("findings", "submit", "-", "--format", "json", stdin=text)
    assert done.code == 0, done.err
    return [tuple(each[name] for name in fields) for each in done.json("findings")["findings"]], done.err


def test_our_own_sarif_gives_back_the_same_findings(repo, model):
    shop(repo)
    model.brain = panel(security=[finding(title="See [x] {0} {{y}} \\[", severity="blocker", body="One.\n\nTwo.")])
    fields = ("path", "start", "end", "severity", "confidence", "title", "body", "quote", "lessons")
    expected = [tuple(each[name] for name in fields) for each in review(repo)["findings"]]
    found, said = submitted(repo, repo.run("review", "--format", "sarif").out, *fields)
    assert (found, len(found), "the verdict was ignored" in said) == (expected, 1, True)


def test_levels_and_messages_come_from_the_result_or_its_rule(repo):
    pack = [{"id": "hole", "properties": {"security-severity": "8.8"}}]
    results = [
        result("By index. More words.", ruleIndex=1),
        result("By id", ruleId="style"),
        result("Its own", ruleId="wrong", level="Warning"),
        result("From a [value](1) in \\[x\\]", rule={"index": 0, "toolComponent": {"index": 0}}),
        result("No rule", ruleId=None),
        result("", ruleId="style") | {"message": {"id": "m", "arguments": ["days"]}},
    ]
    assert set(submitted(with_change(repo), log(*results, pack=pack), "title", "severity", "confidence")[0]) == {
        ("By index.", "bug", 0.9),
        ("By id", "nitpick", 0.5),
        ("Its own", "improvement", 0.9),
        ("From a value in [x]", "bug", 0.5),
        ("No rule", "improvement", 0.5),
        ("days is {odd}.", "nitpick", 0.5),
    }


def test_locations_are_found_however_the_tool_gives_them(repo):
    odd = "a b/\xe9#.py"
    with_change(repo, {odd: CODE})
    places = {
        "escaped": (result("", "a%20b/%C3%A9%23.py"), odd, 2, 2),
        "absolute": (result("", (repo.path / odd).as_uri()), odd, 2, 2),
        "in CI": (result("", f"file:///C:/work/shop/{FEES}"), FEES, 2, 2),
        "backslashes": (result("", "C:\\work\\shop\\ledger\\fees.py"), FEES, 2, 2),
        "bases": (result("", location={"uri": "fees.py", "uriBaseId": "SRC"}), FEES, 2, 2),
        "index": (result("", location={"index": 0}), FEES, 2, 2),
        "subfolder": (result("", "./fees.py"), FEES, 2, 2),
        "no region": (result("", region={"charOffset": -1}), FEES, 1, 1),
        "offset": (result("", region={"charOffset": CODE.index("days > 30")}), FEES, 2, 2),
        "blank": (result("", region={"startLine": 5}), FEES, 4, 5),
        "open end": (result("", region={"startLine": 7, "endLine": 10, "endColumn": 1}), FEES, 7, 9),
    }
    bases = {"SRC": {"uri": "ledger/", "uriBaseId": "TOP"}, "TOP": {"uri": f"{repo.path.as_uri()}/"}}
    results = [given | {"message": {"text": name}} for name, (given, *_) in places.items()]
    text = log(*results, originalUriBaseIds=bases, artifacts=[{"location": {"uri": FEES, "uriBaseId": "%SRCROOT%"}}])
    found, said = submitted(repo, text, "title", "path", "start", "end")
    assert (set(found), said) == ({(name, *place) for name, (_, *place) in places.items()}, "")


def test_each_result_that_is_not_recorded_is_named(repo):
    left_out = {
        "it is suppressed": result("a", suppressions=[{"kind": "inSource"}]),
        "it passed": result("b", kind="pass"),
        "it does not apply": result("c", kind="not_applicable"),
        "gone since the baseline": result("d", baselineState="absent"),
        "it names no file": {"message": {"text": "e"}},
        "is not a text file here": result("f", f"file:///usr/lib/site-packages/{FEES}"),
        "has only 9 lines": result("g", region={"startLine": 40}),
        "the quote is not in": result("h", region={"startLine": 2, "snippet": {"text": "other code"}}),
        "is not a SARIF result": "i",
    }
    kept = result("kept", suppressions=[{"kind": "external", "status": "rejected"}])
    text = log(*left_out.values(), kept, invocations=[{"executionSuccessful": False}])
    found, said = submitted(with_change(repo), text, "title", "quote")
    assert (found, "lint did not finish" in said) == ([("kept", "    if days > 30:")], True)
    for index, why in enumerate(left_out):
        assert any(f"results[{index}]" in note and why in " ".join(note.split()) for note in said.split("warning:")), (
            why
        )


def test_a_run_that_gave_nothing_usable_is_not_recorded_as_clean(repo):
    with_change(repo)
    for text, why in {
        log(result("a", "gone.py")): "gone.py is not a text file",
        log(invocations=[{"executionSuccessful": False}]): "did not finish",
        log(*[result("a")] * 1001): "the limit is 1,000",
        log().replace("2.1.0", "1.0.0"): "only 2.1.0",
        '{"runs": 3}': "is not SARIF",
    }.items():
        refused(repo.run("findings", "submit", "-", stdin=text), why)
    assert submitted(repo, log(), "title") == ([], "")


@pytest.mark.parametrize(("typed", "severity"), [("Bug", "bug"), (" BLOCKER ", "blocker"), ("Nit-pick", "nitpick")])
def test_a_severity_is_read_whatever_its_case_and_separators(repo, typed, severity):
    given = BOUNDARY | {"severity": typed}
    assert submit(with_change(repo), given)["findings"][0]["severity"] == severity
    assert repo.run("findings", "accept", "--from", "-", "--by", "@dana", stdin=as_json(given)).code == 0


def test_an_error_of_style_is_no_bug(repo):
    labels = [{"kind": "pycodestyle"}, {"tags": ["readability"]}, {"tags": ["naming", "correctness"]}, {"kind": "F"}]
    pack = [{"id": f"r{at}", "properties": each} for at, each in enumerate(labels)]
    results = [result(rule["id"], ruleId=rule["id"], level="error") for rule in pack]
    found = dict(submitted(with_change(repo), log(*results, pack=pack), "title", "severity")[0])
    assert found == {"r0": "improvement", "r1": "improvement", "r2": "bug", "r3": "bug"}
