"""`review-loop demo`, run from a folder that is in no repository."""

import os
import shlex
import tempfile
from pathlib import Path

import pytest
from leaks import leaks

from repos import Repo
from review_loop.install.demo.scenarios import all_scenarios, find_scenario

BUILD = ("demo", "--build", "out", "--scenario", "report-half-up")
HOOKS = ("pre-commit", "commit-msg", "post-commit", "post-checkout", "post-index-change", "reference-transaction")


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return Repo(tmp_path / "outside")


@pytest.fixture
def odd_settings(tmp_path, repo):
    """The environment of someone with many git settings, in a hook of `repo`. Their programs leave a file `ran`."""
    repo.commit({"theirs.txt": "theirs\n"})
    home = Repo(tmp_path / "home")
    program = (home.path / "template/hooks/pre-commit").as_posix()
    script = f"#!/bin/sh\ntouch {shlex.quote((tmp_path / 'ran').as_posix())}\nexit 1\n"
    hooks = [f"template/hooks/{name}" for name in HOOKS]
    config = (
        f"[core]\nautocrlf = true\nhooksPath = {Path(program).parent.as_posix()}\n[commit]\ngpgSign = true\n"
        f'[gpg]\nprogram = {program}\n[filter "mine"]\nsmudge = {program}\nrequired = true\n'
        "[init]\ndefaultBranch = trunk\n[review-loop]\npolicyRef = elsewhere\n"
        "[i18n]\ncommitEncoding = UTF-16\n[user]\nname = Someone Else\n"
    )
    home.write(dict.fromkeys(hooks, script))
    home.write({".gitconfig": config, "git/attributes": "* filter=mine eol=crlf\n", "git/ignore": "*.md\n"})
    for hook in hooks:
        (home.path / hook).chmod(0o755)
    return {
        "HOME": str(home.path),
        "XDG_CONFIG_HOME": str(home.path),
        "GIT_CONFIG_GLOBAL": str(home.path / ".gitconfig"),
        "GIT_CONFIG_PARAMETERS": "'core.autocrlf'='true'",
        "GIT_TEMPLATE_DIR": str(home.path / "template"),
        "GIT_DIR": str(repo.path / ".git"),
        "GIT_WORK_TREE": str(repo.path),
        "GIT_INDEX_FILE": str(repo.path / ".git/index"),
        "GIT_OBJECT_DIRECTORY": str(repo.path / ".git/objects"),
        "GIT_DEFAULT_HASH": "sha256",
        "GIT_COMMON_DIR": str(repo.path / ".git"),
        "GIT_AUTHOR_NAME": "Someone Else",
        "GIT_COMMITTER_DATE": "2001-01-01T00:00:00Z",
        "GIT_PYTHON_GIT_EXECUTABLE": program,
    }


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_tour_goes_round_the_loop_and_leaves_nothing(outside, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(outside.path))
    environment = dict(os.environ)
    result = outside.run("demo", "--format", "json")
    outputs = (stage["output"] for stage in result.json("demo")["stages"])
    bare, taught, added, caught, related, question, confirmed = outputs
    assert bare.startswith("MEDIUM")
    assert "L-001" not in bare
    assert taught.startswith("HIGH")
    assert "@finance-lead" in taught
    assert "Added L-007" in added
    assert caught.startswith("HIGH: needs 2 approvals, including @shop-lead")
    assert "shop/goodwill.py:6  L-007" in caught
    assert related.startswith("LOW")
    assert "shop/weekly.py:6 uses CARD_FEE_RATE" in related
    assert "L-007" not in related
    assert "L-007 is stale" in question
    assert "@shop-lead" in question
    assert "Confirmed L-007" in confirmed
    assert (result.code, result.err, list(outside.path.iterdir())) == (0, "", [])
    assert dict(os.environ) == environment


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_tour_shows_real_output_whole_and_ends_with_what_to_do(outside, built, form):
    printed = outside.run("demo", "--format", form).out
    assert "$ review-loop route\n" + built(find_scenario("report-half-up")).run("route").out in printed
    assert "Next:" in printed.split("\n\n")[-1]
    assert "demo --build" in printed.split("\n\n")[-1]


def test_the_list_names_every_scenario(outside):
    listed = outside.run("demo", "--list", "--format", "json").json("demo")["scenarios"]
    assert [row["name"] for row in listed] == [scenario.name for scenario in all_scenarios()]
    assert "readme-typo  A typo" in outside.run("demo", "--list").out


@pytest.mark.parametrize("options", [[], ["--without-lessons"]])
def test_a_build_leaves_the_change_checked_out_over_main(outside, options):
    about = outside.run(*BUILD, *options, "--format", "json").json("demo")["built"]
    shop = Repo(about["folder"])
    assert shop.git("status", "--short", "--branch") == "## work"
    assert shop.git("diff", "--name-only", "main").split() == ["shop/report.py", "tests/test_report.py"]
    assert (shop.path / "REVIEW-LESSONS.md").exists() == about["with_lessons"] == (not options)


def test_a_build_takes_nothing_from_the_users_git(outside, odd_settings, repo, built, tmp_path):
    theirs = contents(repo.path)
    result = outside.spawn(*BUILD, env=odd_settings)
    assert result.code == 0, result.err
    shop, plain = Repo(outside.path / "out"), built(find_scenario("report-half-up"))
    assert shop.git("rev-parse", "work") == plain.git("rev-parse", "work")
    assert shop.read("shop/report.py") == plain.read("shop/report.py")
    assert leaks(shop, []) == set()
    assert contents(repo.path) == theirs
    assert not (tmp_path / "ran").exists()


def test_a_build_survives_a_broken_global_config_and_a_variable_in_the_folders_name(outside, built):
    outside.write({".gitconfig": "[core\n"})
    home = {"HOME": str(outside.path), "GIT_CONFIG_GLOBAL": str(outside.path / ".gitconfig")}
    result = outside.spawn("demo", "--build", "a $HOME b", "--scenario", "readme-typo", env=home)
    assert result.code == 0, result.err
    expected = built(find_scenario("readme-typo")).git("rev-parse", "work")
    assert Repo(outside.path / "a $HOME b").git("rev-parse", "work") == expected


@pytest.mark.parametrize(
    ("arguments", "is_imported"), [(BUILD, True), (["--help"], False), (["demo", "--list"], False)]
)
def test_only_a_build_imports_gitpython(outside, arguments, is_imported):
    result = outside.spawn(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (result.code, " git.repo\n" in result.err) == (0, is_imported)


def test_the_tour_takes_nothing_from_the_users_git(outside, odd_settings, repo, tmp_path):
    theirs = contents(repo.path)
    result = outside.spawn("demo", env=odd_settings)
    assert (result.code, result.err) == (0, "")
    assert "Confirmed L-007" in result.out
    assert contents(repo.path) == theirs
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("taken", "fault"), [("out/.keep", "is not empty"), ("out", "cannot build in out")])
def test_a_folder_that_is_in_use_is_refused(outside, taken, fault):
    outside.write({taken: "mine"})
    result = outside.run(*BUILD)
    assert result.code == 2
    assert fault in result.err
    assert contents(outside.path) == {Path(taken): b"mine"}


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["--build", "out", "--scenario", "readme-tpyo"], "did you mean readme-typo?"),
        (["--build", "out", "--scenario", "../.."], "demo --list"),
        (["--build", "out"], "--list"),
        (["--scenario", "readme-typo"], "--list"),
        (["--without-lessons"], "--list"),
        (["--list", "--build", "out"], "alone"),
    ],
)
def test_bad_usage_gives_the_fix_and_writes_nothing(outside, arguments, fix):
    result = outside.run("demo", *arguments)
    assert result.code == 2
    assert fix in result.err.partition("fix:")[2]
    assert list(outside.path.iterdir()) == []
