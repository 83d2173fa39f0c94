"""`tests:` in the config: how each package's tests run, and what they may use."""

import posixpath
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from review_loop.errors import Failure
from review_loop.fence.limits import Limits
from review_loop.policy.floor import CONFIG_FILE


class PackageRule(NamedTuple):
    folder: str = ""  # From the top of the repository, which is "".
    command: str | None = None
    junit: str | None = None  # A glob for the reports that the command writes, from the folder.
    environment: tuple[str, ...] = ()  # Names of variables to pass on.
    services: tuple[int | str, ...] = ()
    parallel: bool = True  # May several copies run their tests at once?
    include: tuple[str, ...] = ()  # Globs, from the folder, for ignored files that the tests need.
    readable: tuple[str, ...] = ()  # Folders outside the repository that they need.


class Testing(NamedTuple):
    packages: tuple[PackageRule, ...] = ()
    limits: Limits = Limits()


def parse_testing(data: Mapping[str, Any]) -> Testing:
    packages = tuple(map(_rule, data.get("packages", ())))
    folders = [package.folder for package in packages]
    for folder in folders:
        if folders.count(folder) > 1:
            raise Failure(f"{CONFIG_FILE}: `tests` has the folder `{folder or '.'}` twice.", "merge the two")
    return Testing(packages, Limits(**{name: int(value) for name, value in data.get("limits", {}).items()}))


def _rule(entry: Mapping[str, Any]) -> PackageRule:
    folder = posixpath.normpath(entry.get("folder", ".").strip())
    services = tuple(each if str(each).startswith("/") else _port(each) for each in entry.get("services", ()))
    return PackageRule(
        folder="" if folder == "." else folder,
        command=entry.get("command"),
        junit=_glob("junit", entry["junit"]) if "junit" in entry else None,
        environment=tuple(entry.get("environment", ())),
        services=services,
        parallel=entry.get("parallel", not services),
        include=tuple(_glob("include", each) for each in entry.get("include", ())),
        readable=tuple(entry.get("readable", ())),
    )


def _glob(key: str, typed: str) -> str:
    parts = PurePosixPath(typed).parts
    if not parts or "\0" in typed or any("**" in part and part != "**" for part in parts):
        raise Failure(f"{CONFIG_FILE}: `{typed}` under `{key}` is not a glob for files.", "write it like out/**/*.xml")
    return typed


def _port(typed: float | str) -> int:
    port = int(typed.rpartition(":")[2] if isinstance(typed, str) else typed)
    if not 0 < port < 65536:
        raise Failure(f"{CONFIG_FILE}: the service `{typed}` is not a port.", "give a number from 1 to 65535")
    return port
