"""The walk-around that passes another setting to the evidence's function, wherever it is called."""

import re
from collections.abc import Iterator

from review_loop.core.languages.structure.names import is_spread, items_from, keyed
from review_loop.core.languages.structure.records import Bound
from review_loop.core.languages.structure.structure import OWN_OBJECT, Declared
from review_loop.core.regexes import lazy_regex
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.uses import Use, UseSearch

# A literal or a constant. Any other argument is data, which callers change all the time.
_SETTING = lazy_regex(r"""-?\d[\w.]*|"[^"{]*"|'[^'{]*'|:\w+|true|false|nil|null|(?:\w+(?:\.|::))*[A-Z]\w*""")


def changed_arguments(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    read = {name[0] for name, _ in site.new.file.reads(site.new.span)}
    for old, new in site.definitions:
        for name in (name for name in _defaults(site.old, old) if name in read and name in _defaults(site.new, new)):
            before, after = _arguments(site.old, old, name), _arguments(site.new, new, name)
            values = set(before.values())
            if len(values) != 1 or None in values or not after or None in after.values() or values & {*after.values()}:
                continue
            call, (value,) = next(iter(after)), values
            is_setting = value == _defaults(site.old, old)[name].replace("'", '"') or _SETTING.fullmatch(value or "")
            place = site.new.program.edited_place(call.file, call.at, _items(call)[-1].stop + 1)
            if is_setting and place and not any(UseSearch(site.new, new).in_other_files()):
                yield EvidenceEdit(place, f"passes {new.name[-1]} another {name}, which its lines read")


def _defaults(side: EvidenceSide, function: Declared) -> dict[str, str]:
    """The parameters of a function in order, each with its default. Empty if one of them is a pattern."""
    file = side.file
    scope = file.function_at(function.binding.value.start) if file.is_a_function(function) else None
    found = [each for each in file.declared if each.binding.bound is Bound.PARAMETER and each.local_to == scope]
    if any(file.source.bare[each.binding.begin] in "{[(" for each in found):
        return {}
    return {each.name[0]: file.code(each.binding.value) for each in found if each.name[0] not in OWN_OBJECT}


def _arguments(side: EvidenceSide, function: Declared, parameter: str) -> dict[Use, str | None]:
    """What each use in its own file and the changed ones passes for this parameter. None if that cannot be told."""
    defaults = _defaults(side, function)
    uses = UseSearch(side, function).in_its_own_file_and_changed_ones()
    return {use: _argument(use, parameter, list(defaults).index(parameter), defaults[parameter]) for use in uses}


def _argument(use: Use, parameter: str, position: int, default: str) -> str | None:
    source, items = use.file.source, _items(use)
    if not items or any(is_spread(source, item) for item in items):
        return None
    arguments = [keyed(source, item) for item in items]
    positional = [value for keyword, value in arguments if not keyword]
    given = [value for keyword, value in arguments if keyword == parameter] or positional[position : position + 1]
    return next(filter(None, map(use.file.code, given)), default).replace("'", '"') or None


def _items(use: Use) -> list[range]:
    bare = use.file.source.bare
    opening = re.compile(r"[\w$]+\(").match(bare, use.at)
    return items_from(use.file.source, opening.end(), len(bare)) if opening else []
