"""One version of a source file: its functions, what each name means at each place, and what guards each place."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from review_loop.core.languages.base import Language
from review_loop.core.languages.code_text import code_text
from review_loop.core.languages.structure.from_lines import parts_from_lines
from review_loop.core.languages.structure.from_tree import parts_from_tree
from review_loop.core.languages.structure.names import is_named_as_a_constructor, names_read
from review_loop.core.languages.structure.records import (
    Bound,
    Decoration,
    Exit,
    GuardedCode,
    Name,
    NameBinding,
    Parts,
    Scope,
)
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.lines import LineRange
from review_loop.core.regexes import lazy_regex

OWN_OBJECT = ("self", "this", "cls", "Self", "static", "$this")
_SYMBOL = lazy_regex(r"(?<=:)|\w+: ")  # `:total`, or the keyword of an argument.
_MAX_PARSED_CHARACTERS = 1_000_000


class _WithoutGrammar(Language):
    members_need_no_receiver = True


class Declared(NamedTuple):
    """A binding, placed in its file."""

    name: Name  # A member's starts with the names of its types.
    binding: NameBinding
    function: Scope | None  # The innermost one that it is in.
    local_to: Scope | None


class Structure:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.source = path, code_text(path, text)
        self.language: Language = parsed_language_of(path) or _WithoutGrammar()

    # --- Places

    def span(self, start: int, end: int) -> range:
        """The offsets of the code on these lines."""
        offsets = self._line_offsets
        begin, stop = (offsets[min(line, len(offsets) - 1)] for line in (start - 1, end))
        code = self.source.code[begin:stop]
        return range(begin + len(code) - len(code.lstrip()), begin + len(code.rstrip())) or range(begin, begin + 1)

    def lines(self, begin: int, stop: int) -> LineRange:
        return LineRange(
            bisect_right(self._line_offsets, begin), bisect_right(self._line_offsets, max(begin, stop - 1))
        )

    def code(self, span: range) -> str:
        return self.source.code[span.start : span.stop].strip()

    def scopes_at(self, at: int) -> list[Scope]:
        """The functions and types around an offset, outermost first."""
        scopes, found = self._parts.scopes, []
        index = bisect_right(scopes, at, key=lambda scope: scope.begin) - 1
        while index >= 0:
            if at < scopes[index].stop:
                found.append(scopes[index])
            index = self._parent_indexes[index]
        return found[::-1]

    def function_at(self, at: int) -> Scope | None:
        return next((scope for scope in reversed(self.scopes_at(at)) if scope.is_function), None)

    def scopes_in(self, span: range) -> list[Scope]:
        """The functions and types that overlap these offsets, outermost first."""
        return [scope for scope in self._parts.scopes if scope.begin < span.stop and span.start < scope.stop]

    def decorations_of(self, begin: int) -> list[Decoration]:
        """Those of the function or type that begins at this offset."""
        return [each for scope in self.scopes_at(begin) if scope.begin == begin for each in scope.decorations]

    def is_in_inline_test(self, at: int) -> bool:
        decorations = (each for scope in self.scopes_at(at) for each in scope.decorations)
        codes = (self.code(range(each.begin, each.stop)) for each in decorations)
        return self.language.has_inline_tests and any(re.search(r"(?<!not\()\b(?:rs)?test\b", code) for code in codes)

    def guards_at(self, at: int) -> list[GuardedCode]:
        """The guards around an offset, outermost first."""
        return [guard for guard in self._parts.guards if guard.begin <= at < guard.stop]

    @property
    def exits(self) -> list[Exit]:
        return self._parts.exits

    # --- Names

    def reads(self, span: range) -> Iterator[tuple[Name, int]]:
        """Each use of a name at these offsets, with its own offset."""
        ignored = (*self._parts.inert, *self._parts.listings)
        within = [each for each in ignored if each.start < span.stop and span.start < each.stop]
        for name, at in names_read(self.source, span.start, span.stop):
            is_symbol = not self.language.is_parsed and _SYMBOL.match(self.source.bare, at)
            if not is_symbol and not any(at in each for each in within):
                yield name, at

    def is_import_or_export(self, at: int) -> bool:
        return any(at in span for span in self._parts.listings)

    @cached_property
    def declared(self) -> list[Declared]:
        """Every binding, in reading order."""
        found: dict[NameBinding, Declared] = {}
        known: set[tuple[Scope | Name, str]] = set()  # The names that each function and each type declares.
        for binding in sorted(self._parts.bindings, key=lambda binding: not binding.declares):
            found[binding] = each = self._place(binding, known)
            if each.local_to and len(each.name) == 1:
                known.add((each.local_to, each.name[0]))
            elif each.function is None and binding.bound is not Bound.FUNCTION:
                known.add((each.name[:-1], each.name[-1]))
        return sorted(found.values(), key=lambda each: each.binding.begin)

    def named(self, head: str) -> list[Declared]:
        """The bindings whose name starts with this part."""
        return self._by_head.get(head, [])

    def declares(self, name: Name) -> bool:
        return any(each.name == name for each in self.named(name[0]))

    def locals_reaching(self, name: Name, at: int) -> list[Declared]:
        """The local bindings whose value a use of this name may get. Empty if the name is not local there."""
        for function in reversed(self.scopes_at(at)) if name[0] not in OWN_OBJECT else ():
            own = [each for each in self.named(name[0]) if each.local_to == function and starts_with(name, each.name)]
            earlier = [each for each in own if each.binding.stop <= at or each.binding.bound is Bound.PARAMETER]
            if function != self.function_at(at):  # An inner function may run after all of the outer one.
                earlier = earlier or [each for each in own if not each.binding.begin <= at < each.binding.stop]
            if reaching := list(self._reaching(earlier, at)):
                return reaching[::-1]
        return []

    def meanings(self, name: Name, at: int) -> list[Name]:
        """The full names that a name which is not local may stand for here, in the order that they are tried."""
        scopes = self.scopes_at(at)
        owner = _owner(scopes)
        if name[0] in OWN_OBJECT or any(scope.receiver == name[0] for scope in scopes):
            return [(*owner, *name[1:])] if name[1:] else []
        sees_members = self.language.members_need_no_receiver or (scopes and not scopes[-1].is_function)
        return [(*owner[:length], *name) for length in range(len(owner) if sees_members else 0, -1, -1)]

    def inherited_meanings(self, name: Name, at: int) -> Iterator[tuple[Name, int]]:
        """The name as a member of each type that the one around it may extend, with an offset outside that one."""
        types = [scope for scope in self.scopes_at(at) if not scope.is_function]
        is_own = name[0] in OWN_OBJECT
        if types and (is_own or self.language.members_need_no_receiver) and (member := name[is_own:]):
            header = re.split(r"\{|:?\n", self.source.bare[types[-1].begin : types[-1].stop], maxsplit=1)[0]
            for base in re.findall(r"(?:\w+\.)*\b[A-Z]\w*", header.partition(types[-1].name)[2]):
                yield (*base.split("."), *member), types[-1].begin - 1

    def is_constructor(self, function: Scope) -> bool:
        return (
            is_named_as_a_constructor(function.name) or (function.name,) == _owner(self.scopes_at(function.begin))[-1:]
        )

    def is_a_function(self, declared: Declared) -> bool:
        """Whether a name is bound to a function itself, and not to the result of a call that is passed one."""
        scopes = self.scopes_in(range(declared.binding.begin, declared.binding.stop))
        names = (each.name for each in scopes if each.is_function and each.begin >= declared.binding.begin)
        return (
            any(name.rpartition(".")[2] == declared.name[-1] for name in names)
            and declared.binding.bound is Bound.FUNCTION
        )

    def _reaching(self, earlier: list[Declared], at: int) -> Iterator[Declared]:
        """From the last binding back to the first that is sure to run."""
        for each in reversed(earlier):
            binding = each.binding
            apart = [guard for guard in self.guards_at(binding.begin) if not guard.begin <= at < guard.stop]
            is_out_of_scope = apart and binding.declares and not self.language.assigning_declares
            if not is_out_of_scope and not (apart and self.are_alternatives(binding.begin, at)):
                yield each
                if not apart and binding.bound is not Bound.UPDATE and len(each.name) == 1:
                    return

    def are_alternatives(self, first: int, second: int) -> bool:
        """Whether two places are in different arms of one choice."""
        ours, theirs = set(self.guards_at(first)), set(self.guards_at(second))
        return not {guard.choice for guard in ours - theirs}.isdisjoint(guard.choice for guard in theirs - ours)

    def _place(self, binding: NameBinding, known: set[tuple[Scope | Name, str]]) -> Declared:
        name, scopes = binding.name, self.scopes_at(binding.begin)
        if binding.bound in (Bound.FUNCTION, Bound.TYPE):
            scopes = [scope for scope in scopes if scope.begin != binding.begin]
        functions = [scope for scope in reversed(scopes) if scope.is_function]
        function = functions[0] if functions else None
        is_own = len(name) > 1 and (name[0] in OWN_OBJECT or any(scope.receiver == name[0] for scope in scopes))
        if is_own or not (scopes and scopes[-1].is_function):
            member = name[1:] if is_own else (name[0].removeprefix("$") if scopes else name[0], *name[1:])
            return Declared((*_owner(scopes), *member), binding, function, None)
        if binding.declares or (len(name) == 1 and self._is_declared_by_assigning(name[0], functions[0])):
            return Declared(name, binding, function, function)
        if holder := next((scope for scope in functions if (scope, name[0]) in known), None):
            return Declared(name, binding, function, holder)
        meanings = self.meanings(name[:1], binding.begin)
        if full := next((full for full in meanings if (full[:-1], full[-1]) in known), None):
            return Declared((*full, *name[1:]), binding, function, None)
        if not self.language.is_parsed and not name[0][:1].isupper():
            return Declared(name, binding, function, function)
        is_inherited = len(name) == 1 and self.language.members_need_no_receiver
        return Declared((*_owner(scopes), *name) if is_inherited else name, binding, function, None)

    def _is_declared_by_assigning(self, name: str, function: Scope) -> bool:
        if not self.language.assigning_declares:
            return False
        body = self.source.bare[function.begin : function.stop]
        is_outer = ("global " in body or "nonlocal " in body) and re.search(
            rf"\b(?:global|nonlocal) .*\b{name}\b", body
        )
        return not is_outer

    @cached_property
    def _by_head(self) -> dict[str, list[Declared]]:
        groups = defaultdict(list)
        for each in self.declared:
            groups[each.name[0]].append(each)
        return groups

    @cached_property
    def _parts(self) -> Parts:
        parts = None
        if self.language.is_parsed and len(self.source.text) <= _MAX_PARSED_CHARACTERS:
            with suppress(TooComplex):
                tree = Tree(self.source.code, self.language)
                # What looked like a comment may have been the text of markup.
                parts = parts_from_tree(Tree(self.source.text, self.language) if tree.find(["ERROR"]) else tree)
        parts = parts or parts_from_lines(self.source)
        for each in (parts.scopes, parts.guards, parts.exits, parts.bindings):
            each.sort(key=lambda part: (part.begin, -part.stop))
        return parts

    @cached_property
    def _parent_indexes(self) -> list[int]:
        scopes, parents = self._parts.scopes, list[int]()
        for index, scope in enumerate(scopes):
            parent = index - 1
            while parent >= 0 and scopes[parent].stop <= scope.begin:
                parent = parents[parent]
            parents.append(parent)
        return parents

    @cached_property
    def _line_offsets(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.source.lines), initial=0))


def starts_with(name: Name, start: Name) -> bool:
    return name[: len(start)] == start


def _owner(scopes: list[Scope]) -> Name:
    """The names of the types around a place."""
    parts = (scope.name.split(".")[:-1] if scope.is_function else [scope.name] for scope in scopes)
    return tuple(part for each in parts for part in each)
