"""The team's written guidelines, from the protected branch (R1)."""

import posixpath
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from review_loop.core.errors import Failure
from review_loop.core.globs import parent_folders
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.policy.config import LARGEST_CONFIG
from review_loop.core.policy.exported_block import has_damaged_markers, without_export
from review_loop.core.policy.policy import Policy
from review_loop.core.policy.rule_files import GUIDELINES_AT_THE_TOP, GUIDELINES_IN_ANY_FOLDER
from review_loop.core.text import refuse_nul, strip_ansi

MOST_GUIDELINES = 12_000  # Characters. Every reviewer is sent them.


class Guideline(Struct, frozen=True):
    """A review stores it, so the field names are a stored format."""

    path: str
    folder: str  # What it applies to: empty, or with a slash at the end.
    text: str


def read_guidelines(policy: Policy, paths: Sequence[str]) -> tuple[list[Guideline], list[str]]:
    """Return the guidelines that apply to these paths, and warnings about what was cut or could not be read."""
    guidelines: dict[tuple[str, str], Guideline] = {}  # By folder and text, since one file often repeats another.
    warnings = []
    for path, folder in _guideline_files(policy, paths):
        try:
            text = read_rule_file(policy.tree, _follow_link(policy, path), LARGEST_CONFIG)
            refuse_nul(text or "", path)
        except Failure as failure:
            warnings.append(f"{failure.fault} The reviewers go without it until you {failure.fix}.")
            continue
        if text and has_damaged_markers(text):
            warnings.append(f"the export's markers in {path} are damaged, so the reviewers may get only part of it.")
        if text is None:
            warnings.append(f"the guidelines in {path} are not on {policy.ref.name}.")
        elif text := strip_ansi(without_export(text)).replace("\r\n", "\n").strip():
            guidelines.setdefault((folder, text), Guideline(path, folder, text))
    room = MOST_GUIDELINES
    # The shortest go first, so that a long one gets the room that they leave.
    for done, (key, guideline) in enumerate(sorted(guidelines.items(), key=lambda item: len(item[1].text))):
        share = room // (len(guidelines) - done)
        room -= min(share, len(guideline.text))
        if len(guideline.text) > share:
            guidelines[key] = replace(guideline, text=f"{guideline.text[:share]}\n[The rest is left out.]")
            warnings.append(
                f"the reviewers get only the first {share:,} characters of {guideline.path}. "
                "Choose shorter files with `review.guidelines` in the config."
            )
    return list(guidelines.values()), warnings


def _guideline_files(policy: Policy, paths: Sequence[str]) -> list[tuple[str, str]]:
    """Return each file with the folder that it applies to."""
    if policy.config.review.guidelines is not None:
        return [(path, "") for path in policy.config.review.guidelines]
    folders = sorted({"", *(folder for path in paths for folder in parent_folders(path))})
    usual = [(folder + name, folder) for folder in folders for name in GUIDELINES_IN_ANY_FOLDER]
    usual += [(path, "") for path in GUIDELINES_AT_THE_TOP]
    return [(path, folder) for path, folder in usual if path in policy.tree.entries]


def _follow_link(policy: Policy, path: str) -> str:
    """CLAUDE.md is often a link to AGENTS.md."""
    if path not in policy.tree.entries or policy.tree.entries[path].is_file:
        return path
    target = (policy.tree.read(path, LARGEST_CONFIG) or b"").decode(errors="replace")
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
