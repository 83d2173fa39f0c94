"""`spec report`: what the last run shows. Nothing is run here."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.errors import Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import code_files
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first
from review_loop.spec.review.checks import SealState, parse_check_file, read_checks_folder, words_used
from review_loop.spec.review.failure_messages import code_names_in
from review_loop.spec.review.judge import (
    CheckEvidence,
    Conclusion,
    JudgedRequirement,
    RequirementStatus,
    judge_checks,
    judge_requirements,
)
from review_loop.spec.review.lines_to_read import LineEvidence, LinesToRead, find_lines_to_read
from review_loop.spec.review.run import SpecRun
from review_loop.spec.review.seal import Seal, load_seal
from review_loop.spec.review.session import (
    SpecSession,
    changed_paths,
    file_digests,
    load_change,
    load_record,
    open_session,
)

_RUN = "run `review-loop spec run`"


class SpecResult(NamedTuple):
    session: SpecSession
    seal: Seal
    run: SpecRun
    change: Change
    policy: Policy
    checks_folder: Path
    evidence: Sequence[CheckEvidence]
    requirements: Sequence[JudgedRequirement]
    reading: LinesToRead
    moved: Sequence[str]  # Files of the change that differ from what they were at the seal.

    @property
    def verdict(self) -> RequirementStatus:
        statuses = {each.status for each in self.requirements}
        return next(status for status in RequirementStatus if status in statuses)

    @property
    def exit_code(self) -> int:
        if any(each.shows in (Conclusion.FAILS, Conclusion.ERROR) for each in self.evidence):
            return 1
        return 0 if self.run.is_finished else Unfinished.exit_code


def load_result(repository: Repository) -> SpecResult:
    desk, session = open_session(repository)
    seal, run = load_seal(desk), load_record(desk.run_file, SpecRun)
    if run is None:
        raise Unfinished("the checks are sealed, but have not been run.", _RUN)
    change, policy = load_change(repository, session.selection, session.spec_path)
    content = read_checks_folder(desk.checks)
    if moved := changed_paths(run.change, file_digests(change)):
        raise Unfinished(
            f"the change has moved on since the last run ({list_first(moved)}), so its results are old.", _RUN
        )
    if edited := changed_paths(
        run.files, {path: parse_check_file(path, data).sha256 for path, data in content.items()}
    ):
        raise Unfinished(
            f"the checks were edited after the last run ({list_first(edited)}), so its results are old.", _RUN
        )
    evidence = judge_checks(
        run.tried, session, {x for file in code_files(change) for x in re.findall(r"\w+", file.new_text)}
    )
    present = [each for each in evidence if each.tried.written is not SealState.REMOVED]
    used = {each: words_used(each.tried.check, content[each.tried.check.file]) for each in present}
    failing = [words for each, words in used.items() if each.shows is Conclusion.FAILS]
    named = [code_names_in(each.text) for each in session.requirements]
    known = LineEvidence(run.plants, set().union(*failing) if failing else None, set().union(*used.values(), *named))
    judged = judge_requirements(session, evidence, seal.not_checkable)
    reading = find_lines_to_read(change, known)
    return SpecResult(
        session,
        seal,
        run,
        change,
        policy,
        desk.checks,
        evidence,
        judged,
        reading,
        changed_paths(seal.change, run.change),
    )
