"""Finding the ledgers in a file, a zip or a folder. Each is read from a copy."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from io import FileIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from review_loop.core.git.shared_state import shared_folder_of
from review_loop.core.git.state import STATE_FOLDER
from review_loop.core.json_input import read_json
from review_loop.core.ledger import external
from review_loop.core.ledger.external import MAX_BYTES, SQLITE_MAGIC, InvalidSource, file_starts_with
from review_loop.core.ledger.file import JOURNAL_SUFFIXES, LEDGER_FILE, Ledger
from review_loop.panel.transfer.tables import staged_export

_ZIP_MAGIC = b"PK"
_SUFFIXES = ("", *JOURNAL_SUFFIXES)  # Of the files that make up a database.
_MAX_FILES = 10_000
_MAX_ZIP_RATIO = 200  # A real ledger compresses about tenfold.
_SMALL_BYTES = 10_000_000  # Any compression ratio is allowed up to this size.
_UNZIP_FIX = "unzip the ledger, and import that"
_EXPORT_FIX = "run `review-loop ledger export` again with this version, or import the ledger's SQLite file"


class LedgerSource(NamedTuple):
    name: str
    open_copy: Callable[[], AbstractContextManager[Ledger]]  # Raises whatever is wrong with it.


def sources_in(path: Path) -> Iterator[LedgerSource]:
    """Yield each possible ledger under the path. Opening a source that is not a ledger raises NotALedger."""
    folder = path.parent if path.name == LEDGER_FILE else path
    shared = _shared_ledger(folder.parent) if folder.name == STATE_FOLDER else None
    if shared:  # A clone's state folder stands for its ledger, wherever that is kept.
        yield from _in_file(shared)
    if not path.is_dir():
        if path.exists() or not shared:
            yield from _in_file(path)
        return
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(path, onerror=unreadable.append):
        if ".git" in (*folders, *names) and (shared := _shared_ledger(Path(parent))):
            yield from _in_file(shared)
        folders[:] = sorted(set(folders) - {".git"})
        for file in (Path(parent, name) for name in sorted(names)):
            if not file.is_symlink() and _may_hold_a_ledger(file):
                yield from _in_file(file)
    yield from (LedgerSource(str(error.filename), partial(_refuse, error)) for error in unreadable)


def _shared_ledger(root: Path) -> Path | None:
    """Return a clone's ledger file, even if its folder is unreadable, so that the error can name it."""
    file = shared_folder_of(root / ".git") / LEDGER_FILE
    is_unreadable = os.path.isdir(file.parent) and not os.access(file.parent, os.X_OK)
    return file if os.path.isfile(file) or is_unreadable else None


def _may_hold_a_ledger(file: Path) -> bool:
    try:
        return file.name == LEDGER_FILE or file.suffix.lower() == ".zip" or file_starts_with(file, SQLITE_MAGIC)
    except OSError:
        return True  # So that the error is reported with the file's name.


def _in_file(file: Path) -> Iterator[LedgerSource]:
    try:
        if not file.is_file():
            raise InvalidSource("is not a file or a folder" if file.exists() else "does not exist", "check the path")
        if file.stat().st_size > MAX_BYTES:
            raise external.too_large()
        if file_starts_with(file, SQLITE_MAGIC):
            yield LedgerSource(str(file), partial(_from_disk, file.resolve()))
        elif file.name == LEDGER_FILE:
            raise InvalidSource("is damaged: it is not a SQLite file")
        elif file_starts_with(file, _ZIP_MAGIC) or file.suffix.lower() == ".zip":
            yield from _in_zip(file)
        else:
            yield LedgerSource(str(file), partial(_from_export, file))
    except (InvalidSource, OSError) as error:
        yield LedgerSource(str(file), partial(_refuse, error))


def _refuse(error: Exception) -> AbstractContextManager[Ledger]:
    raise error


def _from_disk(file: Path) -> AbstractContextManager[Ledger]:
    parts = {suffix: Path(f"{file}{suffix}") for suffix in _SUFFIXES}
    parts = {suffix: part for suffix, part in parts.items() if part.is_file() and not part.is_symlink()}
    if sum(part.stat().st_size for part in parts.values()) > MAX_BYTES:
        raise external.too_large()
    return _from_copy({suffix: partial(FileIO, part) for suffix, part in parts.items()})


def _in_zip(file: Path) -> Iterator[LedgerSource]:
    with _reporting_zip_errors(), ZipFile(file) as archive:
        members = {member.filename: member for member in archive.infolist()}
        size = sum(member.file_size for member in members.values())  # ZipFile never reads past a declared size.
        if size > min(MAX_BYTES, max(_SMALL_BYTES, _MAX_ZIP_RATIO * file.stat().st_size)) or len(members) > _MAX_FILES:
            raise InvalidSource(f"would unpack to {size:,} bytes in {len(members):,} files", _UNZIP_FIX)
        # ZipFile decompresses the other methods with no size limit.
        if any(x.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or x.flag_bits & 1 for x in members.values()):
            raise InvalidSource("is encrypted, or packed by an unusual method", _UNZIP_FIX)
        for name in sorted(name for name, member in members.items() if _is_database(archive, member)):
            parts = {x: partial(archive.open, members[name + x]) for x in _SUFFIXES if name + x in members}
            yield LedgerSource(f"{file}:{name}", partial(_from_copy, parts))


def _is_database(archive: ZipFile, member: ZipInfo) -> bool:
    with archive.open(member) as stream:
        return stream.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC or member.filename.rpartition("/")[2] == LEDGER_FILE


@contextmanager
def _reporting_zip_errors() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise InvalidSource(f"is a damaged zip: {str(error)[:200] or 'it ends early'}", "download it again") from None


@contextmanager
def _from_copy(parts: Mapping[str, Callable[[], IO[bytes]]]) -> Iterator[Ledger]:
    with TemporaryDirectory(prefix="review-loop-") as folder:
        for suffix, opener in parts.items():
            with _reporting_zip_errors(), opener() as stream, Path(folder, LEDGER_FILE + suffix).open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        with external.staged_file(Path(folder, LEDGER_FILE).absolute()) as staged:
            yield staged


def _from_export(file: Path) -> AbstractContextManager[Ledger]:
    data = file.read_bytes()
    if b"{" not in data[:100]:
        raise external.NotALedger
    document = read_json(data, "it", _EXPORT_FIX)
    if isinstance(document, dict) and "sessions" in document:
        raise InvalidSource("is a junior's progress", "import it with `review-loop apprentice import`")
    if not isinstance(document, dict) or "runs" not in document:
        raise external.NotALedger
    return staged_export(document, _EXPORT_FIX)
