"""Which clean filters may run: those that the user has set up, where the change has no say in it (R1)."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from review_loop.git import lfs
from review_loop.git.entries import Entry, Unreadable, is_blob
from review_loop.git.filter_programs import Programs
from review_loop.git.repository import Repository
from review_loop.git.trusted_attributes import TrustedAttributes


def drivers_of(repository: Repository) -> dict[str, dict[str, str]]:
    """The `clean` and `process` commands of each filter in the user's settings, other than LFS."""
    drivers: dict[str, dict[str, str]] = {}
    for key, command in repository.config.items():
        driver, _, kind = key.removeprefix("filter.").rpartition(".")
        if key.startswith("filter.") and kind in ("clean", "process") and command and driver != lfs.DRIVER:
            drivers.setdefault(driver, {})[kind] = command
    return drivers


class Filters:
    """`protected` and `now` list the protected branch and the working tree."""

    def __init__(self, repository: Repository, protected: Mapping[str, Entry], now: Mapping[str, Entry]) -> None:
        self._repository, self._protected, self._now = repository, protected, now
        self._drivers = drivers_of(repository)
        self._commands: dict[str, dict[str, str | None]] = {}

    def driver_for(self, path: str, on_disk: str | None) -> str | None:
        """The filter that this file goes through. `on_disk` is the one that the working tree's attributes name."""
        agreed = self._agreed(path)
        if agreed and self._has_edited_settings:
            raise Unreadable(f"behind the filter {agreed}, and the change edits git's settings")
        if agreed != on_disk and agreed in self._drivers:
            raise Unreadable(f"behind the filter {agreed}, which the change's attributes take away")
        if agreed != on_disk and on_disk in self._drivers:
            raise Unreadable(f"behind the filter {on_disk}, which the protected branch does not give it")
        return on_disk if on_disk in self._drivers else None

    def commands_of(self, driver: str) -> dict[str, str]:
        if driver not in self._commands:
            self._commands[driver] = {
                kind: self._programs.safe_form(command, lambda path: self._agreed(path) == driver)
                for kind, command in self._drivers[driver].items()
            }
        commands = {kind: command for kind, command in self._commands[driver].items() if command}
        if commands.keys() != self._drivers[driver].keys():
            raise Unreadable(f"behind the filter {driver}, whose program the change may have altered")
        return commands

    def _agreed(self, path: str) -> str | None:
        return self._attributes.filter_of(path)

    @cached_property
    def _attributes(self) -> TrustedAttributes:
        return TrustedAttributes(self._repository, self._protected)

    @cached_property
    def _has_edited_settings(self) -> bool:
        """Teams share their filters in a tracked file, which each clone's settings include."""
        records = self._repository.records("config", "--list", "--show-origin", "-z")
        for origin, setting in zip(records[::2], records[1::2], strict=True):
            key, _, value = setting.partition("\n")
            file = self._repository.root / origin.removeprefix("file:")
            is_include = key.startswith("include") and key.endswith(".path")
            if is_include and self._is_edited_file(file.parent / os.path.expanduser(value)):
                return True
        return False

    @cached_property
    def _programs(self) -> Programs:
        return Programs(self._repository, self._protected, self._now, self._is_edited)

    def _is_edited_file(self, file: Path) -> bool:
        root = self._repository.root
        names = {Path(os.path.normpath(file)), Path(os.path.realpath(file))}
        return any(self._is_edited(name.relative_to(root).as_posix()) for name in names if name.is_relative_to(root))

    def _is_edited(self, path: str) -> bool:
        old, new = self._protected.get(path), self._now.get(path)
        if old and new and new.is_file and new.oid is None:
            with suppress(OSError):
                return not is_blob((self._repository.root / path).read_bytes(), old.oid)
        return old != new
