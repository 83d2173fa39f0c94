"""The hooks' folders in the user's cache."""

import os
import time
from contextlib import suppress


def prepare_cache_folder(folder: str, seconds_kept: int) -> None:
    """Create the folder, and delete its expired files."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for file in os.scandir(folder):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > seconds_kept:
                os.unlink(file)
