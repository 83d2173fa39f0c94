"""Fixtures for the programs that projects' tests run on. Each skips, with the reason, where its program is missing.

Import those you need into a conftest.py: `from toolchains import go, node  # noqa: F401`.
"""

import compileall
import functools
import glob
import importlib.metadata
import os
import re
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
import venv
from pathlib import Path
from typing import NamedTuple

import pytest

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.spec.sandbox.backends import require_sandbox

RUNNERS = "REVIEW_LOOP_TEST_RUNNERS"
SANDBOXES = ("bubblewrap", "landlock", "seatbelt")


def _only(level, repo, monkeypatch):
    for name in SANDBOXES:
        monkeypatch.setenv(f"REVIEW_LOOP_{name.upper()}", "" if name == level else "off")
    try:
        require_sandbox(Repository(repo.path))
    except Failure as failure:
        pytest.skip(failure.fault)


@pytest.fixture
def bubblewrap(repo, monkeypatch):
    _only("bubblewrap", repo, monkeypatch)


@pytest.fixture
def landlock(repo, monkeypatch):
    _only("landlock", repo, monkeypatch)


@pytest.fixture
def no_sandbox(monkeypatch):
    for name in SANDBOXES:
        monkeypatch.setenv(f"REVIEW_LOOP_{name.upper()}", "off")


@pytest.fixture
def unsandboxed(repo, no_sandbox):
    """No sandbox works, and a person has allowed that."""
    repo.git("config", "review-loop.allowUnsandboxed", "true")


@pytest.fixture(params=["bubblewrap", "landlock"])
def each_sandbox(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture(params=["bubblewrap", "landlock", "unsandboxed"])
def each_level(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder that scratch copies are made in, so that a test sees, and sweeps, only its own."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def make_venv(folder):
    """A virtual environment that borrows our pytest, with its plugins. Gives its site-packages."""
    packages = _empty_venv(folder)
    (packages / "borrowed.pth").write_text(f"{Path(pytest.__file__).parent.parent}\n")
    return packages


def _empty_venv(folder):
    venv.create(folder, symlinks=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))


@pytest.fixture(autouse=True)
def bare_python(tmp_path_factory, monkeypatch):
    """Where this is imported, the Python on PATH has pytest and no plugins, which can make each start take seconds."""
    python = _bare_python(tmp_path_factory.getbasetemp() / "bare-python")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    return python


@functools.cache
def _bare_python(folder):
    packages = _empty_venv(folder)
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments", *["colorama"] * (os.name == "nt")):
        installed = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in installed.files} - {"..", "bin", "__pycache__"}:
            source = installed.locate_file(top)  # Copied, because bubblewrap would hide what a link points to.
            (shutil.copytree if source.is_dir() else shutil.copy2)(source, packages / top)
    # Looking for garbage is much of a run that is this short. pytest leaves it out of its own inner runs too.
    with (packages / "_pytest/unraisableexception.py").open("a", encoding="utf-8") as module:
        module.write("\n\ndef gc_collect_harder(*_, **__):\n    pass\n")
    (packages / "brief.pth").write_text("import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)\n")
    compileall.compile_dir(packages, quiet=2, rx=re.compile(r"lexers.(?!_|python|diff)"))  # pytest loads no others.
    return Path(sysconfig.get_path("scripts", "venv", {"base": str(folder)}), "python")


@pytest.fixture(scope="session")
def node():
    """`node(folder)` gives a project the `node_modules` of vitest and jest. Have git ignore `node_modules`."""
    if not shutil.which("node"):
        pytest.skip("Node.js is missing")
    installed = Path(os.environ.get(RUNNERS) or Path(tempfile.gettempdir(), "review-loop-runners")) / "node_modules"
    if not (installed / "vitest").is_dir():
        pytest.skip(
            f"run npm install on a copy of tests/spec/runners/package.json in {installed.parent}, or set {RUNNERS}"
        )

    def install(folder):
        modules = Path(folder, "node_modules")
        modules.mkdir(parents=True)
        for entry in installed.iterdir():
            (modules / entry.name).symlink_to(entry)
        return modules

    return install


@pytest.fixture(scope="session")
def go(tmp_path_factory):
    """Go is on PATH, and its build cache holds the standard library, as it does for anyone who works in Go."""
    if not shutil.which("go"):
        pytest.skip("Go is missing")
    folder = tmp_path_factory.mktemp("go")
    (folder / "go.mod").write_text("module warm\n\ngo 1.19\n")
    (folder / "warm_test.go").write_text('package warm\n\nimport "testing"\n\nfunc TestWarm(t *testing.T) {}\n')
    subprocess.run(["go", "test", "-vet=off"], cwd=folder, check=True, capture_output=True)


class Postgres(NamedTuple):
    port: int
    socket: Path
    psql: Path

    @property
    def url(self):
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"


@pytest.fixture(scope="session")
def postgres():
    """A server of our own, on a free loopback port and a unix socket."""
    initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is missing")
    programs = Path(initdb).resolve().parent
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder, socket.socket() as free:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(folder, "nobody")
            os.chmod(folder, 0o755)  # Inside bubblewrap, root has no more right to it than anyone.
            options["user"] = "nobody"
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        subprocess.run([initdb, "-D", "data", "-U", "postgres", "-A", "trust", "--no-sync"], check=True, **options)
        free.close()
        command = [programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        with subprocess.Popen(command, **options) as server:
            try:
                while subprocess.run([programs / "pg_isready", "-q", "-h", folder, "-p", str(port)]).returncode:
                    assert server.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.05)
                yield Postgres(port, Path(folder, f".s.PGSQL.{port}"), programs / "psql")
            finally:
                server.send_signal(2)
