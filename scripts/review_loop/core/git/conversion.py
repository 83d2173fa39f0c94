"""Reading a file on disk as git would store it, without storing it.

That covers clean filters, Git LFS, line ends, `ident` and `working-tree-encoding`.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from review_loop.core.git import lfs
from review_loop.core.git.objects import SYMLINK, TreeEntry, Unreadable, check_size, is_blob
from review_loop.core.git.process import GitResult
from review_loop.core.git.repository import Repository

if TYPE_CHECKING:
    from review_loop.core.git.filters import CleanFilters

_MAX_CONVERTED_BYTES = 100_000_000
_MAX_CACHED_BYTES = 2_000_000
_PATHS_AT_ONCE = 50
_FILTER_RAN = "review-loop: the filter ran"
_AS_ADDED_LINES = (
    "diff", "--no-index", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", f"-O{os.devnull}",
    "--", "/dev/null",
)  # fmt: skip


class FileConverter:
    """Converts the working tree's edited and untracked files, which have no blob id yet.

    `working` lists the working tree, `staged` the index, and `trusted` the commit whose attributes and scripts count.
    Without `may_filter`, no filter runs at all.
    """

    def __init__(
        self,
        repository: Repository,
        working: Mapping[str, TreeEntry],
        staged: Mapping[str, TreeEntry],
        trusted: Callable[[], Mapping[str, TreeEntry]],
        may_filter: bool,
    ) -> None:
        self._repository, self._working, self._staged = repository, working, staged
        self._trusted, self._may_filter = trusted, may_filter
        self._converted: dict[str, bytes] = {}

    def read(self, path: str, limit: int) -> bytes:
        """Line ends may be left as they are on disk, since every reader takes both kinds."""
        if path in self._converted:
            data = self._converted[path]
        elif self.is_plain(path):
            return self.on_disk(path, limit)
        else:
            data = self._convert(path)
            if len(data) <= _MAX_CACHED_BYTES:
                self._converted[path] = data
        check_size(len(data), limit)
        return data

    def on_disk(self, path: str, limit: float) -> bytes:
        file = f"{self._repository.root}/{path}"  # Making a Path takes longer than reading a small file.
        with _os_errors_as_unreadable():
            status = os.lstat(file)
            if stat.S_ISLNK(status.st_mode):
                return os.fsencode(os.readlink(file))
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("not a regular file")
            check_size(status.st_size, limit)
            with open(file, "rb") as stream:
                return stream.read()

    def start_on_disk(self, path: str, size: int) -> bytes:
        with _os_errors_as_unreadable(), self._regular_file(path).open("rb") as stream:
            return stream.read(size)

    def is_plain(self, path: str) -> bool:
        """Whether git stores the file as it is, but for line ends."""
        if self._working[path].mode == SYMLINK:
            return True
        try:
            return not (self._driver(path) or self._is_in_lfs(path) or self._is_rewritten(path))
        except Unreadable:
            return False

    def unchanged(self, stored: Mapping[str, str]) -> set[str]:
        """Return those of these files (path to blob id) that only look edited."""
        by_driver: dict[str, dict[str, str]] = defaultdict(dict)
        for path, oid in stored.items():
            with suppress(Unreadable):
                if not self.is_plain(path) and (driver := self._driver(path)) and self._commands(driver):
                    by_driver[driver][path] = oid
        same = {path for driver, files in by_driver.items() for path in self._same_hash(driver, files)}
        with_other_line_ends = {}
        for path in stored.keys() - same:
            with suppress(Unreadable):
                if is_blob(data := self.read(path, _MAX_CONVERTED_BYTES), stored[path]):
                    same.add(path)
                elif b"\r\n" in data and is_blob(data.replace(b"\r\n", b"\n"), stored[path]):
                    with_other_line_ends[path] = stored[path]
        same.update(self._same_hash("", with_other_line_ends))  # Only git knows whether it would convert them.
        return same | set(self._matching_pointers({path: oid for path, oid in stored.items() if path not in same}))

    def _same_hash(self, driver: str, stored: Mapping[str, str]) -> Iterator[str]:
        paths = sorted(stored)
        for start in range(0, len(paths), _PATHS_AT_ONCE):
            batch = paths[start : start + _PATHS_AT_ONCE]
            oids = self._git(driver, "hash-object", "--", *batch).text.split()  # Fewer, if the filter fails.
            yield from (path for path, oid in zip(batch, oids, strict=False) if oid == stored[path])

    def _matching_pointers(self, stored: Mapping[str, str]) -> Iterator[str]:
        """Yield the files whose hash matches their stored LFS pointer, even where LFS is not set up."""
        for (path, oid), found in zip(stored.items(), self._repository.infos(stored.values()), strict=True):
            is_short = found and found.size <= lfs.LARGEST_POINTER
            if is_short and (wanted := lfs.pointer_hash(self._repository.content(oid))):
                with suppress(Unreadable):
                    if lfs.pointer_hash(self._converted.get(path) or self._lfs_pointer(path)) == wanted:
                        yield path

    def _convert(self, path: str) -> bytes:
        try:
            driver = self._driver(path)
            if not driver and self._is_in_lfs(path):
                return self._lfs_pointer(path)
            data = self.on_disk(path, _MAX_CONVERTED_BYTES)
            return self._through_git(path, driver) if data else data
        except Unreadable:
            data = self.on_disk(path, _MAX_CONVERTED_BYTES)
            if path in self._staged and is_blob(data, self._staged[path].oid):  # Git holds these very bytes.
                return data
            raise

    def _through_git(self, path: str, driver: str) -> bytes:
        """A diff against nothing is the one way to have git print a converted file that it has not stored."""
        result = self._git(driver, *_AS_ADDED_LINES, "./-" if path == "-" else path)
        # This command does not read attributes from the index, so it may not start a filter that `git add` would.
        if result.status > 1 or (driver and _FILTER_RAN not in result.stderr):
            raise Unreadable(f"behind the filter {driver}, which failed" if driver else "not one that git can convert")
        added = result.stdout.partition(b"\n@@ ")[2].partition(b"\n")[2]
        lines = added.partition(b"\n\\ No newline at end of file")[0]
        return lines[1:].replace(b"\n+", b"\n")

    def _git(self, driver: str, *arguments: str) -> GitResult:
        if not driver:
            return self._repository.attempt(*arguments)
        commands = {kind: f"echo '{_FILTER_RAN}' >&2; {command}" for kind, command in self._commands(driver).items()}
        return self._repository.attempt_with_filter(driver, commands, arguments)

    def _commands(self, driver: str) -> Mapping[str, str]:
        if not self._may_filter:
            raise Unreadable(f"behind the filter {driver}, and not staged")
        return self._filters.commands_of(driver)

    def _driver(self, path: str) -> str:
        on_disk = self._attributes[path].get("filter")
        return (self._filters.driver_for(path, on_disk) or "") if self._could_have_filters else ""

    def _is_in_lfs(self, path: str) -> bool:
        if self._attributes[path].get("filter") != lfs.DRIVER:
            return False
        if any(self._repository.config.get(f"filter.{lfs.DRIVER}.{kind}") for kind in ("clean", "process")):
            return True
        staged = self._staged.get(path)
        found = next(self._repository.objects([staged.oid], lfs.LARGEST_POINTER)) if staged and staged.oid else None
        return bool(found and found.data and lfs.pointer_hash(found.data))

    def _is_rewritten(self, path: str) -> bool:
        values = self._attributes[path]
        return values.get("ident") == "set" or values.get("working-tree-encoding", "unset") != "unset"

    def _lfs_pointer(self, path: str) -> bytes:
        with _os_errors_as_unreadable():
            return lfs.pointer_for(self._regular_file(path))

    def _regular_file(self, path: str) -> Path:
        file = self._repository.root / path
        if not stat.S_ISREG(file.lstat().st_mode):
            raise Unreadable("not a regular file")
        return file

    @cached_property
    def _attributes(self) -> Mapping[str, Mapping[str, str]]:
        paths = b"".join(os.fsencode(path) + b"\0" for path, entry in self._working.items() if entry.oid is None)
        records = self._repository.records("check-attr", "--all", "--stdin", "-z", stdin=paths)
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for path, name, value in zip(records[::3], records[1::3], records[2::3], strict=True):
            found[path][name] = value
        return found

    @cached_property
    def _could_have_filters(self) -> bool:
        """Any included config file counts, since it may have defined a filter before the change edited it."""
        keys = (key for key in self._repository.config if not key.startswith(f"filter.{lfs.DRIVER}."))
        return any(key.startswith(("filter.", "include")) for key in keys)

    @cached_property
    def _filters(self) -> "CleanFilters":
        from review_loop.core.git.filters import CleanFilters  # Few clones have one, and a route should start quickly.

        return CleanFilters(self._repository, self._trusted(), self._working)


@contextmanager
def _os_errors_as_unreadable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(f"not readable ({error.strerror})") from None
