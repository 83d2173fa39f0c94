"""The environment of fenced code: built from a list of harmless names, so that no secret gets in by being unknown."""

import os
from collections.abc import Iterable
from pathlib import Path

from review_loop.spec.sandbox.scratch_copy import ScratchCopy

_HARMLESS = (
    "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME TZ USER LOGNAME USERNAME"
    " LD_LIBRARY_PATH JAVA_HOME SDKROOT DEVELOPER_DIR"
    " SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE"
)


def search_path() -> list[Path]:
    """PATH, less the relative entries, which would find the programs of whatever folder we are in."""
    return [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]


def is_within(path: Path, checkout: Path) -> bool:
    """Also by way of a link in the checkout, which a change could point anywhere."""
    return any(Path(os.path.realpath(step)).is_relative_to(checkout) for step in (path, *path.parents))


def clean_environment(copy: ScratchCopy, names: Iterable[str] = ()) -> dict[str, str]:
    folders = (
        copy.root / path.relative_to(copy.checkout) if path.is_relative_to(copy.checkout) else path
        for path in search_path()
    )
    return {
        "PATH": os.pathsep.join(map(str, folders)),
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(copy.home)),
        **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(copy.tmp)),
        "CI": "true",  # Runners then neither watch for changes nor write missing snapshots.
        "TERM": "dumb",
        **{name: os.environ[name] for name in (*_HARMLESS.split(), *names) if name in os.environ},
    }
