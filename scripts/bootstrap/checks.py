"""The steps of `scripts/check`, and the development environment that they run in."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from bootstrap import PROJECT, cache_folder
from bootstrap.environment import COMPLETE, ensure_installed, is_complete, lock_file
from bootstrap.install import staged

_LOCK = Path(lock_file("dev"))
# Without a suffix, no tool finds these by itself.
_SCRIPTS = ["scripts/review-loop", "scripts/check"]
_OTHER_PACKAGES = ["scripts/bootstrap", "scripts/host_hooks", "hooks"]
# With no bytecode, each process that a test starts would compile everything again.
_DROPPED_SETTINGS = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
_SELDOM_IMPORTED = r"\b(mypyc?|async_api|lexers|openai.(types|resources).(admin|beta|realtime))\b"
_LINT_IMPORTS = "import sys, importlinter.cli; sys.path.insert(0, 'scripts'); importlinter.cli.lint_imports_command()"


def run_checks(pytest_arguments: list[str]) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    workers = str(min(cores + 1, 16))  # One more, since many tests wait for a server or a program.
    steps = {
        "ruff check": ["-m", "ruff", "check", ".", *_SCRIPTS],
        "ruff format": ["-m", "ruff", "format", "--check", ".", *_SCRIPTS],
        "import-linter": ["-c", _LINT_IMPORTS, "--no-logo"],
        "pytest": ["-m", "pytest", "-n", workers, "--dist", "worksteal", "-ra", *pytest_arguments],
    }
    python = _development_python()
    if pytest_arguments == ["--set-up"]:
        return 0
    environment = {name: value for name, value in os.environ.items() if name not in _DROPPED_SETTINGS}
    if pytest_arguments == ["--reference"]:
        environment["PYTHONPATH"] = os.pathsep.join(["scripts", "tests"])
        return subprocess.run([python, "tests/pack/reference.py"], cwd=PROJECT, env=environment).returncode
    # The small projects that tests make then run on the locked pytest, not on one with the machine's own plugins.
    environment["PATH"] = os.pathsep.join([str(python.parent), *os.get_exec_path()])
    # On its first run mypy reads the model SDKs, which takes a minute, so it works beside the other steps.
    type_check = [
        str(python),
        "-m",
        "mypy",
        "--scripts-are-modules",
        "scripts/review_loop",
        *_OTHER_PACKAGES,
        *_SCRIPTS,
    ]
    failed = []
    with subprocess.Popen(type_check, cwd=PROJECT, env=environment, stdout=subprocess.PIPE, text=True) as mypy:
        for name, arguments in steps.items():
            print(f"--- {name}", flush=True)
            if subprocess.run([python, *arguments], cwd=PROJECT, env=environment).returncode:
                failed.append(name)
        print("--- mypy", mypy.communicate()[0], sep="\n", end="", flush=True)
    if mypy.returncode:
        failed.append("mypy")
    if failed:
        print(f"These checks did not pass: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def _development_python() -> Path:
    """A virtualenv over the development packages, because tests start `sys.executable` and expect to find them."""
    key = hashlib.sha256(os.fsencode(os.path.realpath(sys.executable)) + _LOCK.read_bytes()).hexdigest()[:16]
    folder = Path(cache_folder(), "environments", f"development-{sys.implementation.cache_tag}-{key}")
    python = _venv_path("scripts", folder) / ("python.exe" if os.name == "nt" else "python")
    if is_complete(str(folder)) and not python.exists():
        (folder / COMPLETE).unlink()  # The Python that it links to was removed.
    if not is_complete(str(folder)):
        with staged(folder) as target:
            venv.create(target, symlinks=os.name != "nt")
            used_uv = _try_install_with_uv(target / "packages")
            installed = folder / "packages" if used_uv else ensure_installed(str(_LOCK))
            (_venv_path("purelib", target) / "packages.pth").write_text(f"{installed}\n", encoding="locale")
    return python


def _try_install_with_uv(target: Path) -> bool:
    """uv takes a fraction of pip's time, but fails where only pip's settings name the package index."""
    pin = target.with_name("uv.lock")
    pin.write_text("".join(re.findall(r"(?m)^uv==.*\n(?: .*\n)*", _LOCK.read_text("utf-8"))), encoding="utf-8")
    uv = shutil.which("uv", path=os.path.join(ensure_installed(str(pin)), "bin"))
    options = ["--quiet", "--no-cache", "--require-hashes", "--no-deps", "--python", sys.executable]
    if uv and not subprocess.run([uv, "pip", "install", *options, "--target", target, "-r", _LOCK]).returncode:
        subprocess.run([sys.executable, "-I", "-S", "-m", "compileall", "-qq", "-j0", "-x", _SELDOM_IMPORTED, target])
        return True
    shutil.rmtree(target, ignore_errors=True)
    return False


def _venv_path(name: str, folder: Path) -> Path:
    return Path(sysconfig.get_path(name, "venv", {"base": str(folder), "platbase": str(folder)}))
