"""The walk-around that passes another setting to the evidence's function, wherever it is called."""

import re
from collections.abc import Container, Iterator
from functools import cached_property

from review_loop.core.languages.structure.names import is_spread, items_from, keyed
from review_loop.core.languages.structure.records import Bound
from review_loop.core.languages.structure.structure import OWN_OBJECT, Declared, Structure
from review_loop.core.regexes import lazy_regex
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.uses import Use, UseSearch

# A literal or a constant. Any other argument is data, which callers change all the time.
_SETTING = lazy_regex(r"""-?\d[\w.]*|"[^"{]*"|:\w+|true|false|nil|null|(?:\w+(?:\.|::))*[A-Z]\w*""")


def changed_arguments(site: EvidenceSite, rerouted: Container[str]) -> Iterator[EvidenceEdit]:
    """`rerouted` holds every function of which the change may have edited a call."""
    read = {name[0] for name, _ in site.new.file.reads(site.new.span)}
    for old, new in (pair for pair in site.definitions if pair[1].name[-1] in rerouted):
        before, after = _Calls(site.old, old), _Calls(site.new, new)
        for name in (name for name in before.defaults if name in read and name in after.defaults):
            if (setting := before.setting_of(name)) is None or {None, setting} & after.values_of(name):
                continue
            places = (site.new.program.edited_place(use.file, use.at, _end_of(use)) for use in after.uses)
            if (place := next(filter(None, places), None)) and not any(UseSearch(site.new, new).in_other_files()):
                yield EvidenceEdit(place, f"passes {new.name[-1]} another {name}, which its lines read")


class _Calls:
    """The uses of a function in its own file and the changed ones."""

    def __init__(self, side: EvidenceSide, function: Declared) -> None:
        self._search = UseSearch(side, function)
        self.defaults = _defaults(side, function)

    @cached_property
    def uses(self) -> list[Use]:
        return list(self._search.in_its_own_file_and_changed_ones())

    def values_of(self, parameter: str) -> set[str | None]:
        """None stands for a value that cannot be told."""
        position = list(self.defaults).index(parameter)
        return {_argument(use, parameter, position, self.defaults[parameter]) for use in self.uses}

    def setting_of(self, parameter: str) -> str | None:
        """The default, literal or constant that every call gives it, if there is one."""
        values = self.values_of(parameter)
        value = values.pop() if len(values) == 1 else None
        return value if value and (value == self.defaults[parameter] or _SETTING.fullmatch(value)) else None


def _defaults(side: EvidenceSide, function: Declared) -> dict[str, str]:
    """The parameters of a function in order, each with its default. Empty if one of them is a pattern."""
    file = side.file
    scope = file.function_at(function.binding.value.start) if file.is_a_function(function) else None
    found = [each for each in file.declared if each.binding.bound is Bound.PARAMETER and each.local_to == scope]
    if any(file.source.bare[each.binding.begin] in "{[(" for each in found):
        return {}
    return {each.name[0]: _value(file, each.binding.value) for each in found if each.name[0] not in OWN_OBJECT}


def _argument(use: Use, parameter: str, position: int, default: str) -> str | None:
    source, items = use.file.source, _items(use)
    if not items or any(is_spread(source, item) for item in items):
        return None
    arguments = [keyed(source, item) for item in items]
    positional = [value for keyword, value in arguments if not keyword]
    given = [value for keyword, value in arguments if keyword == parameter] or positional[position : position + 1]
    return (_value(use.file, given[0]) if given else "") or default or None


def _value(file: Structure, span: range) -> str:
    return file.code(span).replace("'", '"')


def _end_of(use: Use) -> int:
    return max((item.stop for item in _items(use)), default=use.at) + 1


def _items(use: Use) -> list[range]:
    bare = use.file.source.bare
    opening = re.compile(r"[\w$]+\(").match(bare, use.at)
    return items_from(use.file.source, opening.end(), len(bare)) if opening else []
