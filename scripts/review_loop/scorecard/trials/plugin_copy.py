"""A copy of the plugin that works by itself, and holds none of the scenarios' answers."""

import shutil
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder

_FOLDERS = (".claude-plugin", "agents", "hooks", "schemas", "scripts", "skills")
# The demo explains a scenario, and the grader says what earns a yes. Each is named after its command.
_REVEALING_PACKAGES = (Path("install/demo"), Path("scorecard/trials"))
_STUB_COMMAND = """import click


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
    ignore = shutil.ignore_patterns("__pycache__", *(package.name for package in _REVEALING_PACKAGES))
    for name in _FOLDERS:
        shutil.copytree(source / name, target / name, ignore=ignore)
    for file in [source / "plugin.json", *source.glob("requirements*.lock")]:
        shutil.copy(file, target)
    for package in _REVEALING_PACKAGES:
        stub = target / "scripts/review_loop" / package / "command.py"
        stub.parent.mkdir()
        stub.write_text(_STUB_COMMAND.format(name=package.name), encoding="utf-8")
    return target
