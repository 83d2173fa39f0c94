"""The names through which a change can reach evidence in other files, and a quick search for that evidence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from review_loop.core.change.change import FileChange
from review_loop.core.languages.code_text import code_text
from review_loop.core.languages.functions import declared_function, declared_type
from review_loop.core.languages.structure.names import ANY_KEY, words_in
from review_loop.core.languages.structure.records import Bound, Name
from review_loop.core.languages.structure.structure import Structure
from review_loop.core.lessons.evidence.homes import is_in_production
from review_loop.core.regexes import lazy_regex
from review_loop.router.evidence_edits.program import Program

# A call, a member, a name of several words, or a value. Other words are nearly all keywords and local variables.
_MAY_NAME_A_DEFINITION = lazy_regex(r"(?m)\b(?:\w++\(|(?<=[.:>(])\w+|[a-z0-9]*+[A-Z_]\w*|(?<=[,=] )\w+|\w+$)")
_MAX_ONE_LINE_FUNCTION = 300  # Characters.
_MAX_ROUNDS = 3


def redefined_names(file: FileChange, old: Program, new: Program) -> set[str]:
    """The last parts of the names that this file binds anew, where other files can see it."""
    before = old.file(file.base_path) if file.base_path else None
    after = new.file(file.path) if file.path in new.changed else None
    old_values, new_values = (_visible_values(side) if side else {} for side in (before, after))
    differing = [name for name in old_values.keys() | new_values.keys() if old_values.get(name) != new_values.get(name)]
    # A new name is of interest only if it may be a patch, or the second of its kind where files share their names.
    is_new_of_interest = bool(after and (after.language.folder_is_package or not after.language.is_parsed))
    names = {_key_word(name) for name in differing if name in old_values or len(name) > 1 or is_new_of_interest}
    for _ in range(_MAX_ROUNDS if names else 0):  # Constants that are made of those.
        names |= {
            _key_word(name) for name, values in new_values.items() if any(names & words_in(each) for each in values)
        }
    return names - {"*", "default"}


def _visible_values(file: Structure) -> dict[Name, list[str]]:
    values: dict[Name, list[str]] = {}
    for each in file.declared:
        binding = each.binding
        is_patch = not binding.declares and any(found.binding.source for found in file.named(binding.name[0]))
        if each.local_to is None or is_patch:
            is_long = binding.bound is Bound.FUNCTION and len(binding.value) > _MAX_ONE_LINE_FUNCTION
            conditions = (
                [guard.condition for guard in file.guards_at(binding.begin)] if binding.bound is Bound.VALUE else []
            )
            code = " ".join([*conditions, *binding.source, "" if is_long else file.code(binding.value)])
            name = each.name[:-1] if binding.bound is Bound.ITEM else each.name
            values.setdefault(name, []).append(code)
    return values


def _key_word(name: Name) -> str:
    return next(part for part in reversed(("", *name)) if part != ANY_KEY)


def dropped_words(files: list[FileChange]) -> set[str]:
    """The names that these files call, or mention, less often than they did."""
    counts = Counter[str]()
    for file in files:
        old = code_text(file.base_path or file.path, file.old_text).bare_lines
        if not is_in_production(file.path):
            counts.update(_mentions(old))
            continue
        new = code_text(file.path, file.new_text).bare_lines
        counts.update(_mentions(old[line - 1] for line, _ in (*file.removed(), *file.toggled_lines)))
        counts.subtract(_mentions(new[line - 1] for line, _ in file.added()))
    return {mention.removesuffix("(") for mention, count in counts.items() if count > 0}


def _mentions(lines: Iterable[str]) -> list[str]:
    return _MAY_NAME_A_DEFINITION.findall("\n".join(lines))


class Mentions(NamedTuple):
    """How one file mentions the names."""

    defines_one: bool
    spellings: frozenset[bytes]  # Those of them that it may read, and its own names for those.


def find_mentions(data: bytes, redefined: frozenset[str], dropped: frozenset[str]) -> Mentions:
    defines_one, spellings = False, set[str]()
    for word in redefined | dropped:
        for line in _lines_with(word, data):
            code = line.lstrip()
            assigned = re.match(r"(?:[\w<>\[\]]+ )*?(?:self\.|this\.|@)?(\w+)(?:: [^=]+)? *:?= ", code)
            is_constant = assigned and assigned[1] == word and (code == line or not word.islower())
            if is_constant or word in (declared_type(code), declared_function(code).rpartition(".")[2]):
                defines_one = True
            if word in redefined:
                spellings.update([word, *re.findall(rf"{re.escape(word)}(?: as|:) (\w+)", code)])
                spellings.update([assigned[1]] if assigned else [])
    return Mentions(defines_one, frozenset(word.encode() for word in spellings))


def _lines_with(word: str, data: bytes) -> Iterator[str]:
    wanted = word.encode()
    at = data.find(wanted)
    while at >= 0:
        stop = at + len(wanted)
        if not (data[at - 1 : at].isalnum() or data[stop : stop + 1].isalnum()):
            end = data.find(b"\n", at) % (len(data) + 1)
            yield data[data.rfind(b"\n", 0, at) + 1 : end][:300].decode(errors="replace")
            stop = end
        at = data.find(wanted, stop)
