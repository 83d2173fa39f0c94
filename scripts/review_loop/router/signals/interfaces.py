"""Detect removed public names and incompatible signatures, and count the files that use them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import dirname
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.languages.base import DISTINCTIVE_NAME_LENGTH, Language
from review_loop.core.languages.roles import Role, module_name, role_of_path
from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.languages.syntax.signatures import Parameter, PassedBy, Signature, public_definitions
from review_loop.core.languages.table import language_of, suffixes_of
from review_loop.core.levels import Level
from review_loop.core.text import count
from review_loop.router.signals.edits import FileEdit
from review_loop.router.signals.pairing import CodeUnit, Pairing
from review_loop.router.signals.signal import Place, Signal, quote_code

WIDE_REACH = 10  # The number of unchanged production files that use the name.
_POSITIONAL = (PassedBy.POSITION, PassedBy.EITHER)
_VARIANT_DECORATORS = ("overload", "setter", "override")  # Another definition holds the public signature.
_MAX_NAMES = 50
_MAX_SEARCHED_FILES = 500
_MAX_FILE_BYTES = 2_000_000


class _BreakingChange(NamedTuple):
    old: CodeUnit
    place: Place
    how: str  # Completes "the signature ...". Empty if the name was removed.


class _NameUsage:
    def __init__(self) -> None:
        self.users: list[str] = []
        self.is_defined_elsewhere = False  # Another file has a method of this name, which the class may inherit.


def interface_signals(change: Change, edits: Sequence[FileEdit], pairing: Pairing) -> Iterator[Signal]:
    breaks = list(_breaking_changes([edit for edit in edits if edit.role is Role.CODE and not edit.unparsed], pairing))
    counted, changed = breaks[:_MAX_NAMES], set(change.all_names)
    for broken, usage in zip(counted, _estimate_usages([broken.old for broken in counted], change.head), strict=True):
        yield _signal(broken, usage, changed)
    if len(breaks) > _MAX_NAMES:
        text = f"Changes or removes {len(breaks):,} public names; the users of {_MAX_NAMES} were counted."
        yield Signal("changed-signature", Level.MEDIUM, text, breaks[_MAX_NAMES].place)


def _signal(broken: _BreakingChange, usage: _NameUsage, changed: set[str]) -> Signal:
    users = usage.users
    unedited = [path for path in users if path not in changed and role_of_path(path) is Role.CODE]
    # Renames and type changes are never high: few callers name a parameter, and a compiler catches type errors.
    is_wide = len(unedited) >= WIDE_REACH and not broken.how.startswith(("renames", "changes the type", "returns"))
    level = Level.HIGH if is_wide else Level.MEDIUM if users else Level.LOW
    verb = "uses" if len(users) == 1 else "use"
    reach = f"{count(len(users), 'other file')} {verb} it" if users else "no other file uses it"
    name = quote_code(".".join(_written_name(broken.old)), 48)
    if broken.how:
        return Signal("changed-signature", level, f"The signature of {name} {broken.how}; {reach}.", broken.place)
    if usage.is_defined_elsewhere and _may_inherit(broken.old.definition):
        return Signal("removed-public-name", Level.LOW, f"Removes {name}, which may now be inherited.", broken.place)
    return Signal("removed-public-name", level, f"Removes the public {name}; {reach}.", broken.place)


def _may_inherit(definition: Definition | None) -> bool:
    return bool(definition and definition.parent and definition.parent.node.field("superclasses"))


def _breaking_changes(edits: list[FileEdit], pairing: Pairing) -> Iterator[_BreakingChange]:
    successors = {pair.old.definition.node: pair.new for pair in pairing.edited if pair.old.definition}
    gone = {unit.definition.node for unit in pairing.gone if unit.definition}
    for edit in edits:
        old = edit.old
        suspects = [found for found in old.definitions if found.node in gone or found.node in successors]
        if not (suspects and old.tree):
            continue
        public = {found.node for found in public_definitions(old.definitions, old.tree)}
        public_names = _NewPublicNames(edit)
        lost = set()
        for definition in suspects:
            is_variant = any(decorator.last_name.lower() in _VARIANT_DECORATORS for decorator in definition.decorators)
            if definition.node not in public or not old.is_production_at(definition.line) or is_variant:
                continue
            unit, successor = CodeUnit(old, definition), successors.get(definition.node)
            if definition.parent and definition.parent.node in lost:
                lost.add(definition.node)
            elif successor and successor.name == definition.name:
                if broken := _signature_change(unit, successor, public_names):
                    yield broken
            elif not public_names.still_provides(definition):
                lost.add(definition.node)
                yield _BreakingChange(unit, unit.place, "")


class _NewPublicNames:
    def __init__(self, edit: FileEdit) -> None:
        self._new = edit.new
        public = public_definitions(edit.new.definitions, edit.new.tree) if edit.new.tree else []
        self.nodes = {definition.node for definition in public}
        self.by_name: dict[str, list[Definition]] = defaultdict(list)
        for definition in public:
            self.by_name[definition.qualified].append(definition)

    def still_provides(self, old: Definition) -> bool:
        name, language = old.name.rpartition(".")[2], old.node.language
        is_override = old.is_function and any(f"{word}.{name}(" in old.node.text for word in ("super()", "super"))
        if name in language.constructors or is_override or (_may_inherit(old) and name in self._function_names):
            return True
        is_overloaded = language.has_overloads and old.is_function
        return (old.qualified in self.by_name and not is_overloaded) or name in self._newly_bound_names

    @cached_property
    def _function_names(self) -> set[str]:
        return set(re.findall(r"\bdef (\w++)", self._new.text))

    @cached_property
    def _newly_bound_names(self) -> set[str]:
        tree = self._new.tree
        imports = tree.find(tree.grammar.imports) if tree else []
        statements = [node.text for node in imports if self._new.touches(node.start, node.end)]
        added = (self._new.lines[number - 1] for number in self._new.changed)
        statements += [line for line in added if line.startswith(("export {", "export type {"))]
        assigned = (
            binding.name.rpartition(".")[2]
            for binding in self._new.bindings
            if self._new.touches(binding.node.start, binding.node.start)
            and not ((owner := self._new.definition_around(binding.node)) and owner.is_function)
            and binding.node.kind != "keyword_argument"
        )
        return {*re.findall(r"\w++", " ".join(statements)), *assigned}


def _signature_change(old: CodeUnit, new: CodeUnit, public_names: _NewPublicNames) -> _BreakingChange | None:
    if not (old.definition and new.definition):
        return None
    if new.side.file is old.side.file and new.definition.node not in public_names.nodes:
        return None if public_names.still_provides(old.definition) else _BreakingChange(old, new.place, "")
    before, after = _signature(old.definition), _signature(new.definition)
    if not (before and after) or before == after:
        return None
    overloads = (_signature(other) for other in public_names.by_name.get(old.qualified, [])[:20])
    language = old.definition.node.language
    if any(other and not _incompatibility(before, other, language) for other in (after, *overloads)):
        return None
    header = new.definition.node.field("parameters") or new.definition.node
    place = new.side.place(new.line, min(header.end, new.line + 15))
    return _BreakingChange(old, place, _incompatibility(before, after, language))


def _signature(definition: Definition) -> Signature | None:
    return Signature.of(definition.node) if definition.is_function else None


def _incompatibility(old: Signature, new: Signature, language: Language) -> str:
    """Why calls written for the old signature would fail, completing "the signature ...". Empty if they would not."""
    if reason := _parameters_incompatibility(old.parameters, new.parameters):
        return reason
    keeps_type = old.returns and old.returns == new.returns and not language.async_changes_return_type
    if old.is_async != new.is_async and not keeps_type:
        return "becomes async" if new.is_async else "is no longer async"
    is_inferred = language.infers_return_types and not (old.returns and new.returns)
    return "" if is_inferred or _accepts(old.returns, new.returns) else "returns another type"


def _parameters_incompatibility(old: tuple[Parameter, ...], new: tuple[Parameter, ...]) -> str:
    by_name = {parameter.name: parameter for parameter in new}
    old_names = {parameter.name for parameter in old}
    ways_passed = {parameter.passed_by for parameter in new}
    positional = [parameter for parameter in new if parameter.passed_by in _POSITIONAL]
    matched = set()
    for index, parameter in enumerate(old):
        name = quote_code(parameter.name, 20)
        if parameter.passed_by in _POSITIONAL:
            successor = positional[index] if index < len(positional) else None
            if successor is None and PassedBy.REST in ways_passed:
                continue
            if successor is None:
                return f"takes {name} only by keyword" if parameter.name in by_name else f"loses {name}"
            is_renamed = successor.name != parameter.name
            if is_renamed and parameter.name in by_name:
                return f"moves {name}" if successor.name in old_names else f"gains {quote_code(successor.name, 20)}"
            if is_renamed and successor.name in old_names:
                return f"loses {name}"
            if is_renamed and parameter.passed_by is PassedBy.EITHER and not parameter.name.startswith("_"):
                return f"renames {name}"
        elif parameter.passed_by is PassedBy.KEYWORD:
            successor = by_name.get(parameter.name)
            if successor is None and PassedBy.REST_KEYWORDS in ways_passed:
                continue
        else:
            successor = next((other for other in new if other.passed_by is parameter.passed_by), None)
        if successor is None:
            return f"loses {name}"
        matched.add(successor.name)
        if parameter.optional and not successor.optional:
            return f"now requires {name}"
        if parameter.type and successor.type and not _accepts(successor.type, parameter.type):
            return f"changes the type of {name}"
        if parameter.default != successor.default and _is_literal(parameter.default) and _is_literal(successor.default):
            return f"changes the default of {name}"
    needed = [parameter for parameter in new if not parameter.optional and parameter.name not in matched]
    return f"gains {quote_code(needed[0].name, 20)}" if needed else ""


def _accepts(wide: str, narrow: str) -> bool:
    return wide in ("any", "unknown") or set(narrow.split("|")) <= set(wide.split("|"))


def _is_literal(default: str) -> bool:
    return default.lower() in ("true", "false") or default.startswith(tuple('"0123456789-'))


def _written_name(unit: CodeUnit) -> list[str]:
    """The name as callers write it: `["Cart", "total"]` for a method, `["total"]` for a function."""
    unwritten = ("module", "exports", *(unit.side.language.constructors if unit.side.language else ()))
    parts = [part for part in unit.qualified.split(".") if part not in unwritten]
    return list(dict.fromkeys(parts[-2:])) or [_module(unit)]


def _estimate_usages(units: Sequence[CodeUnit], head: Snapshot) -> list[_NameUsage]:
    names = {_written_name(unit)[-1] for unit in units} - {""}
    families = [unit.side.language.family if unit.side.language else "" for unit in units]
    suffixes = {suffix for family in families for suffix in suffixes_of(family)}
    usages = [_NameUsage() for _ in units]
    for path in head.files_mentioning(sorted(names), sorted(suffixes))[:_MAX_SEARCHED_FILES] if names else ():
        try:
            text = (head.read(path, _MAX_FILE_BYTES) or b"").decode(errors="replace")
        except Unreadable:
            continue
        language = language_of(path)
        for unit, family, usage in zip(units, families, usages, strict=True):
            if language and language.family == family and path != unit.side.file.path:
                usage.is_defined_elsewhere |= f" def {unit.name}(" in text and role_of_path(path) is Role.CODE
                if _uses(unit, path, text, language):
                    usage.users.append(path)
    return usages


def _uses(unit: CodeUnit, path: str, text: str, language: Language) -> bool:
    *owner, name = _written_name(unit)
    if not name or name not in text:
        return False
    file = unit.side.file
    folder, is_distinctive = dirname(file.path), len(name) >= DISTINCTIVE_NAME_LENGTH
    if owner:
        is_related = is_distinctive or (language.folder_is_package and dirname(path) == folder) or owner[0] in text
        return is_related and _is_in_code(text, name, r"(?:\.|::)")
    # If the file was renamed, its users may import it by either name.
    patterns = [language.use_pattern(name, home, path, text) for home in {file.path, file.base_path or file.path}]
    if None not in patterns:
        return any(_is_in_code(text, name, before) for before in filter(None, patterns))
    if re.search(rf"(?m)^(?:def|class|function|fn) {re.escape(name)}\b", text):  # The file defines the name itself.
        return False
    # `json.loads` is not our `loads`, but `our_module.loads` is.
    ours = "|".join(map(re.escape, {_module(unit), *folder.split("/")} - {""}))
    qualifier = rf"(?:{ours})\." if folder and not is_distinctive else r"\."
    return _is_in_code(text, name, rf"(?:(?<![\w.])|{qualifier})")


def _is_in_code(text: str, name: str, before: str) -> bool:
    """Whether the name follows the pattern `before`, outside comments and strings."""
    pattern = re.compile(rf"{before}{re.escape(name)}(?!\w)")
    lines = (line for line in text.split("\n") if name in line and not line.lstrip().startswith(("#", "//", "*", "/*")))
    return any(pattern.search(re.sub(r"""["'][^"'/{]*+["']""", "", line[:2000])) for line in lines)


def _module(unit: CodeUnit) -> str:
    return module_name(unit.side.file.base_path or unit.side.file.path)
