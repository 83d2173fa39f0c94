"""The stored form of the test repos, and what is built from it."""

import shutil
import subprocess
import sys
from datetime import date

import pytest
from stored import FOR_THE_ROUTER, name_of

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.install.demo.build import build_repository
from review_loop.install.demo.scenarios import Scenario, all_scenarios, find_scenario

TYPO = find_scenario("readme-typo")
HEADER = "Author: A Person <a@example.com>\nDate: 2025-07-01T10:00:00+00:00\n\nWork\n\n"


@pytest.fixture
def copy(tmp_path):
    """A scenario in a copy of the shop, to be edited."""
    shutil.copytree(TYPO.repo, tmp_path / "shop")
    return Scenario(tmp_path / "shop" / "scenarios" / TYPO.name)


@pytest.mark.parametrize("scenario", FOR_THE_ROUTER, ids=name_of)
def test_the_shops_own_tests_pass_on_the_change(scenario, built):
    assert_tests_pass(built(scenario))


def test_the_shops_own_tests_pass_on_main(built):
    repo = built(TYPO)
    repo.git("switch", "main")
    assert_tests_pass(repo)


def assert_tests_pass(repo):
    done = subprocess.run([sys.executable, "-E", "-m", "unittest"], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Ran 0 tests" not in done.stderr


def test_scenario_names_are_unique_across_repos():
    names = [scenario.name for scenario in all_scenarios()]
    assert sorted(names) == sorted(set(names))


def test_no_stored_file_can_be_taken_for_one_of_this_projects():
    top = pack_folder("test-repos")
    stored = [file for file in top.rglob("*") if not file.is_dir()]
    assert {file.name for file in stored if file.suffix != ".txt"} == {"README.md", "expected.yml"}
    assert not [file for file in top.rglob("*") if file.is_symlink() or file.name.startswith(".")]


def test_a_crlf_checkout_builds_the_same_commits(copy, built):
    for file in copy.repo.rglob("*.*"):
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert built(copy).git("rev-parse", "work") == built(TYPO).git("rev-parse", "work")
    assert copy.expected() == TYPO.expected()


def test_the_exception_expires_after_the_day_of_the_build(built):
    assert "- expires: 2091-06-30" in built(TYPO, today=date(2090, 12, 31)).read("REVIEW-LESSONS.md")


def test_a_commit_has_its_recipes_author_date_and_message_and_nothing_else(copy, built):
    header = "Author: Zo\xeb B <z@example.com>\nDate: 2025-07-01T10:00:00-03:30\n\nCaf\xe9\n\nMore.\n\n"
    (copy.folder / "change.txt").write_text(header + "=== write a/b.txt\nb\n=== write a.txt\na\n", encoding="utf-8")
    repo = built(copy)
    person = "Zo\xeb B <z@example.com> 1751376600 -0330"
    top = f"tree {repo.git('write-tree')}\nparent {repo.git('rev-parse', 'main')}"
    assert repo.git("cat-file", "commit", "work") == f"{top}\nauthor {person}\ncommitter {person}\n\nCaf\xe9\n\nMore."
    assert repo.git("fsck", "--strict", "--no-progress") == ""


def test_a_change_can_delete_a_file(copy, built):
    (copy.folder / "change.txt").write_text(HEADER + "=== delete README.md\n")
    assert built(copy).git("diff", "--name-status", "main") == "D\tREADME.md"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("=== write a.py\n", "needs an author"),
        (HEADER, "at least one file"),
        (HEADER + "=== edit nowhere.py\n-a\n+b\n", "no such file"),
        (HEADER + "=== edit README.md\n-Larkspur Tea\n+Other\n", "0 times, not once"),
        (HEADER + "=== edit README.md\n+Other\n", "times, not once"),
        (HEADER + "=== edit README.md\n# Larkspur Tea\n", "must start with"),
        (HEADER + "=== move README.md\n", "the actions are"),
        (HEADER + '=== write a.md\n{{pin README.md from "Run" to "absent"}}\n', "has no lines"),
    ],
)
def test_a_broken_commit_file_is_named_and_nothing_is_left(copy, tmp_path, text, fault):
    (copy.folder / "change.txt").write_text(text)
    with pytest.raises(Failure, match=rf"change\.txt: .*{fault}"):
        build_repository(copy, tmp_path / "out", with_lessons=True, today=date.today())
    assert not list((tmp_path / "out").glob("*"))
