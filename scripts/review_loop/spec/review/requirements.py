"""From a spec as people write it to numbered requirements. Whatever gets no number is kept, with the reason."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.masking import mask
from review_loop.core.text import decode_prose
from review_loop.spec.review import wording
from review_loop.spec.review.markdown_blocks import DIFF, BlockKind, SpecBlock, read_blocks
from review_loop.spec.review.wording import SCENARIO_STEP, SectionKind

LARGEST_SPEC = 100_000  # Bytes.
MOST_REQUIREMENTS = 200
ASK_FOR_SPEC = "ask the author for the issue, the pull request's text or a design note. Never write one from the diff"


class UnnumberedReason(StrEnum):
    HEADING = "heading"
    BACKGROUND = "background"
    OUT_OF_SCOPE = "out_of_scope"
    COMMENT = "comment"
    QUESTION = "question"
    DIFF = "diff"  # Kept from whoever writes the checks.


@dataclass(frozen=True)
class Requirement:
    id: str
    text: str
    line: int | None = None  # In the spec. A lesson has none.
    section: str = ""
    example: str = ""
    question: str = ""  # What has to be answered, if it is too vague to check.
    lesson: str | None = None


@dataclass(frozen=True)
class Unnumbered:
    reason: UnnumberedReason
    text: str
    line: int


class ParsedSpec(NamedTuple):
    requirements: tuple[Requirement, ...]
    unnumbered: tuple[Unnumbered, ...]


def read_spec(data: bytes, name: str) -> ParsedSpec:
    if len(data) > LARGEST_SPEC:
        raise Failure(f"{name} is over the limit of {LARGEST_SPEC:,} bytes.", "give the part that this change is for")
    text = mask(decode_prose(data, name))  # It is stored with the review.
    blocks = [block for block in read_blocks(text) if block.text]
    quoted = sum(len(DIFF.findall(block.text)) for block in blocks if block.shape is BlockKind.DIFF)
    is_diff = len(DIFF.findall(re.sub(r"\r\n?", "\n", text))) > quoted
    spec = _RequirementReader(blocks).read()
    if is_diff or (quoted and not spec.requirements):
        raise Failure(f"{name} is a diff. A diff says what was done, and a spec says what was wanted.", ASK_FOR_SPEC)
    if not spec.requirements:
        holds = "holds only headings, comments, background or things left out" if blocks else "is empty"
        raise Failure(f"{name} {holds}, so there is nothing to check the change against.", ASK_FOR_SPEC)
    if len(spec.requirements) > MOST_REQUIREMENTS:
        raise Failure(
            f"{name} has {len(spec.requirements):,} requirements; the limit is {MOST_REQUIREMENTS}.",
            "give the part that this change is for",
        )
    return spec


class _RequirementReader:
    def __init__(self, blocks: Sequence[SpecBlock]) -> None:
        self._blocks = list(_with_scenarios_joined(_with_title(blocks)))
        self._has_own_section = any(
            block.shape is BlockKind.HEADING and wording.section_kind(block.text) is SectionKind.REQUIRED
            for block in blocks
        )
        self._headings: list[SpecBlock] = []
        self._leads: list[SpecBlock] = []  # "These are refused:", and the items that the next one is nested in.
        self._found: list[Requirement | Unnumbered] = []

    def read(self) -> ParsedSpec:
        said = [block for block in self._blocks if block.shape is not BlockKind.COMMENT]
        for block, following in zip(said, [*said[1:], None], strict=False):
            if block.shape is BlockKind.HEADING:
                is_empty = following is None or (
                    following.shape is BlockKind.HEADING and following.depth <= block.depth
                )
                self._heading(block, is_empty)
            elif block.shape is BlockKind.DIFF:
                self._found.append(Unnumbered(UnnumberedReason.DIFF, block.text, block.line))
            elif block.shape is BlockKind.CODE:
                self._code(block)
            else:
                self._statement(block, following)
        comments = [
            Unnumbered(UnnumberedReason.COMMENT, b.text, b.line) for b in self._blocks if b.shape is BlockKind.COMMENT
        ]
        numbered = enumerate((each for each in self._found if isinstance(each, Requirement)), 1)
        rest = [*comments, *(each for each in self._found if isinstance(each, Unnumbered))]
        return ParsedSpec(
            tuple(replace(each, id=f"R{number}") for number, each in numbered),
            tuple(sorted(rest, key=lambda each: each.line)),
        )

    @property
    def _part(self) -> SectionKind:
        parts = (wording.section_kind(block.text) for block in reversed([*self._headings, *self._leads]))
        return next((part for part in parts if part is not SectionKind.PLAIN), SectionKind.PLAIN)

    def _heading(self, block: SpecBlock, is_empty: bool) -> None:
        self._headings = [each for each in self._headings if each.depth < block.depth]
        self._leads = []
        words = block.text.split()
        is_rule = len(words) > 2 and (is_empty or (block.depth > 1 and wording.is_concrete(" ".join(words[2:]))))
        if wording.section_kind(block.text) is SectionKind.PLAIN and (is_rule or wording.states_obligation(block.text)):
            self._add(block, block.text)
        else:
            self._found.append(Unnumbered(UnnumberedReason.HEADING, block.text, block.line))
        self._headings.append(block)

    def _code(self, block: SpecBlock) -> None:
        last = self._found[-1] if self._found else None
        if isinstance(last, Requirement):
            self._found[-1] = replace(last, example=f"{last.example}\n\n{block.text}".lstrip("\n"))
        else:
            self._add(block, block.text)

    def _statement(self, block: SpecBlock, following: SpecBlock | None) -> None:
        self._leads = [lead for lead in self._leads if _rank(lead) < _rank(block)]
        leads_on = (
            following is not None
            and following.shape not in (BlockKind.CODE, BlockKind.DIFF)
            and _rank(following) > _rank(block)
        )
        is_label = block.shape is BlockKind.ITEM and len(block.text.split()) <= 3 and not block.text.endswith(".")
        introduces = block.text.rstrip("*_").endswith(":")
        if leads_on and (is_label or introduces):
            self._leads.append(block)
        elif introduces and following and _step(following):
            self._found.append(Unnumbered(UnnumberedReason.BACKGROUND, block.text, block.line))
        else:
            self._add(block, " ".join([*(lead.text.removesuffix(":") + ":" for lead in self._leads), block.text]))

    def _add(self, block: SpecBlock, text: str) -> None:
        if reason := self._reason_to_leave(block, text):
            self._found.append(Unnumbered(reason, text, block.line))
            return
        section = self._headings[-1].text.strip("*_:") if self._headings else ""
        question = "" if block.shape is BlockKind.CODE else wording.question_about(text)
        self._found.append(Requirement("", text, block.line, section, question=question))

    def _reason_to_leave(self, block: SpecBlock, text: str) -> UnnumberedReason | None:
        part = self._part
        if part is SectionKind.EXCLUDED or wording.states_exclusion(text) or re.fullmatch(r"~~[^~]+~~\.?", block.text):
            return UnnumberedReason.OUT_OF_SCOPE
        if (
            (part is SectionKind.PROCESS and not wording.states_obligation(text))
            or wording.is_aside(block.text)
            or not re.search(r"\w", text)
        ):
            return UnnumberedReason.BACKGROUND
        if part is SectionKind.OPEN:
            return UnnumberedReason.QUESTION
        if wording.states_obligation(text) and block.shape is not BlockKind.CODE:
            return None
        is_preamble = self._has_own_section and part is SectionKind.PLAIN and block.shape is BlockKind.SENTENCE
        is_said_in_passing = is_preamble and not wording.is_concrete(text) and not SCENARIO_STEP.match(text)
        return UnnumberedReason.BACKGROUND if part is SectionKind.BACKGROUND or is_said_in_passing else None


def _rank(block: SpecBlock) -> int:
    """A table is under the sentence or the item before it, as a list is."""
    return 0 if block.shape is BlockKind.HEADING else block.depth + (block.shape is BlockKind.ROW)


def _with_title(blocks: Sequence[SpecBlock]) -> Sequence[SpecBlock]:
    """Plain text has no mark for its title, only a few words that stand apart above real sentences."""
    if len(blocks) < 2 or blocks[0].shape is not BlockKind.SENTENCE:
        return blocks
    first, second = blocks[:2]
    is_name = re.fullmatch(r"[^\W\d]+(?: [^\W\d]+){0,2}", first.text)
    is_title = is_name and second.line > first.line + 1 and second.text.endswith(".")
    return [first._replace(shape=BlockKind.HEADING, depth=1), *blocks[1:]] if is_title else blocks


def _with_scenarios_joined(blocks: Sequence[SpecBlock]) -> Iterator[SpecBlock]:
    """Given, When and Then are one requirement, on however many lines or bullets."""
    steps: list[SpecBlock] = []
    for block in blocks:
        seen, word = {_step(each) for each in steps}, _step(block)
        if block.shape is BlockKind.COMMENT:
            yield block
        elif steps and _continues(seen, word, block):
            steps.append(block)
        else:
            yield from _scenario(steps)
            steps = [block] if word in ("scenario", "scenario outline", "given", "when") else []
            yield from [] if steps else [block]
    yield from _scenario(steps)


def _step(block: SpecBlock) -> str:
    found = SCENARIO_STEP.match(block.text) if block.shape in (BlockKind.SENTENCE, BlockKind.ITEM) else None
    return found[1].lower() if found else ""


def _continues(seen: set[str], word: str, block: SpecBlock) -> bool:
    if word in ("given", "when"):
        return not seen & {word, "when", "then"}
    return word in ("then", "and", "but", "examples") or (block.shape is BlockKind.ROW and "examples" in seen)


def _scenario(steps: list[SpecBlock]) -> list[SpecBlock]:
    if not any(_step(each) == "then" or re.search(r"(?i)\bthen\b", each.text) for each in steps):
        return steps  # Ordinary sentences that happen to start with "When".
    return [steps[0]._replace(text=" ".join(each.text for each in steps))]
