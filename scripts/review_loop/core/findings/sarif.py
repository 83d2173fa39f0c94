"""Reading SARIF 2.1.0, ours or another tool's, into findings in the shape that `findings submit` takes."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Severity, plain_keyword
from review_loop.core.masking import mask_lines
from review_loop.core.text import list_first, shorten

_OUR_NAME = "review-loop"
_MAX_QUOTED_CHARS = 4_000
_MAX_LISTED = 20
_SEVERITY_OF_LEVEL = {"error": Severity.BUG, "note": Severity.NITPICK, "none": Severity.NITPICK}
_CONFIDENCE_OF_PRECISION = {"veryhigh": 0.9, "high": 0.8, "medium": 0.6, "low": 0.4}
_NOT_A_PROBLEM = {"pass": "it passed", "notapplicable": "it does not apply", "informational": "it is only information"}
_HIGH_SECURITY_SEVERITY = r"(?:[7-9]|10)(?:\.\d+)?"  # GitHub's scale, on which 7 is high.
_STYLE = re.compile(r"(?i)styl(?:e|istic)\b|\b(?:formatting|isort|naming|readability|conventions?)\b")
_FAULT = re.compile(r"(?i)security|correctness|reliability|cwe")
_INSTALLED = re.compile(r"/(?:node_modules|site-packages|dist-packages)/")


class _Object(Struct, rename="camel"):
    """Only the keys that are read are declared. SARIF gives -1 for a missing index."""


class _Message(_Object):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: list[str] = []


class _ArtifactLocation(_Object):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Artifact(_Object):
    location: _ArtifactLocation = msgspec.field(default_factory=_ArtifactLocation)


class _Region(_Object):
    start_line: int = 0
    end_line: int = 0
    end_column: int = 0
    char_offset: int = -1
    snippet: _Message = msgspec.field(default_factory=_Message)


class _PhysicalLocation(_Object):
    artifact_location: _ArtifactLocation = msgspec.field(default_factory=_ArtifactLocation)
    region: _Region = msgspec.field(default_factory=_Region)


class _Location(_Object):
    physical_location: _PhysicalLocation = msgspec.field(default_factory=_PhysicalLocation)


class _Rule(_Object):
    id: str = ""
    help_uri: str = ""
    short_description: _Message = msgspec.field(default_factory=_Message)
    message_strings: dict[str, _Message] = {}
    default_configuration: dict[str, Any] = {}
    properties: dict[str, Any] = {}


class _Component(_Object):
    name: str = "the tool"
    rules: list[_Rule] = []
    global_message_strings: dict[str, _Message] = {}


class _Tool(_Object):
    driver: _Component = msgspec.field(default_factory=_Component)
    extensions: list[_Component] = []


class _Reference(_Object):
    id: str = ""
    index: int = -1
    tool_component: "_Reference | None" = None


class _Result(_Object):
    message: _Message = msgspec.field(default_factory=_Message)
    rule_id: str = ""
    rule_index: int = -1
    rule: _Reference = msgspec.field(default_factory=_Reference)
    kind: str = ""
    level: str = ""
    baseline_state: str = ""
    locations: list[_Location] = []
    suppressions: list[dict[str, Any]] = []
    properties: dict[str, Any] = {}


class _Invocation(_Object):
    execution_successful: bool = True


class _Run(_Object):
    tool: _Tool = msgspec.field(default_factory=_Tool)
    results: list[Any] | None = None  # Missing if the tool failed. Each is converted alone, so one cannot spoil all.
    artifacts: list[_Artifact] = []
    original_uri_base_ids: dict[str, _ArtifactLocation] = {}
    invocations: list[_Invocation] = []
    properties: dict[str, Any] = {}


class SarifResult(NamedTuple):
    label: str  # Its place in the file, its rule and its location, for a message.
    fields: dict[str, Any]  # `start` is 0, `offset` is -1 and `quote` is empty if the result does not give them.
    dismissal: str = ""  # Why the tool itself says that it is no problem.
    fault: str = ""  # Why it cannot be read.


class SarifLog(NamedTuple):
    results: list[SarifResult]
    unfinished: list[str]  # The tools that failed or stopped early.
    has_verdict: bool

    def dismissal_notes(self) -> list[str]:
        labels = defaultdict(list)
        for result in self.results:
            labels[result.dismissal].append(result.label)
        return [f"left out, since {why}: {list_first(each, _MAX_LISTED)}." for why, each in labels.items() if why]


def is_sarif(document: object) -> bool:
    return isinstance(document, dict) and "runs" in document and "findings" not in document


def read_sarif(document: Mapping[str, Any], name: str) -> SarifLog:
    fix = "give the tool's SARIF 2.1.0 output as it is"
    if not str(version := document.get("version", "2.1.0")).startswith("2.1"):
        raise Failure(f"{name} is SARIF {shorten(str(version), 20)}, and only 2.1.0 is read.", fix)
    try:
        runs = msgspec.convert(_without_nulls(document["runs"]), list[_Run], strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise Failure(f"{name} is not SARIF: in `runs`, {shorten(str(error), 200)}.", fix) from None
    results = [
        _read_result(run, given, f"runs[{number}].results[{index}]" if runs[1:] else f"results[{index}]")
        for number, run in enumerate(runs)
        for index, given in enumerate(run.results or ())
    ]
    failed = (run for run in runs if run.results is None or not all(x.execution_successful for x in run.invocations))
    unfinished = [shorten(run.tool.driver.name, 60) for run in failed]
    return SarifLog(results, unfinished, any("verdict" in run.properties for run in runs))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _read_result(run: _Run, given: object, label: str) -> SarifResult:
    try:
        result = msgspec.convert(given, _Result, strict=False)
    except msgspec.ValidationError as error:
        return SarifResult(label, {}, fault=f"it is not a SARIF result: {shorten(str(error), 100)}")
    component, rule = _rule_of(run.tool, result)
    places = (each.physical_location for each in result.locations)
    place = next((each for each in places if _path_of(run, each.artifact_location)), _PhysicalLocation())
    path, region = _path_of(run, place.artifact_location), place.region
    start, end = max(0, region.start_line), region.end_line
    fields: dict[str, Any] = {
        "path": path,
        "start": start,
        "end": max(start, end - 1 if region.end_column == 1 else end),  # The end column is not part of the region.
        "offset": region.char_offset,
        "quote": region.snippet.text,
    }
    where = f"{shorten(path, 200)}:{start}" if start else shorten(path, 200)
    label += f" ({about})" if (about := " at ".join(filter(None, (shorten(rule.id, 80), where)))) else ""
    if run.tool.driver.name == _OUR_NAME:  # Its suppressions came from lessons, and the lessons are asked again.
        return SarifResult(label, fields | _our_fields(result))
    text = _message_text(result.message, rule, component) or rule.short_description.text or rule.id
    lines = "\n".join(dict.fromkeys(text[:15_000].strip().splitlines()))  # CodeQL repeats a line for each trace.
    title = shorten(re.split(r"(?<=\w\w\.) (?=[A-Z])|\n", lines, maxsplit=1)[0], 250)
    origin = f"Reported by {run.tool.driver.name}{f' as {rule.id}' if rule.id else ''}. {rule.help_uri}"
    fields |= {
        "severity": _severity(result, rule),
        "confidence": _CONFIDENCE_OF_PRECISION.get(plain_keyword(rule.properties.get("precision")), 0.5),
        "title": title,
        "body": f"{lines.removeprefix(title)}\n\n{origin[:1000]}",
    }
    return SarifResult(label, fields, _dismissal(result), "" if path else "it names no file")


def _our_fields(result: _Result) -> dict[str, Any]:
    """Undo what panel/output/sarif.py does."""
    text = re.sub(r"\\([\\\[\]])|(\{)\{|(\})\}", lambda found: "".join(found.groups("")), result.message.text)
    title, _, body = re.sub(r"(?s)(.*)\n\nChecked, \w+: .*", r"\1", text).partition("\n\n")
    kept = {key: result.properties[key] for key in ("confidence", "lessons", "quote") if key in result.properties}
    return {"severity": result.rule_id, "confidence": 0.5, "title": title, "body": body} | kept


def _rule_of(tool: _Tool, result: _Result) -> tuple[_Component, _Rule]:
    extension = result.rule.tool_component.index if result.rule.tool_component else -1
    component = tool.extensions[extension] if 0 <= extension < len(tool.extensions) else tool.driver
    identifier, index = result.rule_id or result.rule.id, max(result.rule_index, result.rule.index)
    if 0 <= index < len(component.rules) and identifier.startswith(component.rules[index].id if identifier else ""):
        return component, component.rules[index]
    rules = ((each, rule) for each in (component, *tool.extensions) for rule in each.rules if rule.id == identifier)
    return next(rules, (component, _Rule(identifier)))


def _severity(result: _Result, rule: _Rule) -> Severity:
    if re.fullmatch(_HIGH_SECURITY_SEVERITY, str(rule.properties.get("security-severity"))):
        return Severity.BUG
    level = plain_keyword(result.level or rule.default_configuration.get("level"))
    if level == "error" and _is_about_style(rule):  # A linter calls whatever fails its run an error.
        return Severity.IMPROVEMENT
    return _SEVERITY_OF_LEVEL.get(level, Severity.IMPROVEMENT)


def _is_about_style(rule: _Rule) -> bool:
    labels = " ".join(str(rule.properties.get(key, "")) for key in ("tags", "kind", "category"))
    return bool(_STYLE.search(labels)) and not _FAULT.search(labels)


def _dismissal(result: _Result) -> str:
    statuses = {plain_keyword(each.get("status", "accepted")) for each in result.suppressions}
    if statuses == {"accepted"}:
        return "it is suppressed"
    if plain_keyword(result.baseline_state) == "absent":
        return "it is gone since the baseline"
    return _NOT_A_PROBLEM.get(plain_keyword(result.kind), "")


def _message_text(message: _Message, rule: _Rule, component: _Component) -> str:
    template = {**component.global_message_strings, **rule.message_strings}.get(message.id, message)
    text = message.text or template.text or message.markdown
    if message.arguments:  # Few tools double their braces, as they should, in a message with no arguments.
        values = {"{{": "{", "}}": "}"} | {f"{{{number}}}": each for number, each in enumerate(message.arguments)}
        text = re.sub(r"\{\{|\}\}|\{\d+\}", lambda found: values.get(found[0], found[0])[:1000], text[:15_000])
    return re.sub(r"(?<!\\)\[((?:[^\[\]\\]|\\.)*+)\]\(\d+\)", r"\1", text).replace("\\[", "[").replace("\\]", "]")


def _path_of(run: _Run, location: _ArtifactLocation) -> str:
    """The location as a path, absolute if it or its base is. It is empty if there is none."""
    if not location.uri and 0 <= location.index < len(run.artifacts):
        location = run.artifacts[location.index].location
    uri, bases = location.uri, dict(run.original_uri_base_ids)
    while uri and not re.match(r"/|\w+:", uri) and location.uri_base_id in bases:
        location = bases.pop(location.uri_base_id)
        uri = posixpath.join(location.uri, uri)
    path = re.sub(r"(?i)^file:(?://[^/]*(?=/))?", "", unquote(uri).replace("\\", "/"))
    path = f"/{path}" if re.match(r"[A-Za-z]:/", path) else path
    return posixpath.normpath(path) if path and "://" not in path else path


def paths_here(paths: Sequence[str], root: str, known: Collection[str]) -> dict[str, str]:
    """Map a tool's paths to git's. It may have run in a subfolder, or in a checkout elsewhere, as in CI."""
    root = f"/{root.strip('/')}/"
    foreign = {path for path in paths if path.startswith("/") and not path.startswith(root)}
    # The other checkout is the folder below which most of its paths are files here.
    tops = Counter(top for path in sorted(foreign) for top in _possible_tops(path, known))
    top = max(tops, key=tops.__getitem__, default=root)
    found = {path: path.removeprefix(top if path in foreign else root) for path in paths}
    for path in (path for path in found if not path.startswith("/") and path not in known):
        if len(below := [each for each in known if each.endswith(f"/{path}")]) == 1:
            found[path] = below[0]
    return found


def _possible_tops(path: str, known: Collection[str]) -> Iterator[str]:
    for slash in re.finditer("/", path[:4096]):
        if path[slash.end() :] in known and not _INSTALLED.search(path[: slash.end()]):
            yield path[: slash.end()]


def with_quote(fields: dict[str, Any], lines: Sequence[str]) -> dict[str, Any]:
    """Quote the file for a tool that quotes nothing. For a blank line or a whole file, take the nearest code."""
    start, end = fields["start"], fields["end"]
    if not start and fields["offset"] >= 0:
        start = end = "\n".join(lines).count("\n", 0, fields["offset"]) + 1
    code = [number for number, line in enumerate(lines, 1) if line.strip()]
    if not code or end > len(lines) + 1:  # The check of its location says what is wrong.
        return fields | {"start": start or 1, "end": end or 1, "quote": "?"}
    if start and str(fields["quote"]).strip():
        return fields | {"start": start, "end": min(end, len(lines)), "quote": str(fields["quote"])[:_MAX_QUOTED_CHARS]}
    near = min(code, key=lambda number: max(start - number, number - end, 0))
    first, last = min(start or near, near), max(min(end, len(lines)), near)
    quote = "\n".join(mask_lines(lines, fields["path"])[near - 1 : last])[:_MAX_QUOTED_CHARS]
    body = fields["body"] if start else f"{fields['body']}\n\nIt names no lines, so it is about the whole file."
    return fields | {"start": first, "end": last, "quote": quote, "body": body}
