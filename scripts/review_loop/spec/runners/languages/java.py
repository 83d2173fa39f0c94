"""Cargo, Maven and Gradle, with what they have downloaded but not the credentials that they keep beside it."""

import os
from pathlib import Path

from review_loop.spec.runners.environment import SuiteEnvironment, find_program, link


def set_up_cargo(site: SuiteEnvironment) -> None:
    cargo, rustup = _folder("CARGO_HOME", ".cargo"), _folder("RUSTUP_HOME", ".rustup")
    for name in ("registry", "git"):
        _share(site, cargo / name, f".cargo/{name}")
    site.readable.append(rustup)
    site.environment |= {"RUSTUP_HOME": str(rustup), "CARGO_NET_OFFLINE": "true"}


def set_up_java(site: SuiteEnvironment) -> None:
    for name in ("java", "mvn", "gradle"):
        if program := find_program(name, site.copy.checkout):
            site.use(name, program)
            site.readable += [program.resolve().parent.parent / part for part in ("conf", "boot", "release")]
    if "JAVA_HOME" in site.environment:
        site.readable.append(Path(site.environment["JAVA_HOME"]))
    _share(site, Path.home() / ".m2/repository", ".m2/repository")
    caches = _folder("GRADLE_USER_HOME", ".gradle") / "caches"
    site.readable.append(caches)
    # Java takes the home folder from the system's list of users, and not from HOME.
    options = f'"-Duser.home={site.copy.home}" "-Djava.io.tmpdir={site.copy.tmp}"'
    site.environment["JAVA_TOOL_OPTIONS"] = f"{site.environment.get('JAVA_TOOL_OPTIONS', '')} {options}".strip()
    site.environment["GRADLE_RO_DEP_CACHE"] = str(caches)


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def _share(site: SuiteEnvironment, folder: Path, in_home: str) -> None:
    if folder.is_dir():
        site.readable.append(folder)
        (site.copy.home / in_home).parent.mkdir(exist_ok=True)
        link(site.copy.home / in_home, folder, is_folder=True)
