"""Importing Copilot's and Cursor's rule files, and others like them. Each bullet or paragraph is one rule."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.globs import literal_pattern
from review_loop.core.output.document import WarningText
from review_loop.core.policy.exported_block import exported_spans, has_damaged_markers, without_export
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource
from review_loop.lessons.importing.formats import ImportedFile, ImportFormat, ImportItem, NotImported
from review_loop.lessons.importing.markdown import MarkdownBlock, plain_text, split_blocks, split_front_matter
from review_loop.lessons.importing.wording import EVERYWHERE, guess_kind, guess_title, rule_draft

_GLOB = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|((?:\{[^{}\n]*\}|[^,\n])+))""")
_NOT_A_RULE = (
    (re.compile(r"(?i)(?:you are|you're|act as) (?:an?|the) (?:(?![.!] )[^\n])*$"), "it gives the model a role"),
    (re.compile(r"(?s)<!--(?:(?!-->).)*-->$"), "it is a comment"),
    (re.compile(r"(?:@\S++\s*)++$|!?\[[^\]]*\]\([^)]*\)$|https?://\S+$"), "it only points to another file"),
    (re.compile(r"(?:</?\w[^<>]*+>|[\W_])*+$"), "it has no words"),
)
_TAG = re.compile(r"</?\w[^<>]*>")
_NEGATING = re.compile(r"(?i)\b(?:not|never|don['\u2019]?ts?|avoid|anti-?patterns?|forbidden|skip|ignore)\b")
_MIN_TITLE_WORDS = 4


class _Rule(NamedTuple):
    line: int
    text: str
    heading: str
    lead_in: str = ""  # Such as "Never:", above a list.


def read_rules(file: ImportedFile) -> Iterator[ImportItem]:
    if has_damaged_markers(file.text):
        yield WarningText(f"the export's markers in {file.name} are damaged, so its possible block was left out.")
    for start, _ in exported_spans(file.text):
        line = file.text.count("\n", 0, start) + 1
        yield NotImported(f"{file.name}:{line}", "it is the block that `lessons export` wrote")
    front, body = split_front_matter(without_export(file.text, keep_lines=True))
    if re.match(r"\s*---\s*\n\s*(?:description|globs|applyTo|alwaysApply)\s*:", body):
        raise Failure(f"the front matter of {file.name} has no end.", "close it with a line of `---`")
    scope = _scope(file, front)
    for rule in _split_rules(split_blocks(body)):
        where = f"{file.name}:{rule.line}"
        if why := next((why for pattern, why in _NOT_A_RULE if pattern.match(rule.text)), None):
            yield NotImported(where, why)
        elif rule.text.startswith(("```", "~~~")) and not rule.heading:
            yield NotImported(where, "it is code with no rule above it")
        else:
            yield _draft(rule, scope, file.format, where)


def _draft(rule: _Rule, scope: tuple[str, ...], form: ImportFormat, where: str) -> DraftLesson:
    is_prose = not rule.text.startswith(("```", "~~~", "|", "{"))
    title = guess_title(rule.text) if is_prose else ""
    is_short = len(title.split()) < _MIN_TITLE_WORDS and len(title) < 30
    # Prefix the lead-in or heading: under "Avoid", a bare item would read as its opposite.
    context = rule.lead_in or (rule.heading if is_short or _NEGATING.search(rule.heading) else "")
    title = ": ".join(filter(None, (shorten(plain_text(context).rstrip(":"), 80), title))) or shorten(rule.text, 60)
    quote = f"{context.rstrip(':')}: {rule.text}" if context else rule.text
    return rule_draft(["rule", *sorted(scope)], title, guess_kind(quote), DraftSource(form.value, where, quote), scope)


def _split_rules(found: Iterable[MarkdownBlock]) -> list[_Rule]:
    rules: list[_Rule] = []
    heading = lead_in = ""
    can_extend_last_rule = False
    end = MarkdownBlock("heading", 0, "", 0)
    for block, following in pairwise([*(part for each in found for part in _split_plain_text(each)), end]):
        if block.kind == "heading":
            heading, lead_in, can_extend_last_rule = block.text, "", False
            if following.kind == "heading" and following.level <= block.level:  # A heading with no text is a rule.
                rules.append(_Rule(block.line, block.text, ""))
        elif can_extend_last_rule and (block.kind == "code" or _continues_rule(rules[-1].text, block, following)):
            rules[-1] = rules[-1]._replace(text=f"{rules[-1].text}\n\n{block.text}")
        elif block.kind == "text" and following.kind == "item" and _is_label(block.text):
            lead_in, can_extend_last_rule = block.text, False
        else:
            lead_in = lead_in if block.kind == "item" else ""
            rules.append(_Rule(block.line, block.text, heading, lead_in))
            can_extend_last_rule = True
    return rules


def _is_label(text: str) -> bool:
    flat = plain_text(text)
    is_short_phrase = len(flat.split()) <= 5 and not flat.endswith(".")
    return len(flat) <= 160 and ". " not in flat and (flat.endswith(":") or is_short_phrase)


def _continues_rule(rule: str, block: MarkdownBlock, following: MarkdownBlock) -> bool:
    is_caption = following.kind == "code" and _is_label(block.text) and len(block.text.split()) <= 3
    return block.kind == "text" and (is_caption or rule.endswith(":"))


def _split_plain_text(block: MarkdownBlock) -> Iterator[MarkdownBlock]:
    """Split a block of plain text, as in many `.cursorrules`: indented, in tags, or with one rule on each line."""
    lines = [line.strip() for line in block.text.split("\n")]
    if block.kind == "indented" or (block.kind == "text" and _TAG.fullmatch(lines[0])):
        for part in split_blocks("\n".join("" if _TAG.fullmatch(line) else line for line in lines)):
            yield from _split_plain_text(part._replace(line=block.line + part.line - 1))
    elif block.kind == "text" and all(line[:1].isupper() or line[:1] == "\u2022" for line in lines):
        starts = [0, *(at for at in range(1, len(lines)) if not re.search(r"(?:[,:]|\b[a-z]{1,3})$", lines[at - 1]))]
        for start, stop in pairwise([*starts, len(lines)]):
            yield MarkdownBlock("text", block.line + start, "\n".join(lines[start:stop]).lstrip("\u2022 \t"))
    else:
        yield block


def _scope(file: ImportedFile, front: Mapping[str, str]) -> tuple[str, ...]:
    """The globs in the front matter, limited to the rule file's folder if that is a subfolder."""
    above = re.sub(r"(?:^|/)\.(?:cursor|github|claude)(?:/.*)?$", "", posixpath.dirname(file.name))
    is_placed = above != posixpath.dirname(file.name) or re.search(r"/(?:\.cursorrules|[A-Z]+\.md)$", file.name)
    folder = f"/{literal_pattern(above).lstrip('/')}/" if above and is_placed else ""
    is_always = front.get("alwaysapply", "").strip("\"'").lower() == "true"
    typed = "" if is_always else front.get("applyto") or front.get("globs") or front.get("paths", "")
    scope = tuple(dict.fromkeys(_under_folder(folder, each) for each in read_globs(typed)))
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
