"""Records for a package manifest's entries, and helpers for each language's manifest readers."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Dependency(NamedTuple):
    name: str  # Empty for an index, or for an address with no name.
    source: str = ""  # A git address or a URL, if it does not come from the usual registry.
    indirect: bool = False


class InstallScript(NamedTuple):
    name: str
    command: str


ManifestReader = Callable[[str], Iterator[Dependency | InstallScript]]  # It raises ValueError on malformed text.


def table_at(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def read_toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def dependencies_in(table: dict[str, Any], normalise: Callable[[str], str] = str) -> Iterator[Dependency]:
    """Read a table of dependencies by name, as Cargo, Poetry and Pipenv write it."""
    for name, value in table.items():
        details = table_at(value)
        if name != "python" and not (details.get("path") or details.get("workspace")):
            source = details.get("git") or details.get("url") or details.get("file") or ""
            yield Dependency(normalise(str(details.get("package", name))), str(source))
