"""Notes, as each Python among the tests exits, any watched module that it took from outside the copy."""

import atexit
import json
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_HERE = os.path.dirname(os.path.abspath(__file__))
_NOTES = os.path.dirname(_HERE)


def _note_outsiders() -> None:
    with open(os.path.join(_NOTES, "watched.json"), encoding="utf-8") as file:
        watched = json.load(file)
    for path, names in watched["modules"].items():
        for name in names:
            origin = getattr(sys.modules.get(name), "__file__", None)
            if origin and not os.path.realpath(origin).startswith(watched["area"]):
                with open(os.path.join(_NOTES, "outsiders"), "a", encoding="utf-8") as file:
                    file.write(json.dumps([path, origin]) + "\n")


def _run_the_one_that_this_hides() -> None:
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if os.path.abspath(entry) != _HERE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


atexit.register(_note_outsiders)
_run_the_one_that_this_hides()
