"""Python's tests: pytest, on the project's own Python, set to import the project from the copy."""

import ast
import json
import os
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import naming_of_test
from review_loop.core.policy.run_limits import Limits
from review_loop.spec.runners import base
from review_loop.spec.runners.base import REPORT, CaseSelection, Package, RunnerReport, SuiteCommand
from review_loop.spec.runners.environment import (
    SuiteEnvironment,
    ask_program,
    folders_above,
    has_any,
    installation_paths,
    link,
    read_text,
)
from review_loop.spec.runners.junit import error_first, read_junit
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.sandbox import safe_files
from review_loop.spec.sandbox.access import find_program, leads_through
from review_loop.spec.sandbox.process import ProcessResult

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "pytest.toml", "tox.ini")
_NO_TESTS_EXIT_CODE = 5
_PATH_OPTIONS = "-c -k -m -p --ignore --ignore-glob --deselect --rootdir --confcutdir --config-file --cov --cov-config"
_VIRTUALENV_PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_USER_FOLDERS = ("HOME", "USERPROFILE", "APPDATA", "PYTHONUSERBASE")  # They say where `pip install --user` puts things.
# Run with -S, because an editable install would let the checkout's own sitecustomize.py run outside the sandbox.
_PRINT_PATHS = """
import json, os, site, sys
prefix = os.path.dirname(os.path.dirname(sys.executable))
config = os.path.join(prefix, "pyvenv.cfg")
shared = not os.path.isfile(config) or b"include-system-site-packages = true" in open(config, "rb").read()
folders = [site.getusersitepackages()] + site.getsitepackages([sys.base_prefix]) if shared else []
sys.prefix = prefix if os.path.isfile(config) else sys.base_prefix
folders = site.getsitepackages([sys.prefix]) + folders
print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, site.getuserbase(), folders]))
"""


class Pytest(base.SuiteRunner):
    name = "pytest"
    command_pattern = r"(?:(?:uv|poetry|pdm|pipenv) run )?(?:python3? -m )?pytest"
    suffixes = (".py",)
    default_naming = "test_*.py"
    collect_only = ("--collect-only", "-q")

    def command_line(self, selection: CaseSelection) -> list[str]:
        # A project's coverage threshold would fail every run of only some tests.
        no_coverage = ["--no-cov"] if "pytest_cov" in self.env.python_packages else []
        arguments = self.arguments(selection, _PATH_OPTIONS.split())
        return [str(self.env.programs["python"]), "-m", "pytest", *arguments, *no_coverage]

    def prepare(self, selection: CaseSelection) -> list[str]:
        return [
            *self.command_line(selection),
            "-p", "review_loop_ids", f"--junit-xml={self.env.copy.extras / REPORT}", "-o", "junit_family=xunit1",
            f"--rootdir={self.env.folder}", "--continue-on-collection-errors", "--tb=short", "--color=no",
            f"--maxfail={int(selection.stop_at_first)}",
            *(f"./{self.package.relative_path(file)}" for file in selection.files),
        ]  # fmt: skip

    def read(self, process: ProcessResult, selection: CaseSelection) -> RunnerReport:
        cases = read_junit(self.env.copy.read_extra(REPORT))
        if cases is None and (broken := re.search(r"Error while loading conftest '(.*)'", process.output)):
            file, message = self.env.repository_path(broken[1]), error_first(process.output)
            conftest = CaseResult(self.package.relative_path(file), file, "", CaseOutcome.UNBUILT, message)
            return RunnerReport([conftest], process.code)
        found = [self._with_file_and_name(case) for case in cases or () if case.id]
        is_missing = not found and re.search(r"^ERROR: (?:file or directory )?not found", process.output, re.MULTILINE)
        return RunnerReport(found, 0 if process.code == _NO_TESTS_EXIT_CODE or is_missing else process.code)

    def _with_file_and_name(self, case: CaseResult) -> CaseResult:
        if case.outcome == CaseOutcome.UNBUILT or case.message.startswith("collection skipped"):
            return case._replace(id=case.file or case.id, file=self.env.repository_path(case.file), name="")
        path, _, name = case.id.partition("::")
        return case._replace(file=self.env.repository_path(path), name=name)


def module_names(env: SuiteEnvironment, path: str) -> list[str]:
    """Return the module names of a file. A standalone script gets none, since any library may share its name."""
    name = _import_root_and_name(env, path)[1]
    names = {name} if "." in name else set()
    for root in env.variables.get("PYTHONPATH", "").split(os.pathsep):
        if root and (env.copy.root / path).is_relative_to(root):
            names.add(".".join((env.copy.root / path).relative_to(root).with_suffix("").parts))
    own = (name for name in sorted(names) if name.partition(".")[0] not in sys.stdlib_module_names)
    return [name.removesuffix(".__init__") for name in own]


def _detect(snapshot: Snapshot, folder: str) -> SuiteCommand | None:
    if not has_any(snapshot, folder, *_MANIFESTS):
        return None
    names_its_tests = any("python_files" in read_text(snapshot, folder, name) for name in _MANIFESTS)
    return SuiteCommand("pytest") if names_its_tests or _has_tests(snapshot, folder) else None


def _detect_fallback(snapshot: Snapshot, folders: Sequence[str]) -> tuple[str, SuiteCommand] | None:
    """Python needs no manifest, and a project with no tests yet can still be given a spec review's checks."""
    if _has_tests(snapshot, folders[-1]):
        return folders[-1], SuiteCommand("pytest")
    return next(((each, SuiteCommand("pytest")) for each in folders if has_any(snapshot, each, *_MANIFESTS)), None)


def _has_tests(snapshot: Snapshot, folder: str) -> bool:
    paths = (path for path in snapshot.entries if path.startswith(posixpath.join(folder, "")) and path.endswith(".py"))
    return any(naming_of_test(path) in ("test_*.py", "*_test.py") for path in paths)


class _PythonInstall(NamedTuple):
    program: Path
    prefix: Path
    base_prefix: Path
    user_base: str
    folders: list[Path]  # site-packages, and what its .pth files add.
    editable: dict[str, Path]  # The packages that an editable install's finder maps.

    @property
    def packages(self) -> frozenset[str]:
        return frozenset(name.removesuffix(".py") for folder in self.folders for name in os.listdir(folder))


def _set_up(env: SuiteEnvironment, package: Package) -> None:
    python = _choose_python(env, needs_pytest=package.runner is Pytest)
    if python is None:
        return
    env.use_program("python", python.program)
    env.python_packages = python.packages
    elsewhere = (path for path in (*python.folders, *python.editable.values()) if _path_in_copy(env, path) is None)
    env.readable += [python.prefix, python.base_prefix, *elsewhere]
    env.variables |= {"PYTHONUSERBASE": python.user_base, "PYTHONHASHSEED": "0"}
    if not env.sandbox.isolation.files_hidden:  # Python would write bytecode into the checkout's own environment.
        env.variables["PYTHONPYCACHEPREFIX"] = str(env.copy.home / "bytecode")
    if python.prefix != python.base_prefix:
        env.variables["VIRTUAL_ENV"] = str(python.prefix)
    if "PYTHONPATH" in env.variables:
        env.variables["PYTHONPATH"] = env.variables["PYTHONPATH"].replace(str(env.copy.checkout), str(env.copy.root))
    # PYTHONPATH comes before site-packages, its .pth files and its finders, however the project was installed.
    env.prepend("PYTHONPATH", [root for root in _import_roots(env, package, python) if root.is_dir()])


def _choose_python(env: SuiteEnvironment, needs_pytest: bool) -> _PythonInstall | None:
    tried = []
    for program in _candidate_pythons(env):
        if python := _inspect_python(env, program):
            if not needs_pytest or "pytest" in python.packages:
                return python
            tried.append(python.program)
    if needs_pytest:
        raise Failure(
            f"pytest is not installed for {tried[0] if tried else 'any Python on PATH'}.",
            'install the project\'s test dependencies, activate its environment, or pass --test "COMMAND"',
        )
    return None


def _candidate_pythons(env: SuiteEnvironment) -> list[Path]:
    virtualenvs = [env.copy.checkout / path for path in env.installed.virtualenvs]
    if os.path.isabs(active := os.environ.get("VIRTUAL_ENV", "")):
        virtualenvs.append(Path(active))
    if programs := [program for folder in virtualenvs if (program := folder / _VIRTUALENV_PYTHON).is_file()]:
        return programs
    on_path = (find_program(name, env.copy.checkout) for name in ("python3", "python"))
    return [*filter(None, on_path), Path(sys.executable)]


def _ask_for_paths(env: SuiteEnvironment, program: Path) -> str:
    arguments = ("-I", "-S", "-c", _PRINT_PATHS)
    if not any(leads_through(program, checkout) for checkout in env.installed.checkouts):
        return ask_program(program, *arguments)
    # A patch that was applied to the checkout can have brought this program, so it runs only in the sandbox.
    virtualenv = program.parent.parent
    config = safe_files.read(virtualenv, "pyvenv.cfg", 100_000)
    home = re.search(r"(?m)^home *= *(.+?)\s*$", os.fsdecode(config.data)) if config else None
    original = Path(home[1], program.name) if home and not program.is_symlink() else program
    # On macOS, Python's own library lies beside its `bin` and `lib`.
    frameworks = (folder for folder in original.resolve().parents if folder.suffix == ".framework")
    env.sandbox.readable += [virtualenv, *installation_paths(program), *installation_paths(original), *frameworks]
    variables = env.variables | {name: os.environ[name] for name in _USER_FOLDERS if name in os.environ}
    process = env.sandbox.run([str(program), *arguments], env.copy.tmp, variables, Limits(seconds=60))
    return process.output.strip().rpartition("\n")[2]


def _inspect_python(env: SuiteEnvironment, program: Path) -> _PythonInstall | None:
    try:
        executable, prefix, base_prefix, user_base, listed = json.loads(_ask_for_paths(env, program))
    except ValueError:
        return None
    folders = [Path(folder) for folder in dict.fromkeys(listed) if os.path.isdir(folder)]
    added = [
        Path(os.path.normpath(folder / line))
        for folder in folders
        for file in sorted(folder.glob("*.pth"))
        for line in os.fsdecode(file.read_bytes()).splitlines()
        if line.strip() and os.path.isdir(folder / line)
    ]
    editable = {name: Path(path) for folder in folders for name, path in _editable_mappings(folder)}
    return _PythonInstall(Path(executable), Path(prefix), Path(base_prefix), user_base, folders + added, editable)


def _editable_mappings(folder: Path) -> Iterator[tuple[str, str]]:
    for finder in folder.glob("__editable__*_finder.py"):
        if match := re.search(r"^MAPPING\b.*?= (\{.*\})$", finder.read_text("utf-8", "replace"), re.MULTILINE):
            yield from ast.literal_eval(match[1]).items()


def _import_roots(env: SuiteEnvironment, package: Package, python: _PythonInstall) -> Iterator[Path]:
    yield from filter(None, (_path_in_copy(env, folder) for folder in python.folders))
    for name, path in python.editable.items():
        if (target := _path_in_copy(env, path)) and target.parts[-len(parts := name.split(".")) :] == tuple(parts):
            yield target.parents[len(parts) - 1]
        elif target and "." not in name:  # The folder goes by another name, as with `package_dir = {"cart": "lib"}`.
            (renamed := env.copy.extras / "renamed").mkdir(exist_ok=True)
            if not os.path.lexists(renamed / name):
                link(renamed / name, target, is_folder=True)
            yield renamed
    # The remaining roots are for a project installed non-editable, from another checkout, or not at all.
    for file in package.files:
        folder, name = _import_root_and_name(env, file)
        if name.partition(".")[0] in python.packages and "." in name:
            yield env.copy.root / folder
    for project in (env.folder, *_projects_installed_from_checkout(env, python)):
        if not (project / "src/__init__.py").exists():
            yield project / "src"
        if any((project / name).exists() for name in _MANIFESTS) and not (project / "__init__.py").exists():
            yield project


def _import_root_and_name(env: SuiteEnvironment, path: str) -> tuple[str, str]:
    """`src/cart/tax.py` gives `src` and `cart.tax`: the folder above its top package, and its name from there."""
    in_package = [folder for folder in folders_above(path) if f"{folder}/__init__.py" in env.snapshot.entries]
    root = posixpath.dirname(in_package[-1] if in_package else path)
    return root, path[len(root) :].lstrip("/").removesuffix(".py").replace("/", ".")


def _projects_installed_from_checkout(env: SuiteEnvironment, python: _PythonInstall) -> Iterator[Path]:
    for record in (file for folder in python.folders for file in folder.glob("*.dist-info/direct_url.json")):
        match = re.search(r'"url":\s*"(file:[^"]*)"', record.read_text("utf-8", "replace"))
        if match and (project := _path_in_copy(env, Path(url2pathname(urlsplit(match[1]).path)))):
            yield project


def _path_in_copy(env: SuiteEnvironment, path: Path) -> Path | None:
    """Map a path in any checkout of this repository to the copy. Links in a checkout are not followed."""
    if {"site-packages", "dist-packages"}.intersection(path.parts):
        return None
    for step in (path, *path.parents):
        if step.resolve() in env.installed.checkouts:
            return env.copy.root / path.relative_to(step)
    return None


TOOLCHAIN = base.Toolchain(
    family="python",
    detect=_detect,
    set_up=_set_up,
    needed_by=(*_MANIFESTS, ".py", "python", "python3", "pytest"),
    runners=(Pytest,),
    detect_fallback=_detect_fallback,
    load_marker=lambda _, file: f"__import__('io').open({str(file)!a}, 'a').close()",
    build_errors=(r'^ *File "(.+?)", line \d+\n(?:.*\n){0,2}(?:Syntax|Indentation)Error: .*',),
)
