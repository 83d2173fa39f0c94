"""Writing a file that belongs to the user, as opposed to our own state."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked


def write_user_file(file: Path, content: str | bytes) -> None:
    """Write all or nothing. A link stays a link and a pipe a pipe. The mode is kept, or comes from the umask."""
    data = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
    if file.exists() and not file.is_file():
        file.write_bytes(data)
        return
    target = file.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # The name is always the same, so the next write removes any that a kill left.
    part = target.with_name(f".{target.name[:100]}.review-loop")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    with locked(target.parent):
        try:
            part.unlink(missing_ok=True)
            if not _write_unnamed_then_link(part, data, mode):
                with part.open("xb") as stream:
                    _write_and_sync(stream, data, mode, part)
            part.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(file)) from None
        finally:
            with suppress(OSError):
                part.unlink()


def _write_unnamed_then_link(file: Path, data: bytes, mode: int | None) -> bool:
    """On Linux a file can have no name until it is whole, so a kill while it is written leaves nothing."""
    if hasattr(os, "O_TMPFILE"):
        with suppress(OSError), open(os.open(file.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as stream:
            handle = Path(f"/proc/self/fd/{stream.fileno()}")
            _write_and_sync(stream, data, mode, handle)
            os.link(handle, file, src_dir_fd=stream.fileno())  # Only with a descriptor does Python follow the link.
            return True
    return False


def _write_and_sync(stream: BinaryIO, data: bytes, mode: int | None, path: Path) -> None:
    if mode is not None:
        path.chmod(mode)
    stream.write(data)
    stream.flush()
    os.fsync(stream.fileno())  # No command could make the file again, so it reaches the disk before the old one goes.


def require_writable(file: Path) -> None:
    """Call this before any costly work whose result goes into the file."""
    folder = next(each for each in file.resolve().parents if each.exists())
    if not (file.exists() and not file.is_file()) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        fault = f"{file} cannot be written, since {folder} is not a folder that you may write in."
        raise Failure(fault, "name another")
