import shlex

import pytest

from lesson_files import CONFIG, refused
from repos import Repo


@pytest.fixture
def forge(tmp_path):
    forge = Repo.init(tmp_path / "acme" / "shop")
    forge.commit({"README.md": "# Shop\n"})
    return forge


@pytest.fixture
def clone(forge, tmp_path):
    clone = forge.clone(tmp_path / "clone")
    forge.git("switch", "-q", "--detach")
    commit = forge.commit({"vault/new.txt": "a\n"})
    forge.git("update-ref", "refs/pull/7/head", commit)
    forge.git("update-ref", "refs/merge-requests/8/head", commit)
    forge.git("switch", "-q", "main")
    forge.commit({CONFIG: "floor:\n  - {paths: [vault/], level: high}\n"})
    return clone


@pytest.mark.parametrize(
    "typed",
    ["7", "#7", "https://forge.example/Acme/shop/pull/7/files", "https://forge.example/acme/shop/-/merge_requests/8"],
)
def test_it_fetches_the_pull_request_and_the_rules_and_leaves_the_checkout_alone(clone, typed):
    clone.write({"mine.txt": "unsaved\n"})
    before = clone.git("rev-parse", "HEAD"), clone.git("status", "--short")
    route = clone.route("--pr", typed)
    assert ([each["path"] for each in route["files"]], route["level"]) == (["vault/new.txt"], "high")
    assert (clone.git("rev-parse", "HEAD"), clone.git("status", "--short")) == before


def test_a_single_branch_clone_of_another_branch_still_gets_the_default_branchs_rules(forge, clone, tmp_path):
    forge.git("branch", "side", "main~1")
    side = forge.clone(tmp_path / "side", "--single-branch", "-b", "side")
    assert side.route("--pr", "7")["policy"] == {"ref": "origin/main", "commit": forge.git("rev-parse", "main")}


def test_offline_it_prints_a_fetch_command_that_works(forge, clone, tmp_path):
    clone.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    result = clone.run("route", "--pr", "7")
    refused(result, code=3)
    clone.git("remote", "set-url", "origin", str(forge.path))
    command, option = result.err.split("`")[1::2]
    clone.git(*shlex.split(command)[1:])
    assert clone.route(*option.split())["level"] == "high"


def test_bad_input(forge, clone):
    refused(clone.run("route", "--pr", "99"), "no pull request 99")
    refused(clone.run("route", "--pr", "seven"), "number")
    refused(clone.run("route", "--pr", "7", "--head", "main"), "--head")
    refused(clone.run("route", "--pr", "https://forge.example/other/thing/pull/7"), "git remote add")
    refused(forge.run("route", "--pr", "7"), "no remote")


def test_a_forks_pull_request_is_judged_by_upstreams_rules(forge, clone, tmp_path):
    fork = forge.clone(tmp_path / "me" / "shop")
    fork.git("update-ref", "refs/pull/3/head", fork.commit({"vault/key.txt": "a\n"}))
    fork.git("reset", "-q", "--hard", "HEAD~2")
    clone.git("remote", "rename", "origin", "upstream")
    clone.git("remote", "add", "origin", str(fork.path))
    route = clone.route("--pr", "https://forge.example/me/shop/pull/3")
    assert (route["policy"]["ref"], route["level"]) == ("upstream/main", "high")


def test_a_relative_ref_is_fetched_by_its_branch(forge, clone):
    route = clone.route("--pr", "7", "--policy-ref", "origin/main~1")
    assert route["policy"]["commit"] == forge.git("rev-parse", "main~1")
