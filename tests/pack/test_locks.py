"""When one of these fails, run the command at the top of each lock file again: core, the extras, then dev."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bootstrap.environment import EXTRAS
from pack.copies import PROJECT

PYPROJECT = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))
RUNTIME = PYPROJECT["project"]["dependencies"] + PYPROJECT["project"]["optional-dependencies"]["service"]
GROUPS = PYPROJECT["dependency-groups"]
FOR_USERS = ["core", *EXTRAS]
WANTED = {group: [each for each in RUNTIME if Requirement(each).name in GROUPS[group]] for group in FOR_USERS}
WANTED["dev"] = RUNTIME + GROUPS["dev"]


def text_of(lock):
    return (PROJECT / f"locks/{lock}.lock").read_text(encoding="utf-8")


def entries(lock):
    """Each pin, with its hashes and its note of who needs it."""
    return re.findall(r"^[^\s#].*\n(?: .*\n)*", text_of(lock), re.MULTILINE)


def pin(entry):
    return tuple(entry.split()[0].split("=="))


def test_the_launcher_and_pip_install_the_same_dependencies():
    grouped = [name for group in FOR_USERS for name in GROUPS[group]]
    assert sorted(grouped) == sorted(Requirement(each).name for each in RUNTIME)
    assert {file.stem for file in (PROJECT / "locks").iterdir()} == set(GROUPS)


@pytest.mark.parametrize("lock", WANTED)
def test_the_lock_holds_what_pyproject_asks_for_and_nothing_it_dropped(lock):
    wanted = {canonicalize_name(requirement.name): requirement for requirement in map(Requirement, WANTED[lock])}
    direct = [pin(entry) for entry in entries(lock) if "pyproject.toml" in entry]
    assert {name for name, _ in direct} == set(wanted)
    assert [(name, version) for name, version in direct if version not in wanted[name].specifier] == []


@pytest.mark.parametrize("lock", WANTED)
def test_every_entry_is_a_hashed_pin_from_no_particular_index(lock):
    assert [entry for entry in entries(lock) if not re.match(r"[\w.-]+==.* \\\n +--hash=sha256:", entry)] == []
    assert "/" not in text_of(lock).replace(" locks/", " ")


@pytest.mark.parametrize("lock", FOR_USERS)
def test_the_tests_run_on_the_versions_that_users_get(lock):
    assert set(map(pin, entries(lock))) < set(map(pin, entries("dev")))


def test_the_launcher_knows_which_imports_need_each_extra():
    for extra, modules in EXTRAS.items():
        assert [name.replace("-", "_").removeprefix("py") for name in GROUPS[extra]] == list(modules)


def test_we_call_no_part_of_an_sdk_that_mypy_skips():
    (skipped,) = PYPROJECT["tool"]["mypy"]["overrides"]
    parts = "|".join(module.split(".")[-2] for module in skipped["module"])
    for file in (PROJECT / "scripts/review_loop/models").rglob("*.py"):
        assert not re.findall(rf"\.(?:{parts})\b|Bedrock|Vertex", file.read_text(encoding="utf-8")), file
