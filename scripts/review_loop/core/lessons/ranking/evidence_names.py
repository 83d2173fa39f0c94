"""The constants, functions and types that a lesson's evidence rests on, and where a change starts to use one."""

import re
from collections.abc import Iterator
from functools import lru_cache

from review_loop.core.languages.code_text import CodeText
from review_loop.core.lessons.ranking.passages import ChangePassage, PassageLine
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.rarity import FileSample
from review_loop.core.lessons.ranking.terms import has_word, is_name, terms_of
from review_loop.core.lessons.ranking.vocabulary import DEFINING_WORDS, STANDARD_NAMES
from review_loop.core.regexes import lazy_regex

_DEFINED = lazy_regex(rf"(?m)\b(?:{DEFINING_WORDS}) (\w+)|^(?:const|var) (\w+)|\b([A-Z][A-Z\d_]+) ?=[^=]")
_CONSTANT_TYPE_OR_CALL = lazy_regex(r"\b[A-Z]\w++|\b[a-z_]\w++(?=[!?]?\()")
_RAISES = lazy_regex(r"\b(?:throw|raise) .*")  # What an error is made of is not what the evidence is about.
_SHORTEST_NAME = 3


def defined_names(code: str) -> list[str]:
    return ["".join(found) for found in _DEFINED.findall(code)]


def first_uses(profile: LessonProfile, passage: ChangePassage, sample: FileSample) -> Iterator[tuple[str, PassageLine]]:
    """Each name of the evidence that the passage brings into its file, with its line. The most telling is first."""
    names = _names_in(profile.code, profile.paths[0]) if profile.code else []
    for name in sorted(names, key=lambda name: (profile.title_terms.isdisjoint(terms_of(name)), not name.isupper())):
        if terms_of(name)[-1] in passage.counts and not has_word(passage.file.old_text, name):
            line = next((line for line in passage.lines if name in line.text and _uses(passage, line, name)), None)
            if line and _is_the_teams_own(name, profile, sample):
                yield name, line


@lru_cache(maxsize=1000)
def _names_in(evidence: str, path: str) -> list[str]:
    code = _RAISES.sub("", CodeText(path, evidence).bare)
    return [
        name
        for name in dict.fromkeys([*defined_names(code), *_CONSTANT_TYPE_OR_CALL.findall(code)])
        if len(name) >= _SHORTEST_NAME and terms_of(name)
        if name not in STANDARD_NAMES and not name.endswith(("Error", "Exception"))
    ]


def _uses(passage: ChangePassage, line: PassageLine, name: str) -> bool:
    """A name of one word may be anything: a word in a string, a variable, a method, or the file's own."""
    code = passage.code_of(line)
    if is_name(terms_of(name)[-1]):
        return has_word(code, name)
    code = CodeText(passage.path, code).bare
    if name[0].islower() and (f".{name}" in code or f"{name}(" not in code):
        return False
    return has_word(code, name) and name not in defined_names(passage.file.new_text)


def _is_the_teams_own(name: str, profile: LessonProfile, sample: FileSample) -> bool:
    """A method or a single word is often a library's, so it must be seen to be defined, or queried as a model is."""
    is_method = name[0].islower() and f".{name}" in profile.code
    if name.isupper() or name in defined_names(profile.code) or (is_name(terms_of(name)[-1]) and not is_method):
        return True
    is_model = name[0].isupper() and re.search(rf"\b{name}(?:\.|::)(?:objects|query|where|find|create)", profile.code)
    return bool(is_model) or sample.defines(name, profile.paths[0])
