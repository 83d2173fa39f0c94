"""Public names and signatures that stop working for their callers, and how many files that reaches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from review_loop.change.model import Change
from review_loop.levels import Level
from review_loop.routing.signals.compatibility import breakage
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Place, Signal
from review_loop.routing.signals.pairing import Pairing, Site
from review_loop.routing.signals.phrases import code
from review_loop.routing.signals.roles import Role, role_of_path
from review_loop.routing.signals.usages import CONSTRUCTORS, Usage, usages_of, written_name
from review_loop.syntax.languages import Language
from review_loop.syntax.outline import Definition
from review_loop.syntax.signatures import Signature, public_definitions, signature_of
from review_loop.text import count

WIDE_REACH = 10  # Files that use it, that are not tests, and that the change leaves alone.
_MOST_NAMES = 50


class _Break(NamedTuple):
    old: Site
    place: Place
    how: str  # Empty if the name is gone.


def interface_signals(change: Change, edits: Sequence[Edit], pairing: Pairing) -> Iterator[Signal]:
    breaks = list(_breaks([edit for edit in edits if edit.role is Role.CODE and not edit.unparsed], pairing))
    if not breaks:
        return
    counted = breaks[:_MOST_NAMES]
    changed = set(change.all_names)
    for broken, usage in zip(counted, usages_of([broken.old for broken in counted], change.head), strict=True):
        yield _signal(broken, usage, changed)
    if len(breaks) > _MOST_NAMES:
        text = f"Changes or removes {len(breaks):,} public names; the users of {_MOST_NAMES} were counted."
        yield Signal("changed-signature", Level.MEDIUM, text, breaks[_MOST_NAMES].place)


def _signal(broken: _Break, usage: Usage, changed: set[str]) -> Signal:
    users = usage.users
    left_behind = [path for path in users if path not in changed and role_of_path(path) is Role.CODE]
    # Few callers spell out a parameter's name, and a compiler finds those that a new type breaks.
    is_wide = len(left_behind) >= WIDE_REACH and not broken.how.startswith(("renames", "changes the type", "returns"))
    level = Level.HIGH if is_wide else Level.MEDIUM if users else Level.LOW
    verb = "uses" if len(users) == 1 else "use"
    reach = f"{count(len(users), 'other file')} {verb} it" if users else "no other file uses it"
    name = code(".".join(written_name(broken.old)), 48)
    if broken.how:
        return Signal("changed-signature", level, f"The signature of {name} {broken.how}; {reach}.", broken.place)
    if usage.is_defined_elsewhere and _may_inherit(broken.old.definition):
        return Signal("removed-public-name", Level.LOW, f"Removes {name}, which may now be inherited.", broken.place)
    return Signal("removed-public-name", level, f"Removes the public {name}; {reach}.", broken.place)


def _may_inherit(definition: Definition | None) -> bool:
    return bool(definition and definition.parent and definition.parent.node.field("superclasses"))


def _breaks(edits: list[Edit], pairing: Pairing) -> Iterator[_Break]:
    successors = {pair.old.definition.node: pair.new for pair in pairing.edited if pair.old.definition}
    gone = {site.definition.node for site in pairing.gone if site.definition}
    for edit in edits:
        old = edit.old
        suspects = [found for found in old.definitions if found.node in gone or found.node in successors]
        if not (suspects and old.tree):
            continue
        public = {found.node for found in public_definitions(old.definitions, old.tree)}
        offered = _Offered(edit)
        lost = set()
        for definition in suspects:
            if definition.node not in public or not old.ships_at(definition.line) or _is_variant(definition):
                continue
            site, successor = Site(old, definition), successors.get(definition.node)
            if definition.parent and definition.parent.node in lost:
                lost.add(definition.node)
            elif successor and successor.name == definition.name:
                if broken := _changed(site, successor, offered):
                    yield broken
            elif not offered.still_has(definition):
                lost.add(definition.node)
                yield _Break(site, site.place, "")


def _is_variant(definition: Definition) -> bool:
    """An overload, a setter or an override: the promise is made by some other definition."""
    return any(
        mark.name.rpartition(".")[2].lower() in ("overload", "setter", "override") for mark in definition.decorators
    )


class _Offered:
    """What the new version of a file offers to others."""

    def __init__(self, edit: Edit) -> None:
        self._new = edit.new
        public = public_definitions(edit.new.definitions, edit.new.tree) if edit.new.tree else []
        self.nodes = {definition.node for definition in public}
        self.by_name: dict[str, list[Definition]] = defaultdict(list)
        for definition in public:
            self.by_name[definition.qualified].append(definition)

    def still_has(self, old: Definition) -> bool:
        """Whether the name is still defined, imported or inherited."""
        name = old.name.rpartition(".")[2]
        is_override = old.is_function and any(f"{word}.{name}(" in old.node.text for word in ("super()", "super"))
        if name in CONSTRUCTORS or is_override or (_may_inherit(old) and name in self._defined):
            return True
        is_overloaded = self._new.language is Language.JAVA and old.is_function
        return (old.qualified in self.by_name and not is_overloaded) or name in self._bound

    @cached_property
    def _defined(self) -> set[str]:
        return set(re.findall(r"\bdef (\w++)", self._new.text))

    @cached_property
    def _bound(self) -> set[str]:
        """Names that added lines import, export or assign."""
        tree = self._new.tree
        imports = tree.find(tree.grammar.imports) if tree else []
        statements = [node.text for node in imports if self._new.touches(node.start, node.end)]
        added = (self._new.lines[number - 1] for number in self._new.changed)
        statements += [line for line in added if line.startswith(("export {", "export type {"))]
        assigned = (
            binding.name.rpartition(".")[2]
            for binding in self._new.bindings
            if self._new.touches(binding.node.start, binding.node.start)
            and not ((owner := self._new.around(binding.node)) and owner.is_function)
            and binding.node.kind != "keyword_argument"
        )
        return {*re.findall(r"\w++", " ".join(statements)), *assigned}


def _changed(old: Site, new: Site, offered: _Offered) -> _Break | None:
    if not (old.definition and new.definition and old.version.language):
        return None
    if new.version.file is old.version.file and new.definition.node not in offered.nodes:
        return None if offered.still_has(old.definition) else _Break(old, new.place, "")
    before, after = _signature(old.version, old.definition), _signature(new.version, new.definition)
    if not (before and after) or before == after:
        return None
    overloads = (_signature(new.version, other) for other in offered.by_name.get(old.qualified, [])[:20])
    language = old.version.language
    if any(other and not breakage(before, other, language) for other in (after, *overloads)):
        return None
    header = new.definition.node.field("parameters") or new.definition.node
    return _Break(old, new.version.place(new.line, min(header.end, new.line + 15)), breakage(before, after, language))


def _signature(version: Version, definition: Definition) -> Signature | None:
    return signature_of(definition, version.tree) if version.tree and definition.is_function else None
