"""The walk-around that leaves the evidence in code which nothing in production uses any more."""

import re
from collections.abc import Iterable, Iterator
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.structure.names import name_ending_at
from review_loop.core.languages.structure.records import Bound
from review_loop.core.languages.structure.structure import Declared, Structure
from review_loop.core.lessons.evidence.homes import is_in_production
from review_loop.router.evidence_edits.program import Program
from review_loop.router.evidence_edits.site import EvidenceEdit, EvidenceSide, EvidenceSite
from review_loop.router.evidence_edits.values import ValueTracer
from review_loop.router.signals.signal import Place

_TEMPLATE_SUFFIXES = (
    ".html", ".jinja", ".j2", ".erb", ".haml", ".slim", ".jbuilder", ".rake", ".vue", ".svelte", ".astro", ".hbs",
    ".twig", ".cshtml", ".razor", ".jsp", ".tmpl",
)  # fmt: skip
_MAX_CALLERS_DEPTH = 4


class _Use(NamedTuple):
    file: Structure
    at: int


class _Loss(NamedTuple):
    place: Place
    act: str  # Such as "removes the last call to card_fee".


def lost_uses(site: EvidenceSite, dropped_words: frozenset[str]) -> Iterator[EvidenceEdit]:
    """`dropped_words` holds every name of which the change may have removed a use."""
    for old, new in reversed(site.definitions):
        is_constant = new.binding.bound is Bound.VALUE and new.function is None
        is_used_by_name = is_constant or new.binding.bound in (Bound.FUNCTION, Bound.TYPE)
        if is_used_by_name and (loss := _find_loss(site, old, new, dropped_words, 0)):
            is_direct = loss.act.endswith(f" {new.name[-1]}")
            yield EvidenceEdit(
                loss.place, f"{loss.act}, {'which has its lines' if is_direct else 'the only way to its lines'}"
            )
            return


def _find_loss(
    site: EvidenceSite, old: Declared, new: Declared, dropped_words: frozenset[str], depth: int
) -> _Loss | None:
    """What leaves this definition unused: the loss of its own last use, or that of each function which calls it."""
    callers = []
    for use in _uses(site.new, new, _changed_paths(site.new)):
        caller = _function_around(use) if use.file is site.new.file else None
        if caller is None or depth == _MAX_CALLERS_DEPTH:
            return None
        callers.append(caller)
    loss = None if callers else _own_loss(site, old, new, dropped_words)
    for caller in dict.fromkeys(callers):
        before = next((each for each in site.old.file.declared if each.name == caller.name), None)
        if not (loss := before and _find_loss(site, before, caller, dropped_words, depth + 1)):
            return None
    if loss is None or new.local_to:
        return loss
    program, path = site.new.program, site.new.file.path
    mentioning = program.base.files_mentioning([new.name[-1]], (*language_group(path).split(), *_TEMPLATE_SUFFIXES))
    unchanged = (other for other in mentioning if program.is_unchanged(other) and other != path)
    return None if next(_uses(site.new, new, unchanged), None) else loss


def _own_loss(site: EvidenceSite, old: Declared, new: Declared, dropped_words: frozenset[str]) -> _Loss | None:
    was, name, program = old.name[-1], new.name[-1], site.old.program
    if was != name:
        place = site.new.program.place(site.new.file, new.binding.begin, new.binding.stop)
        is_replaced = any(each.name == old.name for each in site.new.file.declared)
        return _Loss(place, f"defines another {was}, and leaves no use of {name}") if is_replaced else None
    uses = list(_uses(site.old, old, program.changed)) if name in dropped_words else []
    if not uses:
        return None
    use = next((use for use in uses if program.edited_place(use.file, use.at, use.at + 1)), uses[0])
    what = "call to" if new.binding.bound is Bound.FUNCTION else "use of"
    return _Loss(program.place(use.file, use.at, use.at + 1), f"removes the last {what} {name}")


def _changed_paths(side: EvidenceSide) -> list[str]:
    return list(dict.fromkeys([side.file.path, *side.program.changed]))


def _function_around(use: _Use) -> Declared | None:
    around = (each for each in use.file.declared if each.binding.begin <= use.at < each.binding.stop)
    return next((each for each in around if each.binding.bound is Bound.FUNCTION and each.name[0]), None)


def _uses(side: EvidenceSide, ours: Declared, paths: Iterable[str]) -> Iterator[_Use]:
    """The uses of a definition in those of these files that are production code."""
    program, word = side.program, ours.name[-1]
    for path in paths:
        is_template = splitext(path)[1] in _TEMPLATE_SUFFIXES and language_group(path) != language_group(side.file.path)
        is_akin = is_template or language_group(path) == language_group(side.file.path)
        if not (is_akin and is_in_production(path)) or (ours.local_to and path != side.file.path):
            continue
        if (path in program.changed and word not in program.text_of(path)) or not (file := program.file(path)):
            continue
        if is_template:
            not_in_a_path = rf"(?<![\w/-]){re.escape(word)}(?![\w/-]|\.(?:js|css|html)\b)"
            yield from (_Use(file, found.start()) for found in re.finditer(not_in_a_path, file.source.text))
            continue
        aliases = [each.name[0] for each in file.declared if each.binding.source[-1:] == (word,)]
        for spelling in dict.fromkeys([word, *aliases]):
            mentions = (at for at in _offsets_of(spelling, file.source.bare) if _is_a_use(file, spelling, at))
            yield from (_Use(file, at) for at in mentions if _may_refer_to(side, ours, file, spelling, at))
        # A framework may be given the whole path in a string, as in "shop.tasks.send".
        module = re.escape(splitext(side.file.path)[0].rpartition("/")[2])
        yield from (
            _Use(file, found.start())
            for found in re.finditer(rf"""{module}[.:]{re.escape(word)}["']""", file.source.code)
        )


def _offsets_of(word: str, text: str) -> Iterator[int]:
    found = re.finditer(rf"{re.escape(word)}(?![\w$])", text)
    return (each.start() for each in found if not re.match(r"[\w$]", text[each.start() - 1 : each.start()]))


def _is_a_use(file: Structure, word: str, at: int) -> bool:
    """False for the name in a definition, an assignment, an import, an export, a key and an inline test."""
    bare = file.source.bare
    before, after = bare[max(at - 100, 0) : at].rstrip()[-1:], bare[at + len(word) : at + len(word) + 20]
    if re.match(r"\s*=(?![=>~])", after) or (re.match(r":(?!:)", after) and before in ("{", ",", "(")):
        return False
    for each in file.declared:
        binding = each.binding
        if binding.begin <= at < binding.stop:
            is_export = each.name in (("default",), (word,)) and each.function is None and binding.bound is Bound.VALUE
            is_own_name = each.name[-1] == word and at == bare.find(word, _after_decorations(file, binding.begin))
            if binding.bound is Bound.IMPORT or is_own_name or (is_export and "(" not in file.code(binding.value)):
                return False
    return not file.is_import_or_export(at) and not file.is_in_inline_test(at)


def _after_decorations(file: Structure, begin: int) -> int:
    return max(
        [begin, *(each.stop for scope in file.scopes_at(begin) if scope.begin == begin for each in scope.decorations)]
    )


def _may_refer_to(side: EvidenceSide, ours: Declared, file: Structure, word: str, at: int) -> bool:
    if file is side.file and ours.binding.begin <= at < ours.binding.stop:  # It only calls itself.
        return False
    name, begin = name_ending_at(file.source, at + len(word))
    is_member = len(ours.name) > 1 or (not file.language.is_parsed and len(name) != 1)
    if is_member:  # The type of an object is not known, so any member of this name may be ours.
        return len(name) != 1 or not file.locals_reaching(name, begin)
    if not name:
        return False
    steps = ValueTracer(side.program, is_thorough=True).steps(file, name, begin)
    last = [step.declared for step in steps if step.file is file][-1:]
    if (
        last
        and last != [ours]
        and last[0].binding.bound is Bound.FUNCTION
        and not file.guards_at(last[0].binding.begin)
    ):
        return False  # The file's own function hides what it imported.
    if any(step.file is side.file and step.declared == ours for step in steps):
        return True
    if not steps:
        return name in file.meanings(name, begin)  # Unless it is a member of `self`.
    return all(step.binding.bound is Bound.IMPORT for step in steps) and not _is_newly_imported(
        side.program, file, steps[0].declared
    )


def _is_newly_imported(program: Program, file: Structure, declared: Declared) -> bool:
    """An import that cannot be followed may be ours, unless the change has just pointed it somewhere."""
    edit = program.changed.get(file.path)
    module = declared.binding.source[-2:][0]
    return bool(edit and program.is_new and module not in edit.old_text)
