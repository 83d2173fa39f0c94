import shutil

import pytest

from lesson_files import CONFIG, FILE, add, check, edited, refused
from lessons.suggestions.shop import (
    CART,
    FILES,
    RETRIED,
    RETRY,
    TAX,
    build,
    by_source,
    commit,
    fix,
    revert,
    suggest,
    waiting,
)
from loop import BOUNDARY, CODE, FEES, PERMISSION, override, step, submit
from repos import Repo

DISMISSED = ".review-loop-dismissed"


@pytest.fixture
def shop(tmp_path, tmp_path_factory):
    original = tmp_path_factory.getbasetemp() / "shop"
    if not original.exists():
        build(Repo.init(original))
    return Repo(shutil.copytree(original, tmp_path / "shop"))


def test_each_source_drafts_all_but_the_why(shop):
    found = by_source(shop)
    assert {kind: (x["title"], x["scope"], x["ask"]) for kind, x in found.items()} == {
        "revert": ("charge: tried and taken back: Retry failed charges", [RETRY], ["@omar", "Dana"]),
        "fixes": ("Cart.total: Fix expired coupons at midnight", [CART], ["Lee"]),
        "comment": ("tax_on: We round down on purpose, whatever the rate says about halves", [TAX], ["Dana"]),
    }
    assert [(x["evidence"][0]["start"], x["evidence"][0]["end"]) for _, x in sorted(found.items())] == [
        (3, 5),
        (5, 7),
        (3, 4),
    ]
    assert found["revert"]["source"]["commits"] == shop.git("rev-list", "-2", "HEAD").split()
    assert found["revert"]["question"] == "A change to `charge` was taken back. What did it break, and would it still?"
    assert "double charges" in found["revert"]["source"]["quote"]
    limited = suggest(shop, "--limit", "1")
    assert (len(limited["drafts"]), limited["found"], "only 6 commits" in limited["warnings"][0]) == (1, 3, True)


def test_a_draft_becomes_a_lesson_only_with_a_persons_why(shop):
    found = by_source(shop)
    shop.write({TAX: f"import math\n\n\n{FILES[TAX]}"})
    refused(shop.run("lessons", "add", "--draft", found["comment"]["id"], "--taught-by", "@dana"), "lacks --why")
    assert not (shop.path / FILE).exists()
    for draft in found.values():
        added = shop.run("lessons", "add", "--draft", draft["id"], "--why", "ours", "--taught-by", "@d", folder="shop")
        assert added.code == 0, added.err
    lessons = {each["evidence"][0]["path"]: each for each in check(shop, "--ref", "WORKTREE")["lessons"]}
    assert {(each["why"], each["state"]) for each in lessons.values()} == {("ours", "active")}
    assert (len(lessons), lessons[TAX]["evidence"][0]["start"], waiting(shop)) == (3, 6, set())
    refused(shop.run("lessons", "add", "--draft", found["fixes"]["id"], "--why", "x", "--taught-by", "@d"), "already")
    assert (suggest(shop)["drafts"], suggest(shop)["left_out"]["covered"]) == ([], 3)


def test_drafts_list_suggestions_and_then_imports_in_their_own_order(shop):
    rules = [f"Always round amount number {number} before it is stored." for number in range(12)]
    shop.write({".github/copilot-instructions.md": "".join(f"- {rule}\n" for rule in rules)})
    assert shop.run("lessons", "import", ".github/copilot-instructions.md").code == 0
    suggest(shop)
    drafts = shop.run("lessons", "drafts", "--format", "json").json("lessons-drafts")["drafts"]
    assert [each["source"]["kind"] for each in drafts[:3]] == ["revert", "fixes", "comment"]
    assert [each["title"].rstrip(".") for each in drafts[3:]] == [rule.rstrip(".") for rule in rules]


def test_a_lesson_covers_its_place_and_not_its_whole_file(shop):
    assert len(by_source(shop)) == 3
    add(shop, f"{TAX}:5")
    add(shop, f"{CART}:10-11")
    found = by_source(shop)
    assert (set(found), waiting(shop)) == ({"fixes", "revert"}, {each["id"] for each in found.values()})


def test_a_dismissal_outlives_moves_rewraps_renames_and_new_commits(shop, tmp_path):
    before = {each["id"] for each in suggest(shop)["drafts"]}
    done = shop.run("lessons", "dismiss", *before, "--because", "plain\nenough", "--format", "json")
    assert ({each["id"] for each in done.json("lessons-drafts")["drafts"]}, waiting(shop)) == (before, set())
    fix(shop, "Fix a crash with no coupons", "coupons = coupons or self.default_coupons")
    moved = {
        "till/basket.py": "import math\n\n\n" + edited(shop.read(CART), "def total", "def amount_due"),
        "till/vat.py": edited(FILES[TAX], "says\n    # about", "\n    # says about"),
        "till/pay.py": FILES[RETRY],
    }
    commit(shop, moved | dict.fromkeys(FILES), "Rearrange")
    clone = shop.clone(tmp_path / "clone")
    assert (suggest(clone)["drafts"], suggest(clone)["left_out"]["dismissed"]) == ([], 3)
    assert clone.run("lessons", "dismiss", "--undo", *before).code == 0
    clone.commit()
    assert {each["id"] for each in suggest(clone, "--policy-ref", "main")["drafts"]} == before


def test_a_dismissal_holds_before_it_is_merged_but_hides_nothing_new(shop):
    identity = by_source(shop)["comment"]["id"]
    refused(shop.run("lessons", "dismiss", identity, "D-00000000"), "no draft")
    assert not (shop.path / DISMISSED).exists()
    shop.run("lessons", "dismiss", identity.lower())
    shop.write({DISMISSED: f"\ufeff{by_source(shop)['fixes']['id'].upper()}\r\n"})
    assert set(by_source(shop)) == {"revert"}
    shop.write({DISMISSED: None})
    assert "comment" not in by_source(shop)
    commit(shop, {TAX: edited(FILES[TAX], "    exact =", "    # Do not reorder these.\n    exact =")}, "Warn")
    assert by_source(shop)["comment"]["source"]["quote"] == "Do not reorder these."


def test_candidates_at_one_place_are_one_suggestion(shop):
    earlier = by_source(shop)["revert"]["id"]
    note = "One try, deliberately: a workaround for a race in older clients."
    commit(shop, {RETRY: edited(FILES[RETRY], "    answer =", f"    # {note}\n    answer =")}, "Note")
    assert [each["scope"] for each in suggest(shop)["drafts"]].count([RETRY]) == 1
    assert shop.run("lessons", "dismiss", earlier).code == 0
    assert set(by_source(shop)) == {"fixes", "comment"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({RETRY: RETRIED.replace("answer.receipt_number", "answer.number")}, "Make payments sturdier"),
        ({}, "Retry failed charges"),
        ({}, "Failed charges get a retry, from a queue"),
        ({RETRY: None}, "Drop payments"),
    ],
)
def test_a_revert_no_longer_matters_once_it_is_undone_or_its_code_is_gone(shop, files, message):
    commit(shop, files, message)
    assert "revert" not in {each["source"]["kind"] for each in suggest(shop)["drafts"]}


def test_reverts_of_mistakes_and_chores_are_left_out(repo):
    commit(repo, {RETRY: FILES[RETRY], "docs/retry.py": FILES[RETRY]}, "Start")
    for path, subject, because in [
        (RETRY, "Retry", "Pushed by mistake."),
        (RETRY, "Bump the client to 2.1", ""),
        ("docs/retry.py", "Try again", ""),
    ]:
        commit(repo, {path: RETRIED}, subject)
        revert(repo, subject, because, {path: FILES[RETRY]})
    assert suggest(repo)["drafts"] == []


def test_only_the_protected_branch_and_its_own_code_are_read(shop):
    def copy(word):
        return FILES[TAX].replace("halves", word)

    others = {path: copy(path) for path in ("vendor/tax.py", "tests/test_tax.py", "api/made.py", "shop/tax_pb2.py")}
    marked = {"shop/made.py": f"# Generated by taxgen. Do not edit.\n{copy('made')}"}
    commit(shop, others | marked | {".gitattributes": "api/** linguist-generated\n"}, "Borrow")
    shop.branch()
    commit(shop, {"shop/new.py": copy("new")}, "More")
    assert by_source(shop)["comment"]["scope"] == [TAX]


def test_it_names_people_who_are_still_here(shop):
    note = "def wait(queue):\n    # Do not remove this sleep.\n    time.sleep(queue.pause)\n"
    commit(shop, {"shop/wait.py": note}, "Wait", "tidy[bot] <tidy@shop.test>")
    files = {
        ".mailmap": "Lee Chen <chen@shop.test> <lee@shop.test>\n",
        CONFIG: 'people: {Lee Chen: "@chen"}\nleft: ["@omar"]\n',
        "CODEOWNERS": f"{TAX} @finance\nshop/wait.py @ops\n",
    }
    commit(shop, files, "Settle in", "L. Chen <chen@shop.test>", "2026-12-01")
    commit(shop, {}, "Carry on", "Lee <lee@shop.test>", "2027-09-01")
    assert {each["scope"][0]: each["ask"] for each in suggest(shop)["drafts"]} == {
        CART: ["@chen"],
        RETRY: ["@chen", "Dana"],
        TAX: ["@finance", "Dana"],
        "shop/wait.py": ["@ops"],
    }


def test_a_shallow_or_partial_clone_says_so_and_fetches_nothing(shop, tmp_path):
    shallow = suggest(shop.clone(tmp_path / "shallow", "--depth=1"))
    assert ([x["ask"] for x in shallow["drafts"]], "--unshallow" in shallow["warnings"][0]) == ([[]], True)
    shop.git("config", "uploadpack.allowFilter", "true")
    for kind in ("blob:none", "tree:0"):
        partial = shop.clone(tmp_path / kind[:4], f"--filter={kind}")
        objects = partial.git("count-objects", "-v")
        document = suggest(partial)
        assert [each["source"]["kind"] for each in document["drafts"]] == ["comment"]
        assert ("Nothing was fetched" in document["warnings"][-1], partial.git("count-objects", "-v")) == (
            True,
            objects,
        )


def test_odd_names_and_words_stay_text(repo):
    path = 'shop/r é"try.py'
    commit(repo, {path: FILES[RETRY].replace("\n", "\r\n")}, "Start")
    commit(repo, {path: RETRIED.replace("\n", "\r\n")}, "Retry \x1b[2J <img src=x>")
    revert(repo, files={path: FILES[RETRY].replace("\n", "\r\n")})
    assert "\x1b" not in repo.run("lessons", "suggest").out
    assert " <img" not in repo.run("lessons", "suggest", "--format", "markdown").out
    added = repo.run("lessons", "add", "--draft", by_source(repo)["revert"]["id"], "--why", "x", "--taught-by", "@d")
    assert added.code == 0, added.err
    assert check(repo, "--ref", "WORKTREE")["lessons"][0]["evidence"][0]["path"] == path


def test_a_finding_overridden_twice_is_suggested_but_never_ahead_of_a_junior(repo):
    repo.commit({FEES: "def other():\n    pass\n"})
    repo.branch()
    repo.commit({FEES: CODE})
    submit(repo, BOUNDARY, PERMISSION)
    submit(repo, BOUNDARY | {"title": "Zebra: no fee on day thirty"})
    for identity in ("F-1", "F-2"):
        override(repo, identity, "--no-lesson", "--why", "thirty days of grace")
    assert suggest(repo)["drafts"] == []
    override(repo, "F-3", "--no-lesson", "--why", "see the contract")
    assert by_source(repo)["override"]["evidence"] == []
    draft = by_source(repo, "--policy-ref", "feature")["override"]
    assert (draft["ask"], draft["evidence"]) == (["@dana"], [{"path": FEES, "start": 2, "end": 2}])
    assert draft["source"]["quote"] == "@dana: see the contract; @dana: thirty days of grace"
    step(repo, "start")
    held = suggest(repo)
    assert (held["drafts"], waiting(repo), "apprentice" in held["warnings"][-1]) == ([], set(), True)
    refused(repo.run("lessons", "dismiss", draft["id"]), "no draft")


def test_with_nothing_to_read_it_says_what_to_do(repo):
    assert repo.run("lessons", "suggest").code == 2
    repo.commit({"README.md": "Do not remove this.\n"})
    result = repo.run("lessons", "suggest")
    assert (result.code, "No place" in result.out, "lessons add" in result.out) == (0, True, True)
