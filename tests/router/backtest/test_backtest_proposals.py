import random
from xml.etree import ElementTree

import pytest

from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit
from review_loop.core.policy.config import parse_config
from review_loop.router.backtest.proposals import config_snippet, is_within
from router.backtest.histories import CONFIG, backtest, rounds, start

HOT = "app/[id] *{a,b}: #1.py"


def levels(config, path):
    return [str(rule.level) for rule in parse_config(config).floor.rules_for(path)]


def test_a_path_that_keeps_failing_is_proposed_under_todays_name(repo, tmp_path):
    story = start("app/old.py", "app/beside.py")
    rounds(story, "app/old.py", 5, also=["app/beside.py"])
    story.add({"app/old.py": None, HOT: story.trees[story.last]["app/old.py"]}, "Move")
    faulty = rounds(story, HOT, 6, also=["app/beside.py"])
    ids = story.write(repo)
    repo.git("branch", "a<b>&c", "main")
    document = backtest(repo, "--policy-ref", "a<b>&c", "--output", tmp_path / "new/plot.svg")
    (entry,) = document["floor"]["proposed"]
    assert entry["path"] == HOT
    assert (entry["earlier"]["faulty"], entry["later"]) == (7, {"changes": 8, "faulty": 4})
    assert entry["evidence"][0] == {"commit": ids[faulty[-1]], "fix": ids[faulty[-1] + 1]}
    assert entry["raises"] == document["floor"]["raises"] == {"changes": 23, "faulty": 11}
    pasted = document["floor"]["paste"]["yaml"]
    assert levels(pasted, HOT) == ["medium"]
    assert levels(pasted, "billing/pay.py") == ["high"]

    picture = ElementTree.parse(tmp_path / "new/plot.svg").getroot()
    assert "on a<b>&c at" in "".join(picture.itertext())
    assert [each.get("class") for each in picture].count("score dot") == 2

    result = repo.run("risk", "backtest", "--min-age", 0)
    assert f"\n{pasted}" in result.out
    assert "By AUC, the score" in result.out
    assert " 100% |" in result.out
    assert sorted(each.name for each in repo.path.iterdir()) == [".git"]


@pytest.mark.parametrize("fate", ["calms down", "is deleted", "is on the floor", "is borne out"])
def test_which_paths_are_not_proposed(repo, fate):
    story = start("hot.py")
    rounds(story, "hot.py", 6)
    rounds(story, "hot.py", 4, fixed=fate != "calms down")
    ends = {"is deleted": {"hot.py": None}, "is on the floor": {CONFIG: "floor: [{paths: hot.py, level: medium}]"}}
    story.add(ends.get(fate, {"README.md": "# Shop\n"}))
    story.write(repo)
    floor = backtest(repo, "--limit", 18)["floor"]
    assert [each["path"] for each in floor["proposed"]] == ["hot.py"] * (fate == "is borne out")
    assert [each["path"] for each in floor["not_borne_out"]] == ["hot.py"] * (fate == "calms down")


@pytest.mark.parametrize(
    ("config", "where"),
    [
        ("# Ours\napprovals: {high: 3}\n", "end_of_file"),
        ("built_in_floor: false\n", "end_of_file"),
        ("floor:\n- paths: ours.py\n  level: high\n", "end_of_floor"),
        ("\ufeffbuilt_in_floor: true\r\nfloor:\r\n    - {paths: ours.py, level: high}\r\n", "end_of_floor"),
        ("floor:\xa0[{paths: ours.py, level: high}]\n", "in_place_of_floor"),
        ("floor: []\n", "in_place_of_floor"),
    ],
)
def test_pasting_adds_the_entry_and_changes_nothing_else(repo, config, where):
    paste = config_snippet(["hot/"], Commit(Repository(repo.path), repo.commit({CONFIG: config})))
    config = config.removeprefix("\ufeff")
    pasted = paste.yaml if where == "in_place_of_floor" else config + paste.yaml
    assert paste.where == where
    assert levels(pasted, "hot/a.py") == ["medium"]
    for path in ("ours.py", "billing/pay.py", "deep/hot/a.py"):
        assert levels(pasted, path) == levels(config, path)


def test_a_pattern_matches_its_own_path_and_no_other(repo):
    chance, tree = random.Random(1), Commit(Repository(repo.path), repo.commit())
    pieces = [*"ab*?[]{},!#\\ :'\"\n\x1b\xa0é^-", "[ab]", "[id]", "{a,b}", "**"]
    names = sorted({"".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(90)} | {"a", "b", "i"})
    places = [*names, *(f"{name}/" for name in names[::4])]
    paths = [*names, *(f"{name}/x" for name in names[::4]), *(f"x/{name}" for name in names[::4])]
    rules = parse_config(config_snippet(places, tree).yaml).floor.rules
    for place, rule in zip(places, rules, strict=False):
        # As in gitignore, a file's pattern would also cover a folder of that name.
        assert list(filter(rule.covers, paths)) == [x for x in paths if is_within(x, place) or x == f"{place}/x"], place
