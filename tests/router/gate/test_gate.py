"""`gate --approvals`, for any forge."""

import json
import random

import pytest

from lesson_files import CONFIG, FILE, lesson, refused

HIGH = 'floor: [{paths: ["billing/"], level: high}]\n'
CODE = "".join(f"value_{number} = {number}\n" for number in range(30))
PAY = "billing/pay.py"


def propose(repo, files=None):
    repo.commit({CONFIG: HIGH, PAY: CODE, **(files or {})})
    repo.branch()
    return repo.commit({PAY: CODE.replace("= 20", "= 0")})


def gate(repo, *reviews, **more):
    head = repo.git("rev-parse", "HEAD")
    given = [{"state": "approved", "commit": head} | ({"by": x} if isinstance(x, str) else x) for x in reviews]
    document = {"author": "@alice", "reviews": given, **more}
    result = repo.run("gate", "--approvals", "-", "--format", "json", stdin=json.dumps(document))
    answer = result.json("gate")
    assert result.code == (0 if answer["met"] else 1)
    return answer


def needed(answer):
    return [each["text"] for each in answer["needed"]]


def test_each_person_counts_once_by_their_latest_review(repo):
    propose(repo)
    assert needed(gate(repo, "@bob", "BOB")) == ["1 more approval"]
    assert gate(repo, "@bob", "@carol", {"by": "@Bob", "state": "commented"})["met"]
    for state in ("changes_requested", "dismissed"):
        assert gate(repo, "@bob", "@carol", {"by": "@Bob", "state": state})["counted"] == ["@carol"]
    assert gate(repo, {"by": "@bob", "state": "changes_requested"}, "@carol", "@bob")["met"]


def test_those_who_never_count_are_named_with_the_reason(repo):
    propose(repo, {CONFIG: HIGH + 'agents: ["@robot"]\n'})
    reviews = ["@Alice", "@robot", "@x[bot]", {"by": "@y", "bot": True}, {"by": "@rita", "write": False}, "@jo"]
    answer = gate(repo, *reviews, {"by": "@z", "commit": "feature"}, pushers=["jo"])
    assert [each["why"] for each in answer["not_counted"]] == [
        "is the author",
        "is a listed agent",
        "is a bot",
        "is a bot",
        "has no write access",
        "pushed to the branch",
        "approved without naming a commit by its id",
    ]
    assert answer["counted"] == []


@pytest.mark.parametrize("update", ["rebase", "merge"])
def test_an_approval_follows_the_change_onto_a_newer_base_and_no_further(repo, update):
    old = {"by": "@bob", "commit": propose(repo)}
    repo.git("switch", "main")
    repo.commit({PAY: f"import os\n{CODE}"})
    repo.git("switch", "feature")
    repo.git(update, "main")
    assert gate(repo, old)["counted"] == ["@bob"]
    repo.commit({PAY: repo.read(PAY).replace("value_20", "    value_20")})
    assert gate(repo, old)["counted"] == []


def test_a_team_that_is_not_given_stays_unmet(repo):
    propose(repo, {"CODEOWNERS": "billing/ @acme/billing\n"})
    assert needed(gate(repo, "@bob", "@dana")) == ["one of @acme/billing (members unknown)"]
    assert gate(repo, "@bob", "@dana", teams={"@Acme/Billing": ["DANA"]})["met"]


def test_another_owner_stands_in_for_the_author_before_one_more_approval_does(repo):
    propose(repo, {FILE: lesson(scope="billing/", kind="incident", owner="@alice"), "CODEOWNERS": "billing/ @erin\n"})
    assert needed(gate(repo, "@bob", "@carol", "@dana")) == ["@erin"]
    assert gate(repo, "@bob", "@erin")["met"]
    assert gate(repo, "@bob", "@carol", pushers=["@erin"])["count"] > 2


def test_a_review_that_does_not_count_never_helps(repo):
    propose(repo, {"CODEOWNERS": "billing/ @dana @erin\n"})
    chance, people = random.Random(6), ["@bob", "@carol", "@dana", "@erin"]
    for _ in range(12):
        sound = chance.sample(people, chance.randrange(4))
        flaws = [{"bot": True}, {"write": False}, {"commit": "0" * 40}, {"state": "commented"}]
        void = [{"by": each} | chance.choice(flaws) for each in people if each not in sound]
        is_met = len(sound) >= 2 and bool({"@dana", "@erin"} & set(sound))
        assert gate(repo, *chance.sample([*sound, *void, "@alice"], 5))["met"] == is_met


def test_the_file_may_lie_in_the_checkout_as_any_editor_saved_it(repo):
    head = propose(repo)
    reviews = [{"by": each, "state": "APPROVED", "commit": head[:8]} for each in ("@bob", "@carol")]
    repo.write({"approvals.json": json.dumps({"author": "@alice", "reviews": reviews}).encode("utf-8-sig")})
    result = repo.run("gate", "--approvals", "approvals.json")
    assert (result.code, result.out.splitlines()[0]) == (0, "MET: Approved by @bob, @carol.")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not JSON"),
        ('{"reviews": []}', "author"),
        ('{"author": "@a", "reviews": [{"by": "@b", "state": "lgtm"}]}', "reviews[0]"),
        ('{"author": "@a", "reviews": [{"by": "@b", "state": "approved", "bot": "no"}]}', "reviews[0].bot"),
        pytest.param(" " * 5_000_001, "over the limit", id="huge"),
    ],
)
def test_a_bad_file_is_an_error_and_no_pass(repo, text, words):
    propose(repo)
    refused(repo.run("gate", "--approvals", "-", stdin=text), words)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"bot": false', '"is_bot": true', ["`is_bot` in reviews[0]", "did you mean `bot`?"]),
        ('"bot": false', '"can_write": false', ["`can_write`", "did you mean `write`?"]),
        ('"bot": false', '"Bot": true', ["did you mean `bot`?"]),
        ('"bot": false', '"when": 3', ["`when`", "by, state, commit, bot, write"]),
        ('"pushers"', '"pusher"', ["`pusher` in its top level", "did you mean `pushers`?"]),
        ('"bot": false', '"bot": true, "bot": false', ["`bot` twice"]),
        ('"pushers": []', '"pushers": ["@bob"], "pushers": []', ["`pushers` twice"]),
        ('"pushers": []', '"teams": {"@a/b": [], "A/B": ["@bob"]}', ["A/B twice"]),
        ('"pushers": []', '"teams": {"@a/b": {"members": ["@bob"]}}', ["teams"]),
        ('"pushers": []', '"pushers": ["@carol, @bob"]', ["not one account"]),
        ('"pushers": []', '"pushers": ["@carol @bob"]', ["not one account"]),
        ('"pushers": []', '"pushers": ["carol, bob"]', ["may be the same account"]),
        ('"@alice"', '"Bob Lee <bob>"', ["may be the same account"]),
        ('"@alice"', '"{author}"', ["not one account"]),
        ('"@bob"', '"$REVIEWER"', ["not one account"]),
        ('"@alice"', '"${AUTHOR}"', ["not one account"]),
        ('"@alice"', '"@bob\\u200b"', ["not one account"]),
    ],
)
def test_nothing_in_the_file_is_passed_over(repo, old, new, words):
    repo.commit({PAY: CODE})
    repo.branch()
    review = {"by": "@bob", "state": "approved", "commit": repo.commit({"a.txt": "a\n"}), "bot": False}
    text = json.dumps({"author": "@alice", "reviews": [review], "pushers": []})
    assert repo.run("gate", "--approvals", "-", stdin=text).code == 0
    refused(repo.run("gate", "--approvals", "-", stdin=text.replace(old, new)), *words)


@pytest.mark.parametrize("config", [HIGH, "approvals: {low: 0, medium: 0, high: 0}\n"])
def test_nothing_to_compare_is_never_met(repo, config):
    repo.commit({CONFIG: config, PAY: CODE})
    assert needed(gate(repo, "@bob", "@carol")) == ["a change to compare"]
    repo.branch()
    repo.commit()
    assert needed(gate(repo, "@bob", "@carol")) == ["a change to compare"]
    result = repo.run("gate", "--approvals", "-", stdin='{"author": "@alice", "reviews": []}')
    assert (result.code, result.out.startswith("UNMET: Nothing was compared")) == (1, True)


def test_a_change_is_not_passed_by_its_own_rules(repo):
    repo.commit({CONFIG: HIGH, PAY: CODE})
    repo.commit({CONFIG: "approvals: {low: 0, medium: 0, high: 0}\n"})
    result = repo.run("gate", "--base", "HEAD~1", "--approvals", "-", stdin='{"author": "@alice", "reviews": []}')
    assert (result.code, "Still needs the rules from before this change" in result.out) == (1, True)


@pytest.mark.parametrize(
    ("author", "by", "code"),
    [
        ("{6f1c0a52-aaaa-bbbb-cccc-1234567890ab}", "{ff1c0a52-aaaa-bbbb-cccc-1234567890ab}", 0),
        ("Ann Lee <ann@x.org>", "Bo Lee <bo@x.org>", 0),
        ("Lee, Ann", "Lee, Bo", 0),
        ("Ann Lee <ann@x.org>", "Ann Lee <ann@x.org>", 1),
        ("Ann Lee <ann@x.org>", "ann@x.org", 2),
        ("Ann Lee <ann@x.org>", "A. Lee <Ann@x.org>", 2),
    ],
)
def test_an_account_may_have_any_form_that_cannot_hide_the_author(repo, author, by, code):
    repo.commit({PAY: CODE})
    repo.branch()
    review = {"by": by, "state": "approved", "commit": repo.commit({".gitattributes": "a -diff\n"})}
    assert repo.run("gate", "--approvals", "-", stdin=json.dumps({"author": author, "reviews": [review]})).code == code
