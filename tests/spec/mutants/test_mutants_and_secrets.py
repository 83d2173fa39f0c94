"""Masked text is never run, and no mutant or test run gives a secret away. Every secret here is made up."""

import json
import random
import string

import pytest
from mutating import PYTEST, change, mutate, patch, plan

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.masking import forget_secrets, mask
from review_loop.core.policy.run_limits import Limits
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.spec.runners.results import summarize_run
from review_loop.spec.sandbox.process import EndReason, ProcessResult
from review_loop.spec.sandbox.scratch_copy import ScratchCopy
from reviews import Review


def made_up(seed, length=24):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits * 3, k=length))


TOKEN, OTHER, PASSWORD = f"ghp_{made_up(1, 36)}", f"ghp_{made_up(2, 36)}", made_up(3, 12)
CODE = f"""\
def live(send):
    send(token="{TOKEN}")
    return 1


def trial(send):
    send(token="{OTHER}")
    return 1


def address(is_live):
    if is_live and "postgres://shop:{PASSWORD}@db/shop" != "":
        return dict(password="{PASSWORD}", port=5432)
    return "local"
"""
TEST = "import shop\n\n\ndef test_r1_live():\n    assert shop.live(dict) == 1\n"


def leaks(text):
    """Any eight characters in a row of one."""
    parts = (secret[at : at + 8] for secret in (TOKEN, OTHER, PASSWORD) for at in range(len(secret) - 7))
    return [part for part in parts if part in text]


@pytest.fixture
def shop(repo):
    forget_secrets()
    return change(repo, {**PYTEST, "test_shop.py": TEST}, {"shop.py": CODE})


def test_no_mutant_edits_a_secret_or_shows_one_and_the_lines_around_it_are_still_mutated(shop):
    made = plan(shop)
    assert leaks(json.dumps([(mutant.before, mutant.after) for mutant in made.mutants])) == []
    mutated = [made.mutated_source(mutant) for mutant in made.mutants]
    assert [
        text.count('"XX') for text in mutated if '"XX' in text and '"XXlocal' not in text and '"XX"' not in text
    ] == []
    assert not any("[secret:" in text for text in mutated)
    assert any(f'password="{PASSWORD}", port=5433' in text for text in mutated)
    assert {2, 12, 13} <= {mutant.line for mutant in made.mutants}


def test_a_patch_that_adds_masked_text_is_refused_before_anything_runs(shop):
    line = mask(f'    send(token="{TOKEN}")')
    result = shop.run("mutate", "--plant", "-", stdin=patch("shop.py", line, line.replace("token=", "key=")))
    assert (result.code, "adds masked text, which is never run" in result.err) == (2, True)
    result = shop.run("mutate", "--test", mask(f"TOKEN={TOKEN} pytest"))
    assert (result.code, "holds masked text, which is never run" in result.err) == (2, True)


def test_masked_old_lines_place_a_patch_on_the_real_ones(shop):
    context = mask(f'    send(token="{OTHER}")')
    twin = f"--- a/shop.py\n+++ b/shop.py\n@@ -2 +2 @@\n {context}\n-    return 1\n+    return 9\n"
    made = plan(shop, twin, patch("shop.py", context, "    send()"))
    assert [made.mutated_source(mutant) for mutant in made.mutants[:2]] == [
        CODE.replace(f'{OTHER}")\n    return 1', f'{OTHER}")\n    return 9'),
        CODE.replace(f'token="{OTHER}"', ""),
    ]
    assert plan(shop, f"{twin} misremembered\n\n").mutants[0] == made.mutants[0]
    with pytest.raises(Failure, match="matches no single line there"):
        plan(shop, twin.replace(context, '    send(token="[secret:00000000]")'))


def test_a_check_that_holds_masked_text_is_neither_sealed_nor_run(shop):
    masked = TEST.replace("== 1", f'!= "{mask(TOKEN)}"')
    review = Review(shop, "- Live gives 1.\n").write(masked)
    results = [shop.run("spec", "seal")]
    review.write(TEST).seal()
    review.write(masked)
    results.append(shop.run("spec", "run"))
    assert [(each.code, "holds masked text" in each.err) for each in results] == [(2, True)] * 2


def test_a_spec_run_stores_and_prints_no_secret_and_keeps_a_patch_that_is_next_to_one(shop, tmp_path):
    bug = tmp_path / "bug.diff"
    bug.write_text(f'--- a/shop.py\n+++ b/shop.py\n@@\n     send(token="{OTHER}")\n-    return 1\n+    return 9\n')
    telling = f"{TEST}\n\ndef test_r1_tells():\n    assert 0, 'x ' * 135 + shop.address(True)['password']\n"
    review = Review(shop, "- Live gives 1.\n")
    reports = [review.finish(telling, "--plant", bug), review.run()]
    assert [[x["line"] for x in report["mutants"] if x["kind"] == "patch"] for report in reports] == [[8], [8]]
    stored = [file.read_text() for file in review.brief.parents[1].rglob("*.json")]
    assert any("test_r1_tells" in text and "[secret:" in text for text in stored)
    assert leaks(json.dumps(reports) + "".join(stored) + shop.run("spec", "report", "--full").out) == []


def test_a_secret_from_the_environment_that_a_test_prints_is_masked(shop, monkeypatch):
    config = {"tests": {"packages": [{"environment": ["SHOP_KEY"]}]}}
    shop.write({"shop.py": None})
    shop.git("switch", "-q", "main")
    shop.commit({".review-loop.yml": json.dumps(config)})
    shop.write({"shop.py": "LIMIT = 5\n"})
    monkeypatch.setenv("SHOP_KEY", made_up(4))
    result = shop.run("mutate", "--jobs", 1, "--test", "echo $SHOP_KEY; false")
    assert (result.code, "[secret:" in result.err, made_up(4) in result.err) == (3, True, False)


@pytest.mark.parametrize("length", [25_000, 200_000])
def test_output_is_masked_before_it_is_cut(length):
    output = f"{'x ' * 4_990}{TOKEN} {'y ' * length}{OTHER} {'z ' * 4_990}"
    assert leaks(summarize_run(ProcessResult(EndReason.EXITED, 1, output, 0), None, Limits()).output) == []


def test_the_copy_has_no_secret_that_git_would_not_commit(repo):
    repo.git("config", "filter.crypt.clean", "tr a-z n-za-m")
    repo.git("config", "filter.crypt.smudge", "tr a-z n-za-m")
    tracked = {".gitattributes": "vault.txt filter=crypt\nwindows.txt eol=crlf\n", "tests/key.pem": "fixture"}
    repo.commit({**tracked, "vault.txt": "plain", "settings.py": "shared", "windows.txt": "a\r\n"})
    repo.git("update-index", "--assume-unchanged", "settings.py")
    secrets = [".env", ".env.local", ".npmrc", "id_rsa", "deploy/server.key"]
    repo.write({**dict.fromkeys(secrets, "mine"), "settings.py": "mine", ".env.example": "", "new.py": ""})
    with ScratchCopy(load_change_and_policy(Repository(repo.path), ChangeSelection())[0].head) as copy:
        assert [name for name in [*secrets, ".env.example", "new.py"] if copy.read(name) is not None] == [
            ".env.example",
            "new.py",
        ]
        found = [copy.read(name) for name in ("vault.txt", "settings.py", "windows.txt", "tests/key.pem")]
    assert found == [b"cynva", b"shared", b"a\r\n", b"fixture"]


def test_include_gives_the_tests_the_files_that_are_kept_back(repo):
    config = {"tests": {"packages": [{"include": [".env.test", "local.txt"]}]}}
    repo.commit({".review-loop.yml": json.dumps(config), "local.txt": "shared"})
    repo.git("update-index", "--assume-unchanged", "local.txt")
    repo.write({"shop.py": "LIMIT = 5\n", ".env.test": "", ".env": "", "local.txt": "mine"})
    assert mutate(repo, "--test", "test -f .env.test && test ! -f .env && grep -q mine local.txt")[1]["complete"]
