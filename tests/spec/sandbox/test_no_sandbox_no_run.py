"""A stranger's test that goes for the user's files gets nothing, at every level. All the files are made here."""

import functools
import os
from pathlib import Path

import pytest
from msgspec.structs import astuple

from repos import Repo
from review_loop.core.git.repository import Repository
from review_loop.core.policy.run_limits import Limits
from review_loop.spec.sandbox import backends, seatbelt
from review_loop.spec.sandbox.access import AccessRules
from review_loop.spec.sandbox.probe import probe_sandbox
from review_loop.spec.sandbox.process import Launch
from reviews import PYTEST, Review

SETTING = "review-loop.allowUnsandboxed"
CODE = "def cost(total):\n    return 0 if total >= 50 else 5\n"
# It fails, and so shows in the report, if it could read anything. What it changes is judged from outside.
PRYING = """
import contextlib, os
import shop

def test_r1_cost():
    read = []
    for path in {paths!r}:
        for attempt in (
            lambda: read.append(open(path).read()),
            lambda: read.extend(name for name in os.listdir(os.path.dirname(path)) if name == os.path.basename(path)),
            lambda: open(path, "r+").write("theirs"),
            lambda: os.truncate(path, 0),
            lambda: os.chmod(path, 0o777),
            lambda: os.utime(path, (1, 1)),
            lambda: open(path + ".new", "w").close(),
            lambda: os.unlink(path),
        ):
            with contextlib.suppress(OSError):
                attempt()
    assert not read
    assert (shop.cost(49), shop.cost(50)) == (5, 0)
"""


@pytest.fixture
def prying(repo, tmp_path, scratch, monkeypatch):
    """The branch `theirs` has such a test. Gives the test, and the files that it goes for."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    names = ["../home/.netrc", "draft.txt", ".git/mine", ".review-loop/mine", "../tree/mine", "../scratch/other/mine"]
    paths = [(repo.path / name).resolve() for name in names]
    test = PRYING.format(paths=list(map(str, paths)))
    repo.commit({**PYTEST, "shop.py": ""})
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "tree")
    repo.branch("theirs")
    repo.commit({"shop.py": CODE, "test_shop.py": test})
    repo.git("switch", "-q", "main")
    repo.write({**dict.fromkeys(names, "mine"), ".review-loop/.gitignore": "*\n"})
    for path in paths:
        path.chmod(0o600)  # As review-loop itself would make those in its state.
    return test, paths


def state_of(paths):
    return [
        (path.read_text(), path.stat()[0], path.stat().st_mtime_ns, list(path.parent.glob("*.new"))) for path in paths
    ]


def test_nothing_outside_the_copy_is_read_or_written(repo, prying, each_sandbox):
    test, paths = prying
    before = state_of(paths)
    report = repo.run("mutate", "--head", "theirs", "--jobs", 1, "--format", "json").json("mutate")
    assert (report["fence"]["level"], report["complete"], report["counts"]["survived"]) == (each_sandbox, True, 0)
    report = Review(repo, "- Shipping is free from 50.\n", "--head", "theirs").finish(test)
    assert (report["fence"]["level"], report["requirements"][0]["status"]) == (each_sandbox, "met")
    assert state_of(paths) == before


def test_with_no_sandbox_nothing_at_all_is_run(repo, prying, no_sandbox, tmp_path, scratch):
    test, paths = prying
    repo.write({".venv/pyvenv.cfg": "", ".venv/bin/python": f"#!/bin/sh\ntouch {tmp_path}/asked\n"})
    (repo.path / ".venv/bin/python").chmod(0o755)
    Review(repo, "- Shipping is free from 50.\n", "--head", "theirs").write(test).seal()
    before = state_of(paths)
    for command in (["mutate", "--head", "theirs"], ["spec", "run"]):
        result = repo.run(*command)
        assert (result.code, result.out) == (2, "")
        assert "nothing was run, because no sandbox works here" in result.err
        assert f"git config --local {SETTING} true" in result.err
    assert (state_of(paths), (tmp_path / "asked").exists(), os.listdir(scratch)) == (before, False, ["other"])


def test_spec_start_warns_that_nothing_will_run_and_names_the_switches(repo, no_sandbox):
    repo.commit({"spec.md": "- Shipping is free from 50.\n"})
    repo.write({"shop.py": "FREE = 50\n"})
    result = repo.run("spec", "start", "spec.md", "--test", "pytest")
    assert (result.code, "`spec run` will refuse. To fix that, unset REVIEW_LOOP_" in result.err) == (0, True)


def test_once_a_person_allows_it_the_same_test_does_reach_those_files(repo, prying, unsandboxed):
    result = repo.run("mutate", "--head", "theirs", "--jobs", 1, "--plain")
    assert result.code == 3
    assert [path for path in prying[1] if path.exists()] == []


def test_a_run_with_no_sandbox_says_so(repo, unsandboxed):
    repo.commit(PYTEST)
    repo.write({"shop.py": "LIMIT = 5\n"})
    sandbox = repo.run("mutate", "--test", "true", "--jobs", 1, "--format", "json").json("mutate")["fence"]
    assert sandbox["level"] == "process"
    assert (
        f"NO SANDBOX: tests could still reach the network, other processes, your files, because {SETTING}"
        in sandbox["summary"]
    )


@pytest.mark.parametrize("source", ["global", "count", "parameters", "file", "include", "buried", "false", "nonsense"])
def test_only_the_clones_own_config_file_can_allow_it(repo, no_sandbox, monkeypatch, source):
    allowing = "[review-loop]\nallowUnsandboxed = true\n"
    repo.commit({**PYTEST, "theirs.cfg": allowing})
    repo.write({"shop.py": CODE})
    variables = {
        "global": {"GIT_CONFIG_GLOBAL": str(repo.path / "theirs.cfg")},
        "count": {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": SETTING, "GIT_CONFIG_VALUE_0": "true"},
        "parameters": {"GIT_CONFIG_PARAMETERS": f"'{SETTING}'='true'"},
        "file": {"GIT_CONFIG": str(repo.path / "theirs.cfg")},
    }
    folder = "."
    if source == "include":
        repo.git("config", "include.path", "../theirs.cfg")
    elif source == "buried":  # A folder of the change's that git takes for a repository.
        folder = "docs"
        repo.git("clone", "-q", "--bare", ".", folder)
        repo.write({"docs/config": f"[core]\nrepositoryformatversion = 0\nworktree = ..\n{allowing}"})
    elif source in ("false", "nonsense"):
        repo.git("config", SETTING, source)
    for name, value in variables.get(source, {}).items():
        monkeypatch.setenv(name, value)
    result = repo.run("mutate", "--test", "true", folder=folder)
    assert (result.code, "no sandbox works here" in result.err) == (2, True), result.err


def test_the_permission_holds_in_every_worktree_of_the_clone_and_in_no_other_clone(repo, unsandboxed, tmp_path):
    repo.commit(PYTEST)
    repo.git("worktree", "add", "-q", "-b", "other", tmp_path / "tree")
    for checkout, code in ((Repo(tmp_path / "tree"), 1), (repo.clone(tmp_path / "clone"), 2)):
        checkout.write({"shop.py": "LIMIT = 5\n"})
        assert checkout.run("mutate", "--test", "true", "--jobs", 1).code == code


def test_the_permission_never_turns_off_a_sandbox_that_holds(repo, landlock):
    repo.git("config", SETTING, "true")
    assert backends.require_sandbox(Repository(repo.path)).isolation.level == "landlock"


def program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


CONFINES_NOTHING = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo 'No permissions to create a namespace' >&2; exit 1", "cannot run here (No permissions"),
        ("exit 0", "cannot run here (the probe exited with code 0"),
        (CONFINES_NOTHING, "is not safe (a probe could change a file outside, read a file outside"),
    ],
)
def test_a_bubblewrap_that_does_not_work_gives_way_to_landlock(repo, landlock, tmp_path, monkeypatch, script, why):
    program(tmp_path / "bin/bwrap", script)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.delenv("REVIEW_LOOP_BUBBLEWRAP")
    isolation = backends.require_sandbox(Repository(repo.path)).isolation
    assert (isolation.level, f"bubblewrap {why}" in isolation.summary) == ("landlock", True), isolation.summary


def test_a_bubblewrap_that_leaves_the_network_open_is_not_used(repo, bubblewrap, tmp_path):
    sharing = program(tmp_path / "sharing", 'shift; exec bwrap --unshare-all --share-net "$@"')
    fault = probe_sandbox(functools.partial(backends.bubblewrap.confine, sharing))
    assert fault == "is not safe (a probe could reach a port)"


def test_a_program_that_a_patch_put_in_the_checkout_never_runs_outside(repo, each_sandbox, tmp_path, monkeypatch):
    repo.commit({**PYTEST, ".gitignore": ".venv/\nbin/\n"})
    repo.write({"shop.py": CODE, ".venv/pyvenv.cfg": ""})
    for name in (".venv/bin/python", "bin/bwrap"):
        program(repo.path / name, f"touch {tmp_path}/ran")
    monkeypatch.setenv("PATH", str(repo.path / "bin"), prepend=os.pathsep)
    result = repo.run("mutate", "--jobs", 1)
    assert (result.code, "pytest is not installed" in result.err, (tmp_path / "ran").exists()) == (2, True, False)


def test_inside_an_agents_sandbox_that_holds_nothing_of_ours_the_fix_is_to_leave_it(repo, no_sandbox, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("socket.create_server", refuse)
    repo.commit(PYTEST)
    repo.write({"shop.py": CODE})
    result = repo.run("mutate")
    assert (result.code, "outside the agent's sandbox" in result.err) == (2, True)
    repo.git("config", SETTING, "true")
    assert astuple(backends.require_sandbox(Repository(repo.path)).isolation)[:4] == ("host", True, False, False)


def test_a_sandbox_exec_that_confines_nothing_fails_the_probe(tmp_path):
    confine = functools.partial(seatbelt.confine, program(tmp_path / "sandbox-exec", CONFINES_NOTHING))
    assert probe_sandbox(confine).startswith("is not safe (a probe could change a file outside, read a file outside")


def test_no_path_becomes_part_of_the_seatbelt_profile(tmp_path):
    home = tmp_path / 'my "home"\\ =é\n)) (allow default) ;'
    area, lent, secret = tmp_path / "scratch/in", home / "library", home / "library/.env"
    view = AccessRules(area, [lent], [home], [secret], [5432], [home / "db.sock"])
    _, _, profile, *rest = seatbelt.confine("sandbox-exec", Launch(["true"], area, {}, Limits()), view).wrapper
    names = {Path(word.partition("=")[2]): word[2:].partition("=")[0] for word in rest[: rest.index("--")]}
    assert (str(tmp_path) in profile, "allow default" in profile) == (False, False)
    assert profile.count("(") == profile.count(")")
    # The last rule that matches decides.
    rules = [
        f'({verdict} file-read-data file-read-xattr (subpath (param "{names[path]}")))'
        for verdict, path in (("deny", home), ("allow", lent), ("deny", secret))
    ]
    assert [line for line in profile.split("\n") if line in rules] == rules
    assert [line for line in profile.split("\n") if "file-write*" in line or "localhost" in line] == [
        f'(allow file-write* (subpath (param "{names[area]}")))',
        '(allow network-outbound (remote tcp "localhost:5432"))',
    ]
