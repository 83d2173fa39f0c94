from lesson_files import FILE, check, edited
from loop import BOUNDARY, CODE, FEES, PERMISSION, WHY, judge_all, override, run, step, submit


def test_from_a_finding_to_a_lesson_to_a_question(work):
    # A reviewer finds something, and a senior says that it is on purpose.
    assert [each["id"] for each in submit(work, BOUNDARY)["findings"]] == ["F-1"]
    taught = override(work, "F-1", "--why", WHY, "--commit")
    assert (taught["lesson"]["id"], taught["lesson"]["why"], taught["branch"]) == ("L-001", WHY, "lessons/L-001")
    assert work.git("status", "--short") == ""
    work.git("switch", "-q", "main")
    work.git("merge", "--squash", "lessons/L-001")
    work.commit()

    # The next review of that code cites the lesson, though the finding is worded anew and has moved.
    work.branch("next")
    work.commit({FEES: f'"""Fees."""\n\n{CODE}'}, "Describe the fees")
    again = BOUNDARY | {"start": 4, "end": 5, "title": "Off by one at 30 days", "body": "Should be >=."}
    found = submit(work, again, PERMISSION | {"start": 9, "end": 10})["findings"]
    assert [(each["standing"], (each["answer"] or {}).get("lesson")) for each in found] == [
        ("explained", "L-001"),
        ("live", None),
    ]
    assert WHY in " ".join(work.run("findings", "list").out.split())

    # A junior reads it, and uses it.
    assert [(each["id"], each["why"], each["code"]) for each in step(work, "start")["lessons"]] == [
        ("L-001", WHY, ["    if days > 30:"])
    ]
    step(work, "submit", "waive() never checks the user's permission.")
    done = judge_all(work, {"Off by one": ("disagree", "L-001 says so"), "waive": ("agree", "I saw it too")})
    assert [(each["result"], each["credited"]) for each in done["decoys"]] == [("saw_through", True)]
    assert (len(done["both"]), done["only_agent"], done["lessons"]) == (1, [], ["L-001"])

    # The code changes, and the lesson becomes a question that answers nothing.
    work.git("switch", "-q", "main")
    work.commit({FEES: edited(CODE, "> 30", "> 45")})
    assert check(work)["lessons"][0]["state"] == "stale"
    work.branch("later")
    work.commit({FEES: edited(CODE, "> 30", "> 45") + "X = 1\n"})
    assert [(each["lesson"], each["ask"]) for each in work.route()["questions"]] == [("L-001", "@dana")]
    (asked,) = submit(work, BOUNDARY | {"quote": "days > 45"})["findings"]
    assert (asked["standing"], "is stale" in asked["answer"]["doubt"]) == ("live", True)

    # A person confirms it.
    work.git("switch", "-q", "main")
    run(work, "lessons-edit", "lessons", "confirm", "L-001", "--by", "@dana")
    work.commit()
    assert (check(work)["lessons"][0]["state"], WHY in work.read(FILE)) == ("active", True)
