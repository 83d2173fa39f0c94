"""`spec report`: load the last run, check that it is current, and work out the verdicts. Nothing is run here."""

import re
from pathlib import Path
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.errors import Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import code_files
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first
from review_loop.router.lesson_lines import LessonLines
from review_loop.spec.review import verdicts
from review_loop.spec.review.checks import SealState, parse_check_file, read_checks_folder, words_used
from review_loop.spec.review.lessons import lines_to_check
from review_loop.spec.review.lines_to_read import LinesToRead, find_lines_to_read
from review_loop.spec.review.run import SpecRun
from review_loop.spec.review.seal import Seal, load_seal
from review_loop.spec.review.session import SpecSession, changed_paths, file_digests, load_record, open_session
from review_loop.spec.review.verdicts import CheckVerdict, Conclusion, RequirementStatus, RequirementVerdict
from review_loop.spec.review.wording import code_names_in


class SpecResult(NamedTuple):
    session: SpecSession
    seal: Seal
    run: SpecRun
    change: Change
    policy: Policy
    checks_folder: Path
    checks: list[CheckVerdict]
    requirements: list[RequirementVerdict]
    to_read: LinesToRead
    lessons: list[LessonLines]

    @property
    def verdict(self) -> RequirementStatus | None:
        """The worst status of any requirement. None if the run stopped early and no requirement has failed."""
        worst = next(status for status in RequirementStatus if self.ids_with(status))
        return worst if self.run.is_finished or worst is RequirementStatus.FAILED else None

    @property
    def changed_since_seal(self) -> list[str]:
        return changed_paths(self.seal.change_digests, self.run.change_digests)

    @property
    def exit_code(self) -> int:
        if any(check.conclusion in (Conclusion.FAILS, Conclusion.ERROR) for check in self.checks):
            return 1
        return 0 if self.run.is_finished else Unfinished.exit_code

    def ids_with(self, status: RequirementStatus) -> list[str]:
        return [requirement.id for requirement in self.requirements if requirement.status is status]


def load_result(repository: Repository) -> SpecResult:
    folder, session = open_session(repository)
    seal, run, fix = load_seal(folder), load_record(folder.run_file, SpecRun), "run `review-loop spec run`"
    if run is None:
        raise Unfinished("the checks are sealed, but have not been run.", fix)
    change, policy = session.load_change(repository)
    content = read_checks_folder(folder.checks)
    if paths := list_first(changed_paths(run.change_digests, file_digests(change))):
        raise Unfinished(f"the change has moved on since the last run ({paths}), so its results are old.", fix)
    check_digests = {path: parse_check_file(path, data).sha256 for path, data in content.items()}
    if paths := list_first(changed_paths(run.check_digests, check_digests)):
        raise Unfinished(f"the checks were edited after the last run ({paths}), so its results are old.", fix)
    code_words = {word for file in code_files(change) for word in re.findall(r"\w+", file.new_text)}
    checks = verdicts.check_verdicts(run.checks, session, code_words)
    used = {
        check: words_used(ran.check, content[check.file])
        for check, ran in zip(checks, run.checks, strict=True)
        if check.seal_state is not SealState.REMOVED
    }
    failing = [words for check, words in used.items() if check.conclusion is Conclusion.FAILS]
    asked_for = set().union(*used.values(), *(code_names_in(requirement.text) for requirement in session.requirements))
    requirements = [
        verdicts.requirement_verdict(each, checks, seal.not_checkable.get(each.id)) for each in session.requirements
    ]
    to_read = find_lines_to_read(change, run.mutants, asked_for, set().union(*failing) if failing else None)
    lessons = lines_to_check(change, policy)
    return SpecResult(session, seal, run, change, policy, folder.checks, checks, requirements, to_read, lessons)
