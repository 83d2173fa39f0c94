"""What history does to a route, and what it must leave alone."""

import json

import pytest
from pasts import INDEX, Story, edit, from_history, index, module, routed, shop

from lesson_files import CONFIG
from repos import Repo
from review_loop.core.errors import Failure
from review_loop.core.policy.config import parse_config

CART, MENU = "shop/cart.py", "shop/menu.py"


def test_the_same_edit_scores_more_in_a_file_that_was_fixed_and_most_in_the_function(repo):
    story = shop()
    changes = edit(story, MENU, on=7), edit(story, CART, function="price", on=7), edit(story, CART, on=7)
    ids = story.write(repo, main=7)
    index(repo)
    calm, in_file, in_function = (routed(repo, each) for each in changes)
    assert calm["score"] < in_file["score"] < in_function["score"]
    assert from_history(calm) == []
    assert from_history(in_file)[0]["text"].startswith(f"{CART} had 2 fixes in two years: {ids[5][:10]} ")
    (reason,) = from_history(in_function)
    assert reason["text"].startswith(f"`tax` in {CART} holds lines from 2 fixes")
    assert (reason["commits"], reason["level"], in_function["level"]) == ([ids[5], ids[3]], "low", "low")


def test_without_an_index_it_says_so_and_builds_none_and_with_one_the_fixed_place_is_read_first(repo):
    story = shop()
    longer = module("menu", tax="check_rate(order, 2)\n    one(order)\n    two(order)\n    three(order)")
    change = story.add({MENU: longer, CART: story.trees[7][CART].replace("order.tax", "order.net_tax")})
    story.write(repo, main=7)
    before = routed(repo, change)
    assert before["history"]["state"] == "absent"
    assert "review-loop risk index" in repo.run("route", "--head", change).out
    assert not (repo.path / INDEX).parent.exists()
    index(repo, 6)
    behind = routed(repo, change)
    assert (behind["history"]["state"], behind["score"]) == ("behind", before["score"])
    assert index(repo)["added"] == 1
    after = routed(repo, change)
    assert [[each["path"] for each in route["read_first"]] for route in (before, after)] == [[MENU, CART], [CART, MENU]]
    assert (after["history"]["state"], after["history"]["faults"]) == ("little", 2)


def test_a_deep_path_leaves_room_for_the_commits(repo):
    path = "streams/src/main/python/" + "org/example/shop/internals/" * 3 + "cart.py"
    story = shop(path)
    change = edit(story, path)
    ids = story.write(repo, main=7)
    index(repo)
    assert ids[5][:10] in repo.run("route", "--head", change).out.partition("Read first")[0]
    assert from_history(routed(repo, change))[0]["path"] == path


def test_neither_authors_nor_the_changes_own_commits_count(tmp_path):
    scores = set()
    for author, message in (("Ann <ann@example.com>", "Work"), ("Bob <bob@example.com>", "Fix a crash")):
        repo, story = Repo.init(tmp_path / author[:3]), shop(author=author)
        story.add({MENU: module("menu", tax="something_else(order)")}, message)
        story.write(repo, main=7)
        index(repo, 8)
        scores.add(repo.route("--head", 8)["score"])
        assert author[:3].lower().encode() + b"@" not in (repo.path / INDEX).read_bytes()
    assert len(scores) == 1


def test_faults_follow_a_rename_and_fade_by_the_policys_date(repo):
    story = shop()
    story.add({CART: None, "shop/basket.py": story.trees[7][CART]}, "Rename the cart")
    soon = edit(story, "shop/basket.py")
    story.add({"NEWS.md": "Years pass.\n"}, parents=[8], days=2000)
    story.add({"NEWS.md": "And a day.\n"})
    late = edit(story, "shop/basket.py")
    ids = story.write(repo, main=11)
    index(repo)
    soon, late = routed(repo, soon), routed(repo, late)
    assert from_history(soon)[0]["commits"] == [ids[5], ids[3]]
    assert from_history(late) == []
    assert late["score"] < soon["score"]


@pytest.mark.parametrize("days", [-17_000, 17_000])
def test_one_wrong_clock_at_the_tip_ages_nothing(repo, days):
    story = shop()
    before = edit(story, CART)
    story.add({"NEWS.md": "News.\n"}, parents=[7], days=days)
    after = edit(story, CART)
    story.write(repo, main=after - 1)
    index(repo)
    assert routed(repo, after)["score"] == pytest.approx(routed(repo, before)["score"], rel=0.001)


def test_notes_from_history_leave_the_screen_before_a_lesson_does(repo):
    lesson = "## L-00{0} Rule {0}\n- scope: shop/**\n- kind: convention\n- why: {1}\n- taught by: @ann\n\n"
    story = shop()
    story.add({MENU: module("menu", tax="guard_rate(order)")}, "Fix the wrong rate on a long, long menu")
    story.add({"REVIEW-LESSONS.md": "".join(lesson.format(n, "It is so. " * 20) for n in range(1, 7))})
    change = edit(story, CART, MENU)
    story.write(repo, main=change - 1)
    index(repo)
    assert len(from_history(routed(repo, change))) == 2
    screen = repo.run("route", "--head", change).out
    why, _, rest = screen.partition("Read first")
    assert "and 1 more" in why
    assert "L-004" in rest


def test_a_merged_branch_counts_by_its_commits_and_sweeps_and_layout_do_not(repo):
    story = shop()
    fixed = {MENU: module("menu", tax="guard_rate(order)")}
    side = story.add(fixed, 'Revert "Use the second rate"', parents=[6])
    story.add(fixed, "Merge branch 'fix-crash'", parents=[7, side])
    story.add({MENU: "# A remark.\n" + fixed[MENU].replace("    ", "\t")}, "Fix the broken layout")
    swept = {MENU: fixed[MENU].replace("log_price", "note_price")} | {f"lib/{n}.py": "x = 1\n" for n in range(40)}
    story.add(swept, "Fix wrong names everywhere")
    change = edit(story, MENU)
    ids = story.write(repo, main=change - 1)
    index(repo)
    (reason,) = from_history(routed(repo, change))
    assert "1 revert:" in reason["text"]
    assert reason["commits"] == [ids[side]]


def test_a_usual_partner_is_missed_only_while_it_exists(repo):
    story = Story()
    for number in range(6):
        story.add({CART: module("cart", tax=f"step_{number}(order)"), "shop/schema.json": f"[{number}]\n"})
    alone = edit(story, CART)
    both = story.add({CART: story.trees[alone][CART], "shop/schema.json": "[]\n"}, parents=[6])
    story.add({"shop/schema.json": None}, parents=[6])
    since = edit(story, CART)
    ids = story.write(repo, main=since - 1)
    index(repo)
    alone, both, since = (routed(repo, each) for each in (alone, both, since))
    (reason,) = from_history(alone)
    assert reason["text"].startswith("shop/schema.json is not in this change, but was in 6 of the last 6 commits")
    assert (reason["rule"], reason["commits"][0]) == ("missing-partner", ids[6])
    assert from_history(both) == from_history(since) == []
    assert alone["score"] > since["score"]


def test_only_the_protected_branchs_config_lets_it_raise_the_level_and_it_never_lowers_one(repo):
    story = shop()
    opted = story.add({CONFIG: "risk: {medium_from: 0, high_from: 0.01}\n"})
    raised = edit(story, CART)
    story.add({CONFIG: "risk: {medium_from: 0}\nfloor: [{paths: [shop/], level: high}]\n"}, parents=[7])
    floored = edit(story, CART)
    story.write(repo, main=opted)
    unindexed = routed(repo, raised)
    assert unindexed["level"] == "low"
    assert "may be too low" in unindexed["warnings"][0]["text"]
    # A gate builds the index itself, or it would pass this with one approval.
    review = {"by": "@bob", "state": "approved", "commit": repo.git("rev-parse", str(raised))}
    approvals = json.dumps({"author": "@ann", "reviews": [review]})
    assert repo.run("gate", "--head", raised, "--approvals", "-", stdin=approvals).code == 1
    route = routed(repo, raised)
    assert (route["level"], route["floor"], route["reasons"][0]["rule"]) == ("high", "low", "score")
    assert [each["level"] for each in from_history(repo.route("--head", raised, "--policy-ref", 7))] == ["low"]
    index(repo, floored)
    assert routed(repo, floored)["level"] == "high"


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none"])
def test_where_history_may_raise_the_level_a_gate_needs_all_of_it(repo, tmp_path, option):
    story = shop()
    story.add({CONFIG: "risk: {high_from: 0.9}\n"})
    edit(story, CART)
    story.write(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", option, "--no-tags")
    review = {"by": "@bob", "state": "approved", "commit": clone.git("rev-parse", "HEAD")}
    approvals = json.dumps({"author": "@ann", "reviews": [review]})
    gate = "gate", "--head", review["commit"], "--policy-ref", f"{review['commit']}^", "--approvals", "-"
    assert repo.run(*gate, stdin=approvals).code == 0
    refused = clone.run(*gate, stdin=approvals)
    assert (refused.code, "full clone" in refused.err) == (3, True)


def test_thresholds_that_have_no_score_to_go_by_are_warned_of(repo):
    story = Story()
    story.add({CONFIG: "risk: {high_from: 0}\n", CART: module("cart")})
    change = edit(story, CART)
    story.write(repo, main=1)
    index(repo)
    assert "may be too low" in routed(repo, change)["warnings"][0]["text"]


@pytest.mark.parametrize("entry", ["{medium_from: 0.8, high_from: 0.2}", "{high_from: .nan}", "{high_from: 70}"])
def test_thresholds_that_make_no_sense_are_refused(entry):
    with pytest.raises(Failure, match="high_from"):
        parse_config(f"risk: {entry}\n")


def test_doctor_warns_of_an_index_that_is_behind_but_not_of_none(repo):
    def status():
        checks = repo.run("doctor", "--format", "json").json("doctor")["checks"]
        return next(each["status"] for each in checks if each["name"] == "history")

    shop().write(repo)
    assert status() == "ok"
    index(repo, 6)
    assert status() == "warning"
