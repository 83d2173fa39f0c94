"""Finding the folders that ship beside the code: agents, skills, schemas and test repos."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def pack_folder(name: str) -> Path:
    # A wheel carries them inside the package. A checkout or an installed plugin has them at its top.
    bundled = _PACKAGE / "_pack"
    return (bundled if bundled.is_dir() else _PACKAGE.parent.parent) / name
