"""Parse a spec into numbered requirements. Text that gets no number is kept, with the reason."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from review_loop.core.errors import Failure
from review_loop.core.masking import mask
from review_loop.core.output.document import doc
from review_loop.core.text import decode_prose
from review_loop.spec.review import wording
from review_loop.spec.review.markdown_blocks import DIFF, BlockKind, SpecBlock, read_blocks
from review_loop.spec.review.wording import SCENARIO_STEP, SectionKind

MAX_SPEC_BYTES = 100_000
MAX_REQUIREMENTS = 200
ASK_FOR_SPEC = "ask the author for the issue, the pull request's text or a design note. Never write one from the diff"


class UnnumberedReason(StrEnum):
    HEADING = "heading"
    BACKGROUND = "background"
    OUT_OF_SCOPE = "out_of_scope"
    COMMENT = "comment"
    QUESTION = "question"
    DIFF = "diff"  # Hidden from whoever writes the checks.


RequirementId = Annotated[str, Meta(pattern="^R[0-9]+$")]


class Requirement(Struct, frozen=True):
    id: RequirementId
    text: str
    line: Annotated[int | None, doc("In the spec. Null for a lesson.")] = None
    section: str = ""
    example: Annotated[str, doc("A code block that follows it.")] = ""
    question: Annotated[str, doc("What has to be answered, if it is too vague to check.")] = ""
    lesson: str | None = None


class Unnumbered(Struct, frozen=True):
    reason: UnnumberedReason
    text: Annotated[str, doc("Empty for a diff.")]
    line: int


class ParsedSpec(NamedTuple):
    requirements: tuple[Requirement, ...]
    unnumbered: tuple[Unnumbered, ...]


def read_spec(data: bytes, name: str) -> ParsedSpec:
    if len(data) > MAX_SPEC_BYTES:
        raise Failure(f"{name} is over the limit of {MAX_SPEC_BYTES:,} bytes.", "give the part that this change is for")
    text = mask(decode_prose(data, name))  # Masked, because the text is stored with the review.
    blocks = [block for block in read_blocks(text) if block.text]
    quoted = sum(len(DIFF.findall(block.text)) for block in blocks if block.kind is BlockKind.DIFF)
    is_diff = len(DIFF.findall(re.sub(r"\r\n?", "\n", text))) > quoted
    spec = _RequirementReader(blocks).read()
    if is_diff or (quoted and not spec.requirements):
        raise Failure(f"{name} is a diff. A diff says what was done, and a spec says what was wanted.", ASK_FOR_SPEC)
    if not spec.requirements:
        holds = "holds only headings, comments, background or things left out" if blocks else "is empty"
        raise Failure(f"{name} {holds}, so there is nothing to check the change against.", ASK_FOR_SPEC)
    if len(spec.requirements) > MAX_REQUIREMENTS:
        fault = f"{name} has {len(spec.requirements):,} requirements; the limit is {MAX_REQUIREMENTS}."
        raise Failure(fault, "give the part that this change is for")
    return spec


class _RequirementReader:
    def __init__(self, blocks: Sequence[SpecBlock]) -> None:
        self._blocks = list(_with_scenarios_joined(_with_title(blocks)))
        headings = (block.text for block in blocks if block.kind is BlockKind.HEADING)
        self._has_requirements_section = SectionKind.REQUIRED in map(wording.section_kind, headings)
        self._headings: list[SpecBlock] = []
        self._lead_ins: list[SpecBlock] = []  # The text that introduces the current list, such as "These fail:".
        self._found: list[Requirement | Unnumbered] = []

    def read(self) -> ParsedSpec:
        blocks = [block for block in self._blocks if block.kind is not BlockKind.COMMENT]
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if block.kind is BlockKind.HEADING:
                self._read_heading(block, following)
            elif block.kind is BlockKind.DIFF:
                self._found.append(Unnumbered(UnnumberedReason.DIFF, block.text, block.line))
            elif block.kind is BlockKind.CODE:
                self._read_code(block)
            else:
                self._read_statement(block, following)
        comments = (block for block in self._blocks if block.kind is BlockKind.COMMENT)
        rest = [Unnumbered(UnnumberedReason.COMMENT, block.text, block.line) for block in comments]
        rest += (entry for entry in self._found if isinstance(entry, Unnumbered))
        numbered = enumerate((entry for entry in self._found if isinstance(entry, Requirement)), 1)
        requirements = tuple(replace(each, id=f"R{number}") for number, each in numbered)
        return ParsedSpec(requirements, tuple(sorted(rest, key=lambda each: each.line)))

    @property
    def _section(self) -> SectionKind:
        kinds = (wording.section_kind(block.text) for block in reversed([*self._headings, *self._lead_ins]))
        return next((kind for kind in kinds if kind is not SectionKind.PLAIN), SectionKind.PLAIN)

    def _read_heading(self, block: SpecBlock, following: SpecBlock | None) -> None:
        is_empty = following is None or (following.kind is BlockKind.HEADING and following.depth <= block.depth)
        self._headings = [heading for heading in self._headings if heading.depth < block.depth]
        self._lead_ins = []
        words = block.text.split()
        is_rule = len(words) > 2 and (is_empty or (block.depth > 1 and wording.is_concrete(" ".join(words[2:]))))
        if wording.section_kind(block.text) is SectionKind.PLAIN and (is_rule or wording.states_obligation(block.text)):
            self._add(block, block.text)
        else:
            self._found.append(Unnumbered(UnnumberedReason.HEADING, block.text, block.line))
        self._headings.append(block)

    def _read_code(self, block: SpecBlock) -> None:
        last = self._found[-1] if self._found else None
        if isinstance(last, Requirement):
            self._found[-1] = replace(last, example=f"{last.example}\n\n{block.text}".lstrip("\n"))
        else:
            self._add(block, block.text)

    def _read_statement(self, block: SpecBlock, following: SpecBlock | None) -> None:
        self._lead_ins = [lead for lead in self._lead_ins if _nesting_depth(lead) < _nesting_depth(block)]
        is_before_text = following is not None and following.kind not in (BlockKind.CODE, BlockKind.DIFF)
        has_children = is_before_text and following is not None and _nesting_depth(following) > _nesting_depth(block)
        is_label = block.kind is BlockKind.ITEM and len(block.text.split()) <= 3 and not block.text.endswith(".")
        introduces = block.text.rstrip("*_").endswith(":")
        if has_children and (is_label or introduces):
            self._lead_ins.append(block)
        elif introduces and following and _step_word(following):
            self._found.append(Unnumbered(UnnumberedReason.BACKGROUND, block.text, block.line))
        else:
            self._add(block, " ".join([*(lead.text.removesuffix(":") + ":" for lead in self._lead_ins), block.text]))

    def _add(self, block: SpecBlock, text: str) -> None:
        if reason := self._reason_not_to_number(block, text):
            self._found.append(Unnumbered(reason, text, block.line))
            return
        section = self._headings[-1].text.strip("*_:") if self._headings else ""
        question = "" if block.kind is BlockKind.CODE else wording.question_about(text)
        self._found.append(Requirement("", text, block.line, section, question=question))

    def _reason_not_to_number(self, block: SpecBlock, text: str) -> UnnumberedReason | None:
        section = self._section
        is_struck_out = re.fullmatch(r"~~[^~]+~~\.?", block.text)
        if section is SectionKind.EXCLUDED or wording.states_exclusion(text) or is_struck_out:
            return UnnumberedReason.OUT_OF_SCOPE
        is_about_process = section is SectionKind.PROCESS and not wording.states_obligation(text)
        if is_about_process or wording.is_aside(block.text) or not re.search(r"\w", text):
            return UnnumberedReason.BACKGROUND
        if section is SectionKind.OPEN:
            return UnnumberedReason.QUESTION
        if wording.states_obligation(text) and block.kind is not BlockKind.CODE:
            return None
        is_preamble = self._has_requirements_section and section is SectionKind.PLAIN
        is_prose = block.kind is BlockKind.SENTENCE and not (wording.is_concrete(text) or SCENARIO_STEP.match(text))
        is_background = section is SectionKind.BACKGROUND or (is_preamble and is_prose)
        return UnnumberedReason.BACKGROUND if is_background else None


def _nesting_depth(block: SpecBlock) -> int:
    """A table counts as nested under the sentence or item before it, as a list does."""
    return 0 if block.kind is BlockKind.HEADING else block.depth + 1 if block.kind is BlockKind.ROW else block.depth


def _with_title(blocks: Sequence[SpecBlock]) -> Sequence[SpecBlock]:
    """Make the first block a heading if it looks like a plain-text title: a few words, a blank line, then prose."""
    if len(blocks) < 2 or blocks[0].kind is not BlockKind.SENTENCE:
        return blocks
    first, second = blocks[:2]
    is_name = re.fullmatch(r"[^\W\d]+(?: [^\W\d]+){0,2}", first.text)
    is_title = is_name and second.line > first.line + 1 and second.text.endswith(".")
    return [first._replace(kind=BlockKind.HEADING, depth=1), *blocks[1:]] if is_title else blocks


def _with_scenarios_joined(blocks: Sequence[SpecBlock]) -> Iterator[SpecBlock]:
    """Join the Given, When and Then steps of a scenario into one block, however many lines or bullets they span."""
    steps: list[SpecBlock] = []
    for block in blocks:
        seen, word = {_step_word(step) for step in steps}, _step_word(block)
        if block.kind is BlockKind.COMMENT:
            yield block
        elif steps and _continues_scenario(seen, word, block):
            steps.append(block)
        else:
            yield from _joined_scenario(steps)
            steps = [block] if word in ("scenario", "scenario outline", "given", "when") else []
            if not steps:
                yield block
    yield from _joined_scenario(steps)


def _step_word(block: SpecBlock) -> str:
    found = SCENARIO_STEP.match(block.text) if block.kind in (BlockKind.SENTENCE, BlockKind.ITEM) else None
    return found[1].lower() if found else ""


def _continues_scenario(seen: set[str], word: str, block: SpecBlock) -> bool:
    if word in ("given", "when"):
        return not seen & {word, "when", "then"}
    return word in ("then", "and", "but", "examples") or (block.kind is BlockKind.ROW and "examples" in seen)


def _joined_scenario(steps: list[SpecBlock]) -> list[SpecBlock]:
    if not any(_step_word(step) == "then" or re.search(r"(?i)\bthen\b", step.text) for step in steps):
        return steps  # Ordinary sentences that happen to start with "When".
    return [steps[0]._replace(text=" ".join(step.text for step in steps))]
