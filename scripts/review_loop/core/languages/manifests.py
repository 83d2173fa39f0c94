"""What each kind of package manifest asks to have installed."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Dependency(NamedTuple):
    name: str  # Empty for an index, or for an address with no name.
    source: str = ""  # A git address or a URL, if it does not come from the usual registry.
    indirect: bool = False


class Manifest(NamedTuple):
    requirements: list[Dependency]
    install_scripts: dict[str, str]


Reader = Callable[[str], Iterator[Dependency]]

_INSTALL_SCRIPTS = frozenset({"preinstall", "install", "postinstall"})


def is_manifest(path: str) -> bool:
    return _reader(path) is not None


def read_manifest(path: str, text: str) -> Manifest | None:
    """None if it is malformed."""
    reader = _reader(path)
    if reader is None or not text.strip():
        return Manifest([], {})
    try:
        scripts = _table(json.loads(text), "scripts") if reader is _package_json else {}
        run_at_install = {name: str(command) for name, command in scripts.items() if name in _INSTALL_SCRIPTS}
        return Manifest(list(reader(text)), run_at_install)
    except (ValueError, RecursionError):
        return None


def _reader(path: str) -> Reader | None:
    name = path.rpartition("/")[2]
    if (
        name.endswith((".txt", ".in"))
        and "requirements" in path
        and re.search(r"requirements[^/]*+(?:/[^/]++)?$", path)
    ):
        return _requirements
    return _READERS.get(name)


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _toml(text: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(text)


def _python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _specifiers(lines: Any) -> Iterator[Dependency]:
    for line in lines if isinstance(lines, list) else ():
        line = line.strip()[:1000] if isinstance(line, str) else ""
        url = re.search(r"(?:\b[a-z+]{3,12}://|\bgit@)[^\s#;]++", line)
        name = re.match(r"([A-Za-z0-9][\w.-]*+)\s*+(?:[\[<>=!~;@(\\]|$)", line)
        if url and not url[0].startswith("file:"):
            source = re.sub(r"@[^/@:]++$", "", url[0])
            egg = re.search(r"#egg=([\w.-]+)", line) or (None if line.startswith("git@") else name)
            yield Dependency(_python_name(egg[1]) if egg else "", source)
        elif name:
            yield Dependency(_python_name(name[1]))


def _requirements(text: str) -> Iterator[Dependency]:
    lines = [line.partition(" #")[0] for line in text.split("\n") if not line.lstrip().startswith("#")]
    is_compiled = "# via" in text  # The file that it is compiled from says what people chose.
    return (found._replace(indirect=is_compiled and not found.source) for found in _specifiers(lines))


def _named(table: dict[str, Any], spell: Callable[[str], str] = str) -> Iterator[Dependency]:
    """Requirements as Cargo, Poetry and Pipenv write them."""
    for name, details in table.items():
        details = _table(details)
        if name != "python" and not (details.get("path") or details.get("workspace")):
            source = details.get("git") or details.get("url") or details.get("file") or ""
            yield Dependency(spell(str(details.get("package", name))), str(source))


def _pyproject(text: str) -> Iterator[Dependency]:
    document = _toml(text)
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    lists = [
        project.get("dependencies"),
        _table(document, "build-system").get("requires"),
        _table(document, "tool", "uv").get("dev-dependencies"),
        *_table(project, "optional-dependencies").values(),
        *_table(document, "dependency-groups").values(),
        *_table(document, "tool", "pdm", "dev-dependencies").values(),
    ]
    own = _python_name(str(project.get("name")))
    yield from (found for listed in lists for found in _specifiers(listed) if found.name != own)
    for table in (poetry, *_table(poetry, "group").values()):
        yield from _named(_table(table, "dependencies") | _table(table, "dev-dependencies"), _python_name)
    yield from (found for found in _named(_table(document, "tool", "uv", "sources"), _python_name) if found.source)


def _pipfile(text: str) -> Iterator[Dependency]:
    document = _toml(text)
    return _named(_table(document, "packages") | _table(document, "dev-packages"), _python_name)


def _setup_py(text: str) -> Iterator[Dependency]:
    depth, wanted = 0, False
    quoted = r""""[^"\n]*+"|'[^'\n]*+'"""
    pieces = rf"#[^\n]*+|(?P<key>{quoted})\s*+:|(?P<text>{quoted})|\b(?P<name>\w++)\s*+=|[][(){{}}]"
    for piece in re.finditer(pieces, text):
        if not depth and (name := piece["name"] or piece["key"]):
            wanted = bool(re.search(r"(?i)(?<!python_)require|^deps$|dependencies", name))
        elif wanted and piece[0] in ("[", "(", "{", "]", ")", "}"):
            depth += 1 if piece[0] in "[({" else -1
            wanted, depth = depth > 0, max(depth, 0)
        elif depth and piece["text"] and not piece["text"][1:-1].endswith((".txt", ".in")):
            yield from _specifiers([piece["text"][1:-1]])


def _setup_cfg(text: str) -> Iterator[Dependency]:
    section, wanted = "", False
    for line in text.split("\n"):
        if line.startswith("["):
            section, wanted = line.strip(), False
        elif line[:1].isalnum():
            key, _, line = line.partition("=")
            listed = key.strip() in ("install_requires", "setup_requires", "tests_require")
            wanted = listed or section == "[options.extras_require]"
        if wanted and not line.lstrip().startswith("#"):
            yield from _specifiers([line.partition(" #")[0]])


def _package_json(text: str) -> Iterator[Dependency]:
    document = json.loads(text)
    for section in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
        for name, version in _table(document, section).items():
            version = str(version)[:1000]
            if alias := re.match(r"npm:(@?[^@]+)", version):
                yield Dependency(alias[1])
            elif not version.startswith(("workspace:", "file:", "link:", ".")):
                yield Dependency(name, version.partition("#")[0] if "/" in version else "")


def _go_mod(text: str) -> Iterator[Dependency]:
    block = ""
    for line in text.split("\n"):
        words = line.partition("//")[0].split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
            continue
        directive, *rest = [block, *words] if block else words or [""]
        if directive == "require" and rest:
            yield Dependency(re.sub(r"[/.]v\d+$", "", rest[0]), indirect="// indirect" in line)
        elif directive == "replace" and "=>" in rest[:-1]:
            target = rest[rest.index("=>") + 1]
            if target != rest[0] and not target.startswith("."):
                yield Dependency(rest[0], target)


def _cargo(text: str) -> Iterator[Dependency]:
    document = _toml(text)
    for table in (document, _table(document, "workspace"), *_table(document, "target").values()):
        for section in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from _named(_table(table, section))
    for patches in _table(document, "patch").values():
        yield from _named(_table(patches))


def _pom(text: str) -> Iterator[Dependency]:
    open_tags: list[str] = []
    for tag in re.finditer(r"(?s)<!--.*?(?:-->|\Z)|<(/?)([\w.-]++)[^<>]*+>([^<]*+)", text):
        if tag[1]:
            del open_tags[-1:]
        elif tag[2] and not tag[0].partition(">")[0].endswith("/"):
            if tag[2] == "artifactId" and open_tags[-1:] in (["dependency"], ["plugin"]):
                yield Dependency(tag[3].strip())
            elif tag[2] == "url" and open_tags[-1:] in (["repository"], ["pluginRepository"]):
                yield Dependency("", tag[3].strip())
            open_tags.append(tag[2])


def _gradle(text: str) -> Iterator[Dependency]:
    for line in text.split("\n"):
        if re.match(r"\s*+(?:\w*?(?:[iI]mplementation|[aA]pi|Only|[pP]rocessor|[cC]ompile)|classpath|kapt|id)\b", line):
            named = re.search(r"""["'][\w.-]++:([\w.-]++)|name ?[:=] ?["']([\w.-]++)|\bid[ (]++["']([\w.-]++)""", line)
            if found := named or re.search(r"\b(libs\.[\w.]++)", line):
                yield Dependency(found[found.lastindex or 0])


def _gemfile(text: str) -> Iterator[Dependency]:
    for name, options in re.findall(r"""(?m)^[ \t]*+gem[ (]++["']([\w.-]++)(.*)""", text):
        source = re.search(r"""\bgit(?:hub)?: *+["']([^"']++)""", options)
        yield Dependency(name, source[1] if source else "")


_READERS: dict[str, Reader] = {
    "pyproject.toml": _pyproject,
    "Pipfile": _pipfile,
    "setup.py": _setup_py,
    "setup.cfg": _setup_cfg,
    "package.json": _package_json,
    "go.mod": _go_mod,
    "Cargo.toml": _cargo,
    "Gemfile": _gemfile,
    "pom.xml": _pom,
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
}
