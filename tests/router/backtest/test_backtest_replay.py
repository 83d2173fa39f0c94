import pytest

from review_loop.router.backtest import replay
from router.backtest.histories import CALM, CONFIG, backtest, by_commit, printed, rewrite, rounds, start
from router.risk.pasts import INDEX, module, routed

CART = "shop/cart.py"


def test_a_replayed_score_is_the_routes_and_nothing_later_can_change_it(repo):
    story = start(CART, "made/api.py", files={"made/.gitattributes": "api.py linguist-generated\n"})
    rounds(story, CART, 1)
    side = rewrite(story, CART, "Fix a crash", parents=[7])
    last = rewrite(story, CART, also=["made/api.py"], parents=[10])
    story.add({}, "Merge", parents=[last, side])
    rounds(story, CART, 2)
    story.add({".gitattributes": "*.py linguist-generated\n", "made/.gitattributes": None})
    ids = story.write(repo, main=last)
    then = backtest(repo)
    scores = by_commit(then, "score")
    assert len(set(scores.values())) > 2
    for number in (6, 7, last):
        assert scores[ids[number]] == routed(repo, ids[number])["score"]

    repo.git("update-ref", "refs/heads/main", ids[story.last])
    (repo.path / INDEX).unlink()
    now = backtest(repo)
    assert scores.items() < by_commit(now, "score").items()
    assert by_commit(now, "score")[ids[side]] == routed(repo, ids[side])["score"]
    assert now["replayed"]["faulty"] > then["replayed"]["faulty"]


def test_a_change_is_faulty_if_a_fix_rewrote_it_or_a_revert_names_it(repo):
    story = start(CART, "tests/test_cart.py")
    fixed, fix = rewrite(story, CART), rewrite(story, CART, "Fix the wrong rate", days=4)
    rewrite(story, CALM[0])
    rewrite(story, CALM[0], "Use another rate")
    rewrite(story, "tests/test_cart.py")
    rewrite(story, "tests/test_cart.py", "Fix a crash")
    reverted = story.add({"shop/new.py": module("new")}, "Sell gifts")
    revert = story.add({"shop/new.py": None}, 'Revert "Sell gifts"', days=9)
    ids = story.write(repo)
    document = backtest(repo)
    faulty = {commit: fixes for commit, fixes in by_commit(document, "fixes").items() if fixes}
    assert faulty == {ids[fixed]: [ids[fix]], ids[reverted]: [ids[revert]]}
    assert document["median_days_to_fix"] == 4
    assert document["rankings"][0]["auc"]["interval"] is None
    text = printed(repo, "--min-age", 0)
    assert "Too few to tell the rankings apart" in text
    assert "Faulty is an estimate" in text


def test_reverting_a_merge_blames_the_commits_that_it_brought_in(repo):
    story = start(CART)
    side = rewrite(story, CART)
    merge = story.add({CART: story.trees[side][CART]}, "Merge", parents=[5, side])
    named = story.write(repo)[merge]
    story.add({CART: story.trees[5][CART]}, f'Revert "Merge"\n\nThis reverts commit {named}.')
    ids = story.write(repo)
    assert by_commit(backtest(repo), "fixes")[ids[side]] == [ids[story.last]]


def test_the_newest_changes_are_left_out_but_their_fixes_count(repo):
    story = start(CART)
    rounds(story, CART, 1)
    faulty = rewrite(story, CART)
    rewrite(story, CART, "Fix the wrong rate", days=200)
    ids = story.write(repo)
    document = backtest(repo, age=())
    assert document["left_out"] == {"too_new": 1, "older": 0, "too_early": 5, "missing": 0, "too_large": 0}
    assert document["changes"][0]["commit"] == ids[faulty]
    assert document["changes"][0]["fixes"] == [ids[story.last]]
    # In a young history, the default leaves three quarters. What a person asks for is obeyed.
    assert backtest(repo, "--policy-ref", ids[faulty], age=())["left_out"]["too_new"] == 2
    assert "No change on main" in printed(repo, "--min-age", 900)


def test_the_replay_is_bounded(repo, monkeypatch):
    story = start(CART)
    rounds(story, CART, 2)
    ids = story.write(repo)
    limited = backtest(repo, "--limit", 3)
    assert list(by_commit(limited, "score")) == [ids[15], ids[14], ids[13]]
    assert limited["left_out"]["older"] == 12
    assert backtest(repo, "--since", limited["changes"][-1]["date"])["changes"] == limited["changes"]
    monkeypatch.setattr(replay, "MOST_CHANGES", 2)
    assert backtest(repo)["replayed"]["changes"] == 2
    assert backtest(repo, "--limit", 4)["replayed"]["changes"] == 4


def test_levels_are_todays_and_a_threshold_raises_what_it_printed_it_would(repo):
    story = start(CART, "billing/pay.py")
    rounds(story, CART, 2)
    rounds(story, "billing/pay.py", 1)
    story.write(repo)
    before = backtest(repo)
    assert before["levels"]["high"] == {"changes": 2, "faulty": 1}
    assert before["levels"]["low"] == {"changes": 13, "faulty": 2}
    threshold = before["thresholds"][-1]
    assert 0 < threshold["to_medium"]["changes"] < 13

    story.add({CONFIG: f"risk: {{medium_from: {threshold['score']}}}\n"}, days=200)
    story.write(repo)
    after = backtest(repo, age=())
    assert after["levels"]["medium"] == threshold["to_medium"]
    assert threshold in after["thresholds"]


def test_a_history_with_no_faults_or_no_changes_says_so(repo, tmp_path):
    story = start(CART)
    rounds(story, CART, 1, fixed=False)
    ids = story.write(repo)
    text = printed(repo, "--output", tmp_path / "plot.svg")
    assert "No fix or revert was traced to any of them" in text
    assert "little history" in text
    assert "nothing to plot" in (tmp_path / "plot.svg").read_text()
    assert backtest(repo, "--policy-ref", ids[1])["changes"] == []


@pytest.mark.parametrize(
    ("option", "state", "step"),
    [
        ("--depth=8", "shallow", "git fetch --unshallow"),
        ("--filter=blob:none", "partial", "in a full clone"),
        ("--filter=tree:0", "partial", "in a full clone"),
    ],
)
def test_missing_history_is_named_and_never_fetched(repo, tmp_path, option, state, step):
    story = start(CART)
    rounds(story, CART, 2)
    story.write(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", option, "--no-tags")
    stored = clone.git("count-objects", "-v")
    document = backtest(clone)
    assert document["history"]["state"] == state
    assert document["left_out"]["missing"]
    assert step in printed(clone).partition("Next:")[2]
    assert clone.git("count-objects", "-v") == stored


@pytest.mark.parametrize("options", [("--output", "notes.md"), ("--since", "spring"), ("--limit", "0")])
def test_bad_options_are_refused_before_any_work(repo, options):
    start().write(repo)
    result = repo.run("risk", "backtest", *options)
    assert result.code == 2
    assert options[0] in result.err
    assert [each.name for each in repo.path.iterdir()] == [".git"]
