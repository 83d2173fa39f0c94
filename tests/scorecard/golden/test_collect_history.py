"""Golden sets from git's history, and what collecting does to a file that people edit."""

import json
import random

import pytest

from lesson_files import refused
from review_loop.scorecard.golden.collector import unified_diff
from scorecard.golden.golden_sets import FILE, apply, cases, collect, edit

START = "def total(items):\n    return sum(items)\n"
BUGGY = f"{START}\n\ndef last(items):\n    return items[len(items)]\n"
FIXED = BUGGY.replace("len(items)]", "len(items) - 1]")
FIX = "Fix IndexError on the final element"


def squashed(repo, *numbers):
    repo.commit({"cart.py": START})
    return [repo.commit({f"m{each}.py": f"x = {each}\n"}, f"Add m{each} (#{each})") for each in numbers]


def test_a_fix_labels_the_commit_that_brought_the_bug_in_through_a_rename_and_a_formatter(repo):
    repo.git("config", "blame.ignoreRevsFile", "missing")
    base = repo.commit({"caf\xe9.py": START})
    cause = repo.commit({"caf\xe9.py": BUGGY}, "Add last()")
    repo.commit({"caf\xe9.py": None, "shop/cart.py": BUGGY}, "Move it")
    repo.commit({"shop/cart.py": "# Carts.\n" + BUGGY.replace("    ", "  ")}, "Indent by two")
    fix = repo.commit({"shop/cart.py": "# Carts.\n" + FIXED.replace("    ", "  ")}, f"{FIX}. This fixes #7")
    collect(repo, "fixes")
    by, place = {"kind": "program", "name": "git blame"}, {"path": "caf\xe9.py", "start": 6, "end": 6}
    label = {"text": f"{FIX}.", "severity": "bug", "by": by, **place, "source": fix}
    assert cases(repo) == [
        {"id": f"commit-{cause[:10]}", "title": "Add last()", "base": base, "head": cause, "labels": [label]}
    ]


@pytest.mark.parametrize(
    ("between", "after", "message", "why"),
    [
        (None, FIXED, "Fix a bug in last", "says too little"),
        (None, FIXED, "Fix a typo in the final element", None),
        (None, BUGGY.replace("    return items", "    assert items\n    return items"), FIX, "only adds lines"),
        (BUGGY.replace("items", "things"), FIXED.replace("items", "things"), FIX, "seems older"),
    ],
)
def test_a_fix_that_would_make_an_unfair_case_is_left_out(repo, between, after, message, why):
    repo.commit({"cart.py": START})
    repo.commit({"cart.py": BUGGY}, "Add last()")
    repo.commit({"cart.py": between or BUGGY}, "Rename")
    repo.commit({"cart.py": after}, message)
    said = collect(repo, "fixes")
    assert said["added"]["cases"] == []
    assert [why in each["why"] for each in said["skipped"]] == [True] * bool(why)


def test_with_no_token_merges_and_squashes_become_drafts(repo):
    (squash,) = squashed(repo, 4)
    repo.branch()
    head = repo.commit({"cart.py": BUGGY}, "Add last()")
    repo.git("switch", "-q", "main")
    repo.commit({"README.md": "Hello\n"}, "Say hello (#5)")
    repo.git("merge", "-q", "feature", "-m", "Merge pull request #6 from acme/feature")
    repo.commit({"big.py": "x = 1\n" * 30_000}, "Add a table (#7)")
    repo.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    said = collect(repo, "pulls")
    merged, small = cases(repo)
    assert (merged["base"], merged["head"], merged["draft"], small["head"]) == (squash, head, True, squash)
    assert (merged["url"], "GH_TOKEN" in said["warnings"][0]["text"]) == ("https://github.com/acme/shop/pull/6", True)
    assert [(x["what"], "200 kB" in x["why"]) for x in said["skipped"]] == [(["pull-7"], True), (["pull-5"], False)]
    assert (said["set"]["drafts"], said["set"]["clean"]) == (2, 0)


def test_collecting_again_adds_only_what_is_new_and_keeps_edits_and_deletions(repo):
    squashed(repo, 1, 2, 3)
    assert collect(repo, "pulls", "--since", "2099-01-01")["added"]["cases"] == []
    assert collect(repo, "pulls", "--limit", 2)["added"]["cases"] == ["pull-3", "pull-2"]
    ours = {"id": "pull-2", "diff": "+x", "labels": [{"severity": "bug", "text": "Caf\xe9"}]}
    edit(repo, lambda document: document.update(cases=[ours], note="Ours"))
    repo.write({FILE: "\ufeff" + repo.read(FILE)})
    (repo.path / FILE).chmod(0o664)
    assert collect(repo, "pulls")["added"]["cases"] == ["pull-1"]
    assert (cases(repo)[0], json.loads(repo.read(FILE))["note"]) == (ours, "Ours")
    assert (repo.path / FILE).stat().st_mode & 0o777 == 0o664
    assert "Nothing new" in repo.run("golden", "collect", FILE, "--from", "pulls").out


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{"pr": "One", "diff": "+x", "labels": {"critical": ["Wrong"]}}]', "simple format"),
        ('{"cases": [{"id": "one", "diff": "+x", "labels": [{"text": "Wrong"}]}]}', "severity"),
        ('{"cases": [], "collected": ["one"]}', "collected"),
        ('{"cases": [', "not JSON"),
    ],
)
def test_a_file_that_is_not_ours_or_is_broken_is_left_as_it_is(repo, text, said):
    repo.write({FILE: text})
    refused(repo.run("golden", "collect", FILE, "--from", "pulls"), said)
    assert repo.read(FILE) == text


def test_check_counts_a_set_in_another_format(repo):
    listed = [
        {"pr": "One", "diff": "+x", "labels": {"critical": ["A", "B"], "nit": ["C"]}},
        {"diff": "+y", "labels": {}},
    ]
    repo.write({FILE: json.dumps(listed)})
    said = repo.run("golden", "check", FILE, "--format", "json").json("golden-collect")
    assert (said["format"], said["set"]["cases"], said["set"]["clean"]) == ("simple", 2, 1)
    assert (said["set"]["by_severity"], said["set"]["by_maker"]) == ({"critical": 2, "nit": 1}, {"unknown": 3})


def test_git_turns_the_base_into_the_head_with_our_diff(repo):
    chance = random.Random(1)

    def text(lines):
        return "".join(f"{line}\n" for line in lines)

    def edited(lines):
        return [new for x in lines for new in chance.choices([[x], [], [x, "++ new"], ["-- other"]], [12, 1, 1, 1])[0]]

    names = [f"{stem}{n}.txt" for n in range(12) for stem in ("plain", "a space", 'a "quote"', "caf\xe9", "tab\t")]
    old = {name: [f"{name} {chance.randrange(20)}" for _ in range(chance.randrange(30))] for name in names}
    repo.commit({name: text(old[name]) for name in names[5:]})
    repo.branch()
    moved = {f"moved/{name}": text(edited(old[name])) for name in names[5:15]}
    repo.commit({name: text(edited(lines)) for name, lines in old.items()} | dict.fromkeys(names[5:20]) | moved)
    diff = unified_diff(repo.change("main", "feature"))
    repo.git("switch", "-q", "main")
    apply(repo, diff, "--index")
    assert repo.git("write-tree") == repo.git("rev-parse", "feature^{tree}")
