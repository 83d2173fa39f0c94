"""The environment of fenced code: built from a list of harmless names, so that no secret gets in by being unknown."""

import os
from collections.abc import Iterable
from pathlib import Path

from review_loop.fence.copy import Copy

_HARMLESS = (
    "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME TZ USER LOGNAME USERNAME"
    " LD_LIBRARY_PATH JAVA_HOME SDKROOT DEVELOPER_DIR"
    " SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE"
)


def search_path() -> list[Path]:
    """PATH, less the relative entries, which would find the programs of whatever folder we are in."""
    return [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]


def clean_environment(copy: Copy, names: Iterable[str] = ()) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join(map(str, search_path())),
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(copy.home)),
        **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(copy.tmp)),
        "CI": "true",  # Runners then neither watch for changes nor write missing snapshots.
        "TERM": "dumb",
        **{name: os.environ[name] for name in (*_HARMLESS.split(), *names) if name in os.environ},
    }
