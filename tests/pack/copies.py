"""This project as a user receives it, and its dependencies as local wheels."""

import contextlib
import importlib.metadata
import os
import py_compile
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = Path(__file__).resolve().parents[2]
# Not the development virtualenv: a user's Python has none of our dependencies.
PYTHON = os.path.realpath(sys.executable)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def project_files():
    """What a commit of the working tree would hold."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=PROJECT)
    return [name for name in listed.split("\0")[:-1] if os.path.lexists(PROJECT / name)]


def checkout(folder):
    """A repository of the working tree's files, without their run bits."""
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(PROJECT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "init", "-q", "-b", "main")
    run(*git, "add", "--all", "--force")
    run(*git, "commit", "-q", "-m", "Release")
    return folder


def pip(*arguments, **options):
    pytest.importorskip("pip", reason="pip is missing; scripts/check installs it")
    return run(sys.executable, "-m", "pip", *arguments, **options)


def offline_pip(tmp_path_factory):
    """Settings under which pip finds the locked dependencies with no network. They are downloaded once a run."""
    wheels = _shared(tmp_path_factory) / "wheels"
    with _in_turn(tmp_path_factory):
        if not wheels.is_dir():
            mine = tmp_path_factory.mktemp("download")
            pip("download", "--no-deps", "-r", PROJECT / "locks/core.lock", "--dest", mine)
            mine.rename(wheels)
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels.as_uri()}


def pip_install(requirement, folder, packages=None):
    """Install into a new virtualenv, and return the `review-loop` there. `packages` stands in for its dependencies.

    Without it pip resolves them, and finds them installed.
    """
    run(PYTHON, "-m", "venv", "--without-pip", folder)
    found = packages or declared_packages(folder / "declared")
    (next(folder.rglob("site-packages")) / "packages.pth").write_text(f"{found}\n", encoding="utf-8")
    pip("--python", folder, "install", "--no-compile", *(["--no-deps"] if packages else []), requirement)
    return folder / ("Scripts" if os.name == "nt" else "bin") / "review-loop"


def declared_packages(folder):
    """Links to our copies of what pyproject.toml asks for and of what those need, and to nothing else."""
    folder.mkdir()
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting, seen = list(map(Requirement, project["dependencies"])), set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        installed = importlib.metadata.distribution(wanted.name)
        for top in {file.parts[0] for file in installed.files} - {"..", "bin", "__pycache__", *os.listdir(folder)}:
            (folder / top).symlink_to(installed.locate_file(top))
        for needed in map(Requirement, installed.requires or ()):
            if not needed.marker or any(needed.marker.evaluate({"extra": each}) for each in ("", *wanted.extras)):
                waiting.append(needed)
    return folder


def ready_wheel(tmp_path_factory):
    """The `review-loop` of a wheel that is built and installed once a run, from a source that is then gone."""
    packages, done = ready_packages(tmp_path_factory), _shared(tmp_path_factory) / "wheel-command"
    with _in_turn(tmp_path_factory):
        if not done.exists():
            mine = tmp_path_factory.mktemp("wheel")
            pip("wheel", "--no-deps", "--wheel-dir", mine / "dist", checkout(mine / "source"))
            (mine / "source").rename(mine / "gone")
            (wheel,) = (mine / "dist").iterdir()
            done.write_text(str(pip_install(wheel, mine / "venv", packages)), encoding="utf-8")
    return Path(done.read_text(encoding="utf-8"))


def ready_packages(tmp_path_factory):
    """The launcher's environment, built once a run, for tests that are not about a first run."""
    wheels = offline_pip(tmp_path_factory)
    environment = os.environ | wheels | {"REVIEW_LOOP_CACHE": str(_shared(tmp_path_factory) / "cache")}
    with _in_turn(tmp_path_factory):
        printed = run(PYTHON, PROJECT / "scripts/review-loop", "--set-up", env=environment)
    return Path(printed.strip().rpartition("review-loop is set up in ")[2])


def ready_bytecode(tmp_path_factory):
    """What a first run compiles of `scripts`. It is checked by hash and not by date, so it serves any copy of them."""
    folder = _shared(tmp_path_factory) / "bytecode"
    for file in (PROJECT / "scripts").rglob("*.py"):
        target = folder / file.relative_to(PROJECT / "scripts").with_suffix(f".{sys.implementation.cache_tag}.pyc")
        if not target.exists():
            py_compile.compile(file, target, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)
    return folder


@contextlib.contextmanager
def _in_turn(tmp_path_factory):
    """So that two workers do not build the same thing."""
    with contextlib.closing(sqlite3.connect(_shared(tmp_path_factory) / "turn", timeout=600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _shared(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
