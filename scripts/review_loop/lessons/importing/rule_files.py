"""Importing rule files in Markdown: Copilot's, Cursor's, and others like them."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from review_loop.core.errors import Failure
from review_loop.core.globs import literal_pattern
from review_loop.core.output.document import WarningText
from review_loop.core.policy.exported_block import exported_spans, has_damaged_markers, without_export
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.markdown import plain_text, split_front_matter
from review_loop.lessons.importing.split_rules import MarkdownRule, split_rules
from review_loop.lessons.importing.wording import (
    EVERYWHERE,
    guess_kind,
    guess_title,
    heading_title,
    is_negating,
    rule_draft,
)

_GLOB = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|((?:\{[^{}\n]*\}|[^,\n])+))""")
_NOT_A_RULE = (
    (re.compile(r"(?i)(?:you are|you're|act as) (?:an?|the) (?:(?![.!] )[^\n])*$"), "it gives the model a role"),
    (re.compile(r"(?s)<!--(?:(?!-->).)*-->$"), "it is a comment"),
    (re.compile(r"(?:@\S++\s*)++$|!?\[[^\]]*\]\([^)]*\)$|https?://\S+$"), "it only points to another file"),
    (re.compile(r"(?:</?\w[^<>]*+>|[\W_])*+$"), "it has no words"),
)
_MIN_TITLE_WORDS = 4


def read_rules(file: ImportedFile) -> Iterator[ImportItem]:
    if has_damaged_markers(file.text):
        yield WarningText(f"the export's markers in {file.name} are damaged, so its possible block was left out.")
    for start, _ in exported_spans(file.text):
        line = file.text.count("\n", 0, start) + 1
        yield NotImported(f"{file.name}:{line}", "it is the block that `lessons export` wrote")
    front, body = split_front_matter(without_export(file.text, keep_lines=True))
    if re.match(r"\s*---\s*\n\s*(?:description|globs|applyTo|alwaysApply)\s*:", body):
        raise Failure(f"the front matter of {file.name} has no end.", "close it with a line of `---`")
    is_always = front.get("alwaysapply", "").strip("\"'").lower() == "true"
    typed = "" if is_always else front.get("applyto") or front.get("globs") or front.get("paths", "")
    scope = rule_scope(file, read_globs(typed))
    yield from (import_rule(file, rule, scope) for rule in split_rules(body))


def import_rule(file: ImportedFile, rule: MarkdownRule, scope: tuple[str, ...]) -> DraftLesson | NotImported:
    source = DraftSource(file.format.value, f"{file.name}:{rule.line}")
    if rule.is_headline:
        opening = ": ".join([rule.heading, rule.text.partition("\n\n")[0]])
        source = replace(source, quote=f"{rule.heading}\n\n{rule.text}")
        return rule_draft(["rule", *sorted(scope)], heading_title(rule.heading), guess_kind(opening), source, scope)
    if why := next((why for pattern, why in _NOT_A_RULE if pattern.match(rule.text)), None):
        return NotImported(source.text, why)
    if rule.text.startswith(("```", "~~~")) and not rule.heading:
        return NotImported(source.text, "it is code with no rule above it")
    is_prose = not rule.text.startswith(("```", "~~~", "|", "{"))
    title = guess_title(rule.text) if is_prose else ""
    is_short = len(title.split()) < _MIN_TITLE_WORDS and len(title) < 30
    # Prefix the lead-in or heading: under "Avoid", a bare item would read as its opposite.
    context = rule.lead_in or (rule.heading if is_short or is_negating(rule.heading) else "")
    title = ": ".join(filter(None, (shorten(plain_text(context).rstrip(":"), 80), title))) or shorten(rule.text, 60)
    source = replace(source, quote=f"{context.rstrip(':')}: {rule.text}" if context else rule.text)
    draft = rule_draft(["rule", *sorted(scope)], title, guess_kind(source.quote), source, scope)
    if rule.heading in ("", context):
        return draft
    # The id leaves this heading out, so that a rule can move to another section.
    return replace(draft, source=replace(source, quote=f"{rule.heading.rstrip(':')}: {source.quote}"))


def rule_scope(file: ImportedFile, globs: Iterable[str]) -> tuple[str, ...]:
    """The globs, limited to the rule file's folder if that is a subfolder."""
    above = re.sub(r"(?:^|/)\.(?:cursor|github|claude|greptile)(?:/.*)?$", "", posixpath.dirname(file.path))
    is_placed = above != posixpath.dirname(file.path) or re.search(
        r"/(?:\.cursorrules|greptile\.json|[A-Z]+\.md)$", file.path
    )
    folder = f"/{literal_pattern(above).lstrip('/')}/" if above and is_placed else ""
    scope = tuple(dict.fromkeys(_under_folder(folder, each) for each in globs))
    return scope if any(not each.startswith("!") for each in scope) else (folder or EVERYWHERE[0], *scope)


def _under_folder(folder: str, glob: str) -> str:
    sign, glob = "!" if glob.startswith("!") else "", glob.removeprefix("!").removeprefix("./")
    glob = "**" if glob in ("*", "**/*") else glob
    if not folder or f"/{glob.lstrip('/')}".startswith(folder):
        return sign + glob
    any_depth = "" if "/" in glob or glob == "**" else "**/"
    return f"{sign}{folder}{any_depth}{glob.lstrip('/')}"


def read_globs(typed: str) -> list[str]:
    text = typed.translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))
    text = re.sub(r"(?m)^\s*(?:- |[|>][+-]?$)", "", text).strip()
    text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    found = []
    for double, single, bare in _GLOB.findall(text):
        found += [each[2] for each in _GLOB.findall(double or single)] if double or single else [bare]
    globs = (piece.strip("` ") for each in found for piece in re.split(r"\s+(?=!?\*)", each.strip()))
    return [each for each in globs if each not in ("", "null", "~")]
