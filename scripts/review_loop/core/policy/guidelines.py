"""The team's written guidelines, from the protected branch (R1)."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.globs import parent_folders
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.policy.config import LARGEST_CONFIG
from review_loop.core.policy.exported_block import has_damaged_markers, without_export
from review_loop.core.policy.policy import Policy
from review_loop.core.policy.rule_files import GUIDELINES_AT_THE_TOP, GUIDELINES_IN_ANY_FOLDER
from review_loop.core.text import refuse_nul, strip_ansi

MOST_GUIDELINES = 12_000  # Characters. Every reviewer is sent them.


class Guideline(NamedTuple):
    path: str
    folder: str  # What it applies to: empty, or with a slash at the end.
    text: str


def read_guidelines(policy: Policy, paths: Sequence[str]) -> tuple[list[Guideline], list[str]]:
    """Those that bear on these paths, and warnings."""
    named, entries = policy.config.review.guidelines, policy.tree.entries
    folders = sorted({"", *(folder for path in paths for folder in parent_folders(path))})
    usual = [(folder + name, folder) for folder in folders for name in GUIDELINES_IN_ANY_FOLDER]
    usual += [(path, "") for path in GUIDELINES_AT_THE_TOP]
    wanted = [each for each in usual if each[0] in entries] if named is None else [(path, "") for path in named]
    found: list[Guideline] = []
    warnings = []
    for path, folder in wanted:
        try:
            text = read_rule_file(policy.tree, _followed(policy, path), LARGEST_CONFIG)
            refuse_nul(text or "", path)
        except Failure as failure:
            warnings.append(f"{failure.fault} The reviewers go without it until you {failure.fix}.")
            continue
        if text and has_damaged_markers(text):
            warnings.append(f"the export's markers in {path} are damaged, so the reviewers may get only part of it.")
        if text is None:
            warnings.append(f"the guidelines in {path} are not on {policy.ref.name}.")
        elif (text := strip_ansi(without_export(text)).replace("\r\n", "\n").strip()) and not any(
            each[1:] == (folder, text) for each in found
        ):
            found.append(Guideline(path, folder, text))
    left = MOST_GUIDELINES
    for waiting, each in enumerate(
        sorted(found, key=lambda each: len(each.text))
    ):  # A long one leaves room for the rest.
        share = left // (len(found) - waiting)
        left -= min(share, len(each.text))
        if len(each.text) > share:
            found[found.index(each)] = each._replace(text=f"{each.text[:share]}\n[The rest is left out.]")
            warnings.append(
                f"the reviewers get only the first {share:,} characters of {each.path}. "
                "Choose shorter files with `review.guidelines` in the config."
            )
    return found, warnings


def _followed(policy: Policy, path: str) -> str:
    """CLAUDE.md is often a link to AGENTS.md."""
    if path not in policy.tree.entries or policy.tree.entries[path].is_file:
        return path
    target = (policy.tree.read(path, LARGEST_CONFIG) or b"").decode(errors="replace")
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
