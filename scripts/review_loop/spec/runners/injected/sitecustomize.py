"""As each Python process of the tests exits, this notes any watched module that it loaded from outside the copy."""

import atexit
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec

_HERE = os.path.dirname(os.path.abspath(__file__))
_EXTRAS = os.path.dirname(_HERE)


def _note_outside_loads() -> None:
    import json

    with open(os.path.join(_EXTRAS, "watched.json"), encoding="utf-8") as file:
        watched = json.load(file)
    origins = {name: origin for name, module in sys.modules.copy().items() if (origin := _origin(module))}
    by_name = [(path, origins[name]) for path, names in watched["modules"].items() for name in names if name in origins]
    file_names = set(map(os.path.basename, watched["outside"]))
    namesakes = (origin for origin in origins.values() if os.path.basename(origin) in file_names)
    by_path = [(watched["outside"].get(os.path.realpath(origin)), origin) for origin in namesakes]
    for path, origin in (*by_name, *by_path):
        if path and not os.path.realpath(origin).startswith(watched["writable"]):
            with open(os.path.join(_EXTRAS, "outside-loads"), "a", encoding="utf-8") as file:
                file.write(json.dumps([path, origin]) + "\n")


def _origin(module: object) -> str:
    try:
        origin = object.__getattribute__(module, "__file__")  # Plain getattr would make a lazy module load.
    except (AttributeError, TypeError):
        return ""
    return origin if isinstance(origin, str) else ""


def _reuse_bytecode(prefix: str) -> None:
    """Fall back to existing `__pycache__` files. With a pycache prefix, Python would recompile every library."""
    read = SourceFileLoader.get_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        if str(path).startswith(prefix) and not os.path.exists(path):
            folder, name = os.path.split(str(path)[len(prefix) :])
            path = os.path.join(folder, "__pycache__", name)
        return read(self, path)

    SourceFileLoader.get_data = get_data  # type: ignore[method-assign, assignment]


def _run_shadowed_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if os.path.abspath(entry) != _HERE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if sys.pycache_prefix:
    _reuse_bytecode(sys.pycache_prefix)
atexit.register(_note_outside_loads)
_run_shadowed_sitecustomize()
