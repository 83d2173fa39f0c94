"""Where production code uses a definition. In doubt, a mention of its name counts as a use."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.functions import declared_function
from review_loop.core.languages.roles import module_name
from review_loop.core.languages.structure.names import is_set_or_key, name_ending_at
from review_loop.core.languages.structure.records import Bound, Name
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.core.lessons.evidence.homes import is_in_production
from review_loop.router.evidence_edits.site import EvidenceSide
from review_loop.router.evidence_edits.values import Step, ValueTracer

_TEMPLATE_SUFFIXES = (
    ".html", ".jinja", ".j2", ".erb", ".haml", ".slim", ".jbuilder", ".rake", ".vue", ".svelte", ".astro", ".hbs",
    ".twig", ".cshtml", ".razor", ".jsp", ".tmpl",
)  # fmt: skip


class Use(NamedTuple):
    file: Structure
    at: int


class UseSearch:
    def __init__(self, side: EvidenceSide, definition: Declared) -> None:
        self._program, self._home, self._definition = side.program, side.file, definition
        self._word = definition.name[-1]

    def in_its_own_file_and_changed_ones(self) -> Iterator[Use]:
        changed = (path for path in self._program.changed if self._word in self._program.text_of(path))
        return self._in(dict.fromkeys([self._home.path, *([] if self._definition.local_to else changed)]))

    def in_other_files(self) -> Iterator[Use]:
        return self._in(self._other_paths)

    def has_a_namesake(self) -> bool:
        """Whether an unchanged file defines something else of this name."""
        files = filter(None, map(self._program.file, filter(is_in_production, self._other_paths)))
        return any(each.name[-1] == self._word and not each.local_to for file in files for each in file.declared)

    @cached_property
    def _other_paths(self) -> list[str]:
        suffixes = (*language_group(self._home.path).split(), *_TEMPLATE_SUFFIXES)
        found = [] if self._definition.local_to else self._program.base.files_mentioning([self._word], suffixes)
        return [path for path in found if self._program.is_unchanged(path) and path != self._home.path]

    def _in(self, paths: Iterable[str]) -> Iterator[Use]:
        for path in filter(is_in_production, paths):
            is_akin = language_group(path) == language_group(self._home.path)
            if (is_akin or splitext(path)[1] in _TEMPLATE_SUFFIXES) and (file := self._program.file(path)):
                yield from (Use(file, at) for at in (self._in_code(file) if is_akin else self._in_template(file)))

    def _in_template(self, file: Structure) -> Iterator[int]:
        not_in_a_path = rf"(?<![\w/-]){re.escape(self._word)}(?![\w/-]|\.(?:js|css|html)\b)"
        return (found.start() for found in re.finditer(not_in_a_path, file.source.text))

    def _in_code(self, file: Structure) -> Iterator[int]:
        aliases = [each.name[0] for each in file.declared if each.binding.source[-1:] == (self._word,)]
        for word in dict.fromkeys([self._word, *aliases]):
            for found in re.finditer(rf"{re.escape(word)}(?![\w$])(?<![\w$].{{{len(word)}}})", file.source.bare):
                if _is_a_use(file, word, found.start()) and self._may_be_ours(file, *found.span()):
                    yield found.start()
        # A framework may be given the whole path in a string, as in "shop.tasks.send".
        path = rf"""{re.escape(module_name(self._home.path))}[.:]{re.escape(self._word)}["']"""
        yield from (found.start() for found in re.finditer(path, file.source.code))

    def _may_be_ours(self, file: Structure, at: int, stop: int) -> bool:
        ours = self._definition
        if file is self._home and ours.binding.begin <= at < ours.binding.stop:  # It only calls itself.
            return False
        name, begin = name_ending_at(file.source, stop)
        if len(ours.name) > 1 or (len(name) != 1 and not file.language.is_parsed):
            # The type of an object is not known, so any member of this name may be ours.
            return not (len(name) == 1 and file.locals_reaching(name, begin)) and not self._is_their_own(
                file, name, begin
            )
        steps = ValueTracer(self._program, is_thorough=True).steps(file, name, begin) if name else []
        if not steps:
            return bool(name) and name in file.meanings(name, begin)  # Unless it is a member of `self`.
        last = [step for step in steps if step.file is file][-1:]
        if last and last[0].binding.bound is Bound.FUNCTION and not file.guards_at(last[0].binding.begin):
            steps = last  # The file's own function hides what it imported.
        return any(step.file is self._home and step.declared == ours for step in steps) or all(
            map(self._is_lost, steps)
        )

    def _is_their_own(self, file: Structure, name: Name, at: int) -> bool:
        """Whether a type calls its own method of this name, and is neither a base nor a subclass of ours."""
        if file is self._home or not name or self.names_its_type(file):
            return False
        owners = [full[-2] for full in file.meanings(name, at) if len(full) > 1 and file.declares(full)]
        return bool(owners) and owners[0] not in self._home.source.code

    def names_its_type(self, file: Structure) -> bool:
        """True also for a definition that is in no type."""
        return all(owner in file.source.code for owner in self._definition.name[-2:-1])

    def _is_lost(self, step: Step) -> bool:
        """An import that cannot be followed may lead to ours, unless the change has just pointed it somewhere."""
        if step.binding.bound is not Bound.IMPORT:
            return False
        edit = self._program.changed.get(step.file.path) if self._program.is_new else None
        return edit is None or all(part in edit.old_text for part in step.binding.source[-2:-1])


def _is_a_use(file: Structure, word: str, at: int) -> bool:
    """False for the name in a definition, an assignment, a key, an import, an export and an inline test."""
    if is_set_or_key(file.source, at, at + len(word)) or file.is_import_or_export(at) or file.is_in_inline_test(at):
        return False
    around = [each for each in file.declared if each.binding.begin <= at < each.binding.stop]
    for each in around:
        is_export = each.name in (("default",), (word,)) and each.function is None and each.binding.bound is Bound.VALUE
        if is_export and "(" not in file.code(each.binding.value):
            return False
    namesakes = [each.binding.begin for each in around if each.name[-1] == word]
    namesakes += [scope.begin for scope in file.scopes_at(at) if scope.name == word]
    for begin in namesakes:
        header = max([begin, *(decoration.stop for decoration in file.decorations_of(begin))])
        if at == file.source.bare.find(word, header):
            return False
    line = file.source.bare_lines[file.lines(at, at).start - 1]  # A signature with no body, as in an interface.
    return file.language.is_parsed or file.function_at(at) is not None or declared_function(line.lstrip()) != word
