"""The index is a cache: how and when it was built never shows in a score."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pasts import INDEX, Story, edit, from_history, index, module, routed, shop

from repos import Repo
from review_loop.core.change.build import change_between
from review_loop.core.git.repository import Repository
from review_loop.router.history.build import build_index
from review_loop.router.history.query import blamed_by, open_history
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.router.risk.lookup import look_up_risk
from review_loop.router.risk.score import assess

CART = "shop/cart.py"


def tangle(chance):
    """Branches, merges and renames, with dates that go both ways. Some branches are never merged."""
    story = Story()
    story.add({f"{name}.py": module(name) for name in "abc"})
    for number in range(2, 31):
        first = chance.randint(max(1, number - 3), number - 1)
        path, roll = chance.choice(sorted(story.trees[first])), chance.random()
        files = {path: module(path[0], **{chance.choice(["price", "tax"]): f"step_{number}(order)"})}
        if roll < 0.1:
            files = {path: None, f"{path[0]}{number}.py": story.trees[first][path]}
        parents = list(dict.fromkeys([first, chance.randint(1, number - 1)] if roll > 0.7 else [first]))
        story.add(files, chance.choice(["Work", "Fix a crash"]), parents=parents, days=chance.randint(-20, 60))
    return story


@pytest.mark.parametrize("seed", range(3))
def test_a_score_is_the_same_however_far_and_in_whatever_order_the_index_was_built(repo, monkeypatch, seed):
    chance = random.Random(seed)
    story = tangle(chance)
    changes = {on: edit(story, *story.trees[on], on=on) for on in chance.sample(range(18, 31), 3)}
    ids, repository = story.write(repo), Repository(repo.path)

    def risk(on):
        change = change_between(repository, ids[on], ids[changes[on]])
        past = open_history(repository, ids[on])
        assert {each.oid for each in past.commits()} == set(repo.git("rev-list", ids[on]).split())
        return assess(change, frozenset(), past)

    alone = {}
    for on in changes:
        build_index(repository, ids[on])
        alone[on] = risk(on)
        (repo.path / INDEX).unlink()
    assert any(each.notes for each in alone.values())
    monkeypatch.setattr("time.time", lambda: 4e9)
    # Tips that are no ancestors of a policy's commit are what a force-push leaves in an index.
    for tip in [*chance.sample(range(1, 31), 4), *changes.values()]:
        build_index(repository, ids[tip])
    assert {on: risk(on) for on in changes} == alone
    assert routed(repo, changes[on])["score"] == alone[on].score


def test_settings_attributes_and_replacements_have_no_say(repo, monkeypatch):
    story = shop()
    change = edit(story, CART)
    story.write(repo, main=7)
    index(repo)
    plain = routed(repo, change)
    (repo.path / INDEX).unlink()
    settings = "[diff]\nnoprefix\nexternal = false\nrenames = false\norderFile = none\n[color]\nui = always\n"
    settings += "[log]\nshowSignature\n[i18n]\nlogOutputEncoding = UTF-16\n[core]\nbigFileThreshold = 1\n"
    repo.write({".git/config": repo.read(".git/config") + settings, ".gitattributes": "* -diff\n"})
    repo.write({".git/info/attributes": "* -diff\n", ".git/info/grafts": repo.git("rev-parse", "6") + "\n"})
    repo.git("replace", "5", "4")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    index(repo)
    assert routed(repo, change) == plain


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_odd_names_and_lines_in_a_sha256_repository(tmp_path):
    repo, name = Repo(tmp_path), 'sh op/"c\ta\nr\\t" é\udcff.py'
    repo.git("init", "-q", "--object-format=sha256", "-b", "main")
    story = shop(name)
    story.add({"notes.py": "\x01\n\x01abc\ndiff --git a b\n@@ -1 +1 @@\n:1 2 3\tx\n-- \r\nno line end"}, "\x01\n\n\x01")
    change = edit(story, name)
    ids = story.write(repo, main=8)
    assert index(repo)["history"]["state"] == "little"
    (reason,) = from_history(routed(repo, change))
    assert (reason["commits"], reason["text"][:8]) == ([ids[5], ids[3]], "`tax` in")


def test_a_shallow_clone_says_so_and_is_indexed_again_once_deepened(repo, tmp_path):
    story = shop()
    change = edit(story, CART)
    story.write(repo)
    index(repo)
    clone = repo.clone(tmp_path / "clone", "--depth=2")
    unindexed = routed(clone, "HEAD")
    assert index(clone)["history"]["state"] == "shallow"
    shallow = routed(clone, "HEAD")
    assert shallow["score"] == unindexed["score"]
    assert "git fetch --unshallow" in shallow["history"]["text"]
    clone.git("fetch", "-q", "--unshallow")
    assert index(clone)["rebuilt"]
    assert routed(clone, "HEAD")["score"] == routed(repo, change)["score"]


@pytest.mark.parametrize("kept", ["blob:none", "blob:limit=2k", "tree:0"])
def test_a_partial_clone_fetches_nothing_and_is_made_whole_once_it_has_more(repo, tmp_path, kept):
    story = shop()
    story.add({"big.py": "x = 1\n" * 999, CART: story.trees[7][CART].replace("half", "even")}, "Fix wrong rounding")
    story.add({"big.py": None})
    change = edit(story, CART)
    ids = story.write(repo)
    index(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", f"--filter={kept}", "--no-checkout")
    packs = clone.path / ".git/objects/pack"
    before = sorted(packs.iterdir())
    assert index(clone)["history"]["state"] == "partial"
    assert sorted(packs.iterdir()) == before
    partial, whole = routed(clone, change), routed(repo, change)
    assert partial["history"]["state"] == "partial"
    assert (partial["score"] == whole["score"]) is (kept == "blob:limit=2k")
    assert kept == "tree:0" or from_history(partial)[0]["commits"][0] == ids[8]
    shutil.copytree(repo.path / ".git/objects", packs.parent, dirs_exist_ok=True)
    index(clone)
    assert routed(clone, change) == whole


def test_a_damaged_index_never_stops_a_route_and_is_built_again(repo):
    story = shop()
    change = edit(story, CART)
    story.write(repo, main=7)
    index(repo)
    sound, file = routed(repo, change), repo.path / INDEX
    data = file.read_bytes()
    for damaged in (b"", b"not a database" * 99, data[: len(data) // 2], data[:60] + b"\xff" * 4 + data[64:]):
        repo.write({INDEX: damaged, ".git/review-loop/history.lock": damaged})
        assert routed(repo, change)["history"]["state"] == "unreadable"
        assert index(repo)["rebuilt"]
    repo.write({INDEX: data.replace(b"Fix a crash", b"Fix a trash")})
    assert index(repo)["rebuilt"]
    assert routed(repo, change) == sound
    repo.write({".review-loop/history.sqlite": data})
    repo.git("add", "--force", ".review-loop")  # As a change could commit one.
    assert "git tracks" in routed(repo, change)["history"]["text"]


def test_a_change_that_switches_history_off_by_committing_state_is_high(repo):
    story = shop()
    change = story.add({".review-loop/notes.md": "Notes.\n"})
    story.write(repo, main=7)
    assert routed(repo, change)["level"] == "high"


def test_an_index_that_is_up_to_date_needs_no_lock(repo):
    shop().write(repo)
    index(repo)
    lock = (repo.path / INDEX).with_suffix(".lock")
    lock.unlink()
    lock.mkdir()  # It cannot be opened, as in a folder that cannot be written to.
    assert index(repo)["added"] == 0


def test_no_changed_byte_of_an_index_crashes_a_route(repo):
    story = shop()
    tip = str(edit(story, CART))
    story.write(repo, main=7)
    index(repo)
    change, policy = load_change_and_policy(Repository(repo.path), ChangeSelection(head=tip))
    data, chance, states = (repo.path / INDEX).read_bytes(), random.Random(1), set()
    used = [at for at, byte in enumerate(data) if byte and at > 4096]  # The first page holds the tables' SQL.
    for _ in range(60):
        damaged = bytearray(data)
        for at in chance.sample(used, 8):
            damaged[at] = chance.randrange(256)
        repo.write({INDEX: None})
        repo.write({INDEX: bytes(damaged)})
        states.add(look_up_risk(change, policy).coverage.state)
    assert "unreadable" in states


def test_a_reader_goes_on_while_one_writes_and_an_interrupt_loses_nothing(repo):
    story = shop()
    tips = [edit(story, CART, function=each, on=7) for each in ("price", "tax", "total")]
    ids, repository = story.write(repo, main=7), Repository(repo.path)
    index(repo)
    before = routed(repo, tips[0])

    def interrupt(doing, done):
        assert routed(repo, tips[0]) == before
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_index(repository, ids[tips[0]], interrupt)
    assert open_history(repository, ids[tips[0]]) is None
    repo.write({".git/review-loop/history.part": "left by a writer that was killed"})
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda tip: build_index(repository, ids[tip]).added, tips)) == [1, 1, 1]
    assert all(open_history(repository, ids[tip]) for tip in tips)


def test_a_fix_points_back_to_what_wrote_its_lines_and_a_revert_to_what_it_names(repo):
    story = shop()
    ids = story.write(repo)
    story.add({"README.md": None}, f"Revert the readme\n\nThis reverts commit {ids[7][:9]}.")
    story.add({"shop/menu.py": story.trees[4]["shop/menu.py"]}, 'Revert "Use the second rate"')
    ids = story.write(repo)
    index(repo)
    tip = open_history(Repository(repo.path), ids[9])

    def blamed_at(history):
        return [*{each.oid for path in history.paths_in([history.tip]) for each in blamed_by(history, path)}]

    blamed = {number: blamed_at(tip.at(oid)) for number, oid in ids.items()}
    assert {number: oids for number, oids in blamed.items() if oids} == {3: [ids[2]], 8: [ids[7]], 9: [ids[6]]}
