"""A copy of the plugin that works by itself, and holds none of the scenarios' answers."""

import shutil
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder

_FOLDERS = (".claude-plugin", "agents", "hooks", "schemas", "scripts", "skills")
_TELLING = ("demo", "trials")  # The demo tells of a scenario, and the grader of what earns a yes.
_LEFT_OUT = """import click


@click.command(hidden=True)
def {name}() -> None:
    raise click.UsageError("this copy of review-loop has no such command.")
"""


def plugin_source() -> Path:
    source = pack_folder("")
    if not (source / "plugin.json").is_file():
        raise Failure(
            "a trial needs the whole plugin, and pip installs only the command.",
            "run scripts/review-loop from a checkout of review-loop",
        )
    return source


def copy_plugin(target: Path) -> Path:
    source = plugin_source()
    for name in _FOLDERS:
        shutil.copytree(source / name, target / name, ignore=shutil.ignore_patterns("__pycache__", *_TELLING))
    for file in [source / "plugin.json", *source.glob("requirements*.lock")]:
        shutil.copy(file, target)
    for name in _TELLING:
        (target / f"scripts/review_loop/cli/{name}.py").write_text(_LEFT_OUT.format(name=name), encoding="utf-8")
    return target
