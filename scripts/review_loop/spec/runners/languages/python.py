"""pytest.

The project's own Python, set to import the project from the copy.
"""

import ast
import json
import os
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from review_loop.core.errors import Failure
from review_loop.core.policy.run_limits import Limits
from review_loop.spec.runners.commands import RunnerName
from review_loop.spec.runners.detect import PYTHON_MANIFESTS, folders_above
from review_loop.spec.runners.environment import SuiteEnvironment, ask_program, find_program, installation_paths, link
from review_loop.spec.runners.junit import cause_first, read_junit
from review_loop.spec.runners.results import CaseOutcome, CaseResult
from review_loop.spec.runners.runner import REPORT, CaseSelection, RunnerReport, SuiteRunner
from review_loop.spec.sandbox import safe_files
from review_loop.spec.sandbox.process import ProcessResult
from review_loop.spec.sandbox.variables import is_within

_NO_TESTS = 5
_TAKES_A_PATH = "-c -k -m -p --ignore --ignore-glob --deselect --rootdir --confcutdir --config-file --cov --cov-config"


class Pytest(SuiteRunner):
    def base(self) -> list[str]:
        return self._start(CaseSelection())

    def prepare(self, selection: CaseSelection) -> list[str]:
        return [
            *self._start(selection),
            "-p", "review_loop_ids", f"--junit-xml={self.site.copy.notes / REPORT}", "-o", "junit_family=xunit1",
            f"--rootdir={self.site.folder}", "--continue-on-collection-errors", "--tb=short", "--color=no",
            f"--maxfail={int(selection.stop_at_first)}",
            *(f"./{target}" for target in (*map(self.package.inside, selection.files), *selection.ids)),
        ]  # fmt: skip

    def read(self, ended: ProcessResult, selection: CaseSelection) -> RunnerReport:
        cases = read_junit(self.site.copy.read_note(REPORT))
        if cases is None and (broken := re.search(r"Error while loading conftest '(.*)'", ended.output)):
            file = self.site.from_top(broken[1])
            return RunnerReport(
                [CaseResult(self.package.inside(file), file, "", CaseOutcome.UNBUILT, cause_first(ended.output))],
                ended.code,
            )
        found = [self._case(case) for case in cases or () if case.id]
        is_missing = not found and re.search(r"^ERROR: (?:file or directory )?not found", ended.output, re.MULTILINE)
        return RunnerReport(found, 0 if ended.code == _NO_TESTS or is_missing else ended.code)

    def _start(self, selection: CaseSelection) -> list[str]:
        # A project's coverage threshold would fail every run of only some tests.
        quiet = ["--no-cov"] if "pytest_cov" in self.site.python_packages else []
        options = self.options(selection, _TAKES_A_PATH.split())
        return [str(self.site.programs["python"]), "-m", "pytest", *options, *quiet]

    def _case(self, case: CaseResult) -> CaseResult:
        if case.outcome == CaseOutcome.UNBUILT or case.message.startswith("collection skipped"):
            return case._replace(id=case.file or case.id, file=self.site.from_top(case.file), name="")
        path, _, name = case.id.partition("::")
        return case._replace(file=self.site.from_top(path), name=name)


_PROGRAM = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_USER_FOLDERS = ("HOME", "USERPROFILE", "APPDATA", "PYTHONUSERBASE")  # They say where `pip install --user` puts things.
# With -S, because an editable install would let the checkout's own sitecustomize.py run outside the fence.
_ABOUT = """
import json, os, site, sys
prefix = os.path.dirname(os.path.dirname(sys.executable))
config = os.path.join(prefix, "pyvenv.cfg")
shared = not os.path.isfile(config) or b"include-system-site-packages = true" in open(config, "rb").read()
folders = [site.getusersitepackages()] + site.getsitepackages([sys.base_prefix]) if shared else []
sys.prefix = prefix if os.path.isfile(config) else sys.base_prefix
folders = site.getsitepackages([sys.prefix]) + folders
print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, site.getuserbase(), folders]))
"""


class _PythonInstall(NamedTuple):
    program: Path
    prefix: Path
    base: Path
    user_base: str
    folders: list[Path]  # site-packages, and what its .pth files add.
    mapped: dict[str, Path]  # The packages that an editable install's finder maps.

    @property
    def packages(self) -> frozenset[str]:
        return frozenset(name.removesuffix(".py") for folder in self.folders for name in os.listdir(folder))


def set_up_python(site: SuiteEnvironment) -> None:
    python = _choose(site)
    if python is None:
        return
    checkout = site.copy.checkout
    site.use("python", python.program)
    site.python_packages = python.packages
    elsewhere = (path for path in (*python.folders, *python.mapped.values()) if _in_copy(site, path) is None)
    site.readable += [python.prefix, python.base, *elsewhere]
    site.environment |= {"PYTHONUSERBASE": python.user_base, "PYTHONHASHSEED": "0"}
    if not site.fence.isolation.files_hidden:  # Python would write bytecode into the checkout's own environment.
        site.environment["PYTHONPYCACHEPREFIX"] = str(site.copy.home / "bytecode")
    if python.prefix != python.base:
        site.environment["VIRTUAL_ENV"] = str(python.prefix)
    if "PYTHONPATH" in site.environment:
        site.environment["PYTHONPATH"] = site.environment["PYTHONPATH"].replace(str(checkout), str(site.copy.root))
    # PYTHONPATH comes before site-packages, its .pth files and its finders, however the project was installed.
    site.put_first("PYTHONPATH", [root for root in _import_roots(site, python) if root.is_dir()])


def _choose(site: SuiteEnvironment) -> _PythonInstall | None:
    needs_pytest = site.package.runner == RunnerName.PYTEST
    tried = []
    for program in _candidates(site):
        if python := _inspect(site, program):
            if not needs_pytest or "pytest" in python.packages:
                return python
            tried.append(python.program)
    if needs_pytest:
        raise Failure(
            f"pytest is not installed for {tried[0] if tried else 'any Python on PATH'}.",
            'install the project\'s test dependencies, activate its environment, or pass --test "COMMAND"',
        )
    return None


def _candidates(site: SuiteEnvironment) -> list[Path]:
    checkout = site.copy.checkout
    own = (checkout / path for path in site.installed.python)
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.path.isabs(os.environ.get("VIRTUAL_ENV", "")) else []
    if environments := [folder / _PROGRAM for folder in (*own, *active) if (folder / _PROGRAM).is_file()]:
        return environments
    return [*filter(None, (find_program(name, checkout) for name in ("python3", "python"))), Path(sys.executable)]


def _ask_about(site: SuiteEnvironment, program: Path) -> str:
    arguments = ("-I", "-S", "-c", _ABOUT)
    if not any(is_within(program, checkout) for checkout in site.installed.checkouts):
        return ask_program(program, *arguments)
    # A patch that was applied to the checkout can have brought this program, so it runs only inside the fence.
    environment = program.parent.parent
    config = safe_files.read(environment, "pyvenv.cfg", 100_000)
    home = re.search(r"(?m)^home *= *(.+?)\s*$", os.fsdecode(config.data)) if config else None
    original = Path(home[1], program.name) if home and not program.is_symlink() else program
    site.fence.readable += [
        environment,
        *installation_paths(program),
        *installation_paths(original),
        *_framework(original),
    ]
    variables = site.environment | {name: os.environ[name] for name in _USER_FOLDERS if name in os.environ}
    ended = site.fence.run([str(program), *arguments], site.copy.tmp, variables, Limits(seconds=60))
    return ended.output.strip().rpartition("\n")[2]


def _framework(program: Path) -> Iterator[Path]:
    """On macOS, Python's own library lies beside its `bin` and `lib`."""
    return (folder for folder in program.resolve().parents if folder.suffix == ".framework")


def _inspect(site: SuiteEnvironment, program: Path) -> _PythonInstall | None:
    try:
        executable, prefix, base, user_base, listed = json.loads(_ask_about(site, program))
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
    mapped = {name: Path(path) for folder in folders for name, path in _mappings(folder)}
    return _PythonInstall(Path(executable), Path(prefix), Path(base), user_base, folders + added, mapped)


def _mappings(folder: Path) -> Iterator[tuple[str, str]]:
    for finder in folder.glob("__editable__*_finder.py"):
        if match := re.search(r"^MAPPING\b.*?= (\{.*\})$", finder.read_text("utf-8", "replace"), re.MULTILINE):
            yield from ast.literal_eval(match[1]).items()


def _import_roots(site: SuiteEnvironment, python: _PythonInstall) -> Iterator[Path]:
    root = site.copy.root
    yield from filter(None, (_in_copy(site, folder) for folder in python.folders))
    for name, path in python.mapped.items():
        if (target := _in_copy(site, path)) and target.parts[-len(parts := name.split(".")) :] == tuple(parts):
            yield target.parents[len(parts) - 1]
        elif target and "." not in name:  # The folder goes by another name, as with `package_dir = {"cart": "lib"}`.
            (renamed := site.copy.notes / "renamed").mkdir(exist_ok=True)
            if not os.path.lexists(renamed / name):
                link(renamed / name, target, is_folder=True)
            yield renamed
    # The rest is for a project that was installed as a copy, from another checkout, or not at all.
    for file in site.package.files:
        folder, _, name = import_name(site, file).rpartition("/")
        if name.partition(".")[0] in python.packages and "." in name:
            yield root / folder
    for project in (site.folder, *_installed_from_checkout(site, python)):
        if not (project / "src/__init__.py").exists():
            yield project / "src"
        if any((project / name).exists() for name in PYTHON_MANIFESTS) and not (project / "__init__.py").exists():
            yield project


def import_name(site: SuiteEnvironment, path: str) -> str:
    """`src/cart/tax.py` gives `src/cart.tax`: the folder above its top package, and its name from there."""
    in_package = [folder for folder in folders_above(path) if f"{folder}/__init__.py" in site.snapshot.entries]
    above = posixpath.dirname(in_package[-1] if in_package else path)
    return posixpath.join(above, path[len(above) :].lstrip("/").removesuffix(".py").replace("/", "."))


def _installed_from_checkout(site: SuiteEnvironment, python: _PythonInstall) -> Iterator[Path]:
    for record in (file for folder in python.folders for file in folder.glob("*.dist-info/direct_url.json")):
        match = re.search(r'"url":\s*"(file:[^"]*)"', record.read_text("utf-8", "replace"))
        if match and (project := _in_copy(site, Path(url2pathname(urlsplit(match[1]).path)))):
            yield project


def _in_copy(site: SuiteEnvironment, path: Path) -> Path | None:
    """The copy's twin of a path in any checkout of this repository. Links in a checkout are not followed."""
    if {"site-packages", "dist-packages"}.intersection(path.parts):
        return None
    for step in (path, *path.parents):
        if step.resolve() in site.installed.checkouts:
            return site.copy.root / path.relative_to(step)
    return None
