"""The hook skips a file that no lesson can bear on, and never one that the package would speak about."""

import json
import random

import pytest

from hook_calls import edit, event, in_full, patch
from host_hooks import lessons
from host_hooks.prefilter import edit_may_matter
from lesson_files import FILE, PATH, STATEMENT, lesson, teach
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.install.edit_hook import reply
from review_loop.install.edit_hook.reach import out_of_reach

pytestmark = pytest.mark.usefixtures("hook_cache")
FEES = "CARD_FEE_RATE = 0.029\n\n\ndef card_fee(amount):\n    return to_cents(amount * CARD_FEE_RATE)\n"
PATHS = (
    *("shop/fees.py", "shop/cart.py", "shop/page.html", "shop/seed.py", "web/cart.ts", "setup.py", "conftest.py"),
    *("tests/test_fees.py", "tests/test_cart.py", "web/cart.test.ts", "docs/conf.py", "docs/fees.md", "README.md"),
    *("scripts/deploy.py", "config/fees.yml", ".github/workflows/ci.yml", "shop/migrations/0001_fees.py", "old/a.py"),
)
TEXTS = None, "", FEES, FEES.replace("0.029", "1"), "order.save(\n", "fees.CARD_FEE_RATE = card_fee(order.save())\n"


def is_skipped(repo, path):
    return not edit_may_matter("", str(repo.path), path)


def test_a_skipped_edit_is_one_that_the_package_says_nothing_about(repo, monkeypatch):
    monkeypatch.setattr(reply, "out_of_reach", lambda *_: [])
    chance, skipped = random.Random(1), 0
    commit = repo.commit({path: f"{FEES}\n\nprint(card_fee({at}))\n" for at, path in enumerate(PATHS)})[:7]
    for number, pinned in enumerate(chance.sample(PATHS, 8), 1):
        scope = chance.choice([pinned, pinned, "docs/", "`**/*.ts`"])
        fields = {"evidence": f"{pinned}:4-5 @ {commit}"} if number % 4 else {"when": "`$X.save()`"}
        repo.commit({FILE: lesson(number, "Round `card_fee` with CARD_FEE_RATE", scope=scope, **fields)})
        repository = Repository(repo.path)
        policy = load_policy(repository, find_protected(Refs(repository), None))
        quiet = sorted({path for each in PATHS for path in out_of_reach([each], policy)})
        for _ in range(2):
            request = {"root": str(repo.path), "texts": {path: chance.choice(TEXTS) for path in quiet}}
            assert json.loads(reply.lessons_for_edit(json.dumps(request)))["notices"] == []
        skipped += len(quiet)
    assert skipped > 30


def test_a_folder_is_asked_about_once_until_the_protected_branch_moves(repo):
    teach(repo, files={"tests/test_a.py": "", "tests/test_b.py": "", "cart.py": ""})
    for path in ("tests/test_a.py", "cart.py"):
        assert edit(repo, "Write", file_path=path, content="a = 1\n") == (False, "")
    assert [is_skipped(repo, path) for path in ("tests/test_b.py", "cart.py", PATH)] == [True, False, False]
    move = event(repo.path, "apply_patch", **patch("*** Update File: tests/test_a.py", "*** Move to: ledger/a.py"))
    assert edit_may_matter(move, str(repo.path), "")
    repo.commit({FILE: repo.read(FILE) + lesson(2, scope="tests/")})
    assert not is_skipped(repo, "tests/test_b.py")
    assert in_full(edit(repo, "Write", file_path="tests/test_b.py", content="a = 1\n")[1]) == [2]


def test_an_answer_is_not_kept_if_the_branch_moved_while_it_was_asked_for(repo, monkeypatch):
    def answer_late(*arguments, ask=lessons._query_package):
        answer = ask(*arguments)
        repo.commit({FILE: lesson()})
        return answer

    repo.commit({PATH: STATEMENT})
    monkeypatch.setattr(lessons, "_query_package", answer_late)
    assert (edit(repo), is_skipped(repo, PATH)) == ((False, ""), False)
