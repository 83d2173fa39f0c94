"""The project's own Python, set to import the project from the copy."""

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

from review_loop.errors import Failure
from review_loop.fence import confined
from review_loop.fence.environment import is_within
from review_loop.fence.limits import Limits
from review_loop.suites.commands import Runner
from review_loop.suites.detect import PYTHON_MANIFESTS, folders_above
from review_loop.suites.toolchains.tools import Site, ask, installation, link, which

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


class _Python(NamedTuple):
    program: Path
    prefix: Path
    base: Path
    user_base: str
    folders: list[Path]  # site-packages, and what its .pth files add.
    mapped: dict[str, Path]  # The packages that an editable install's finder maps.

    @property
    def packages(self) -> frozenset[str]:
        return frozenset(name.removesuffix(".py") for folder in self.folders for name in os.listdir(folder))


def lend_python(site: Site) -> None:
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


def _choose(site: Site) -> _Python | None:
    needs_pytest = site.package.runner == Runner.PYTEST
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


def _candidates(site: Site) -> list[Path]:
    checkout = site.copy.checkout
    own = (checkout / path for path in site.installed.python)
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.path.isabs(os.environ.get("VIRTUAL_ENV", "")) else []
    if environments := [folder / _PROGRAM for folder in (*own, *active) if (folder / _PROGRAM).is_file()]:
        return environments
    return [*filter(None, (which(name, checkout) for name in ("python3", "python"))), Path(sys.executable)]


def _ask_about(site: Site, program: Path) -> str:
    arguments = ("-I", "-S", "-c", _ABOUT)
    if not any(is_within(program, checkout) for checkout in site.installed.checkouts):
        return ask(program, *arguments)
    # A patch that was applied to the checkout can have brought this program, so it runs only inside the fence.
    environment = program.parent.parent
    config = confined.read(environment, "pyvenv.cfg", 100_000)
    home = re.search(r"(?m)^home *= *(.+?)\s*$", os.fsdecode(config.data)) if config else None
    original = Path(home[1], program.name) if home and not program.is_symlink() else program
    site.fence.readable += [environment, *installation(program), *installation(original), *_framework(original)]
    variables = site.environment | {name: os.environ[name] for name in _USER_FOLDERS if name in os.environ}
    ended = site.fence.run([str(program), *arguments], site.copy.tmp, variables, Limits(seconds=60))
    return ended.output.strip().rpartition("\n")[2]


def _framework(program: Path) -> Iterator[Path]:
    """On macOS, Python's own library lies beside its `bin` and `lib`."""
    return (folder for folder in program.resolve().parents if folder.suffix == ".framework")


def _inspect(site: Site, program: Path) -> _Python | None:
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
    return _Python(Path(executable), Path(prefix), Path(base), user_base, folders + added, mapped)


def _mappings(folder: Path) -> Iterator[tuple[str, str]]:
    for finder in folder.glob("__editable__*_finder.py"):
        if match := re.search(r"^MAPPING\b.*?= (\{.*\})$", finder.read_text("utf-8", "replace"), re.MULTILINE):
            yield from ast.literal_eval(match[1]).items()


def _import_roots(site: Site, python: _Python) -> Iterator[Path]:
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


def import_name(site: Site, path: str) -> str:
    """`src/cart/tax.py` gives `src/cart.tax`: the folder above its top package, and its name from there."""
    in_package = [folder for folder in folders_above(path) if f"{folder}/__init__.py" in site.snapshot.entries]
    above = posixpath.dirname(in_package[-1] if in_package else path)
    return posixpath.join(above, path[len(above) :].lstrip("/").removesuffix(".py").replace("/", "."))


def _installed_from_checkout(site: Site, python: _Python) -> Iterator[Path]:
    for record in (file for folder in python.folders for file in folder.glob("*.dist-info/direct_url.json")):
        match = re.search(r'"url":\s*"(file:[^"]*)"', record.read_text("utf-8", "replace"))
        if match and (project := _in_copy(site, Path(url2pathname(urlsplit(match[1]).path)))):
            yield project


def _in_copy(site: Site, path: Path) -> Path | None:
    """The copy's twin of a path in any checkout of this repository. Links in a checkout are not followed."""
    if {"site-packages", "dist-packages"}.intersection(path.parts):
        return None
    for step in (path, *path.parents):
        if step.resolve() in site.installed.checkouts:
            return site.copy.root / path.relative_to(step)
    return None
