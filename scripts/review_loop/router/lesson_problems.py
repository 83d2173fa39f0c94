"""What a route reports about lessons that may not be read as their authors meant (R13)."""

from collections.abc import Collection, Iterator

from review_loop.core.change.change import Change
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE, LessonsFile, Problem, new_problems
from review_loop.core.lessons.parse import read_lessons
from review_loop.core.levels import Level
from review_loop.core.policy.policy import Policy, rule_file_error
from review_loop.core.text import count, list_first
from review_loop.router.route import RouteReason

_MOST_LISTED = 5


def misread_reasons(change: Change, parsed: LessonsFile) -> Iterator[RouteReason]:
    """Yield one reason for each level, however many misread passages there are."""
    for level in (Level.HIGH, Level.MEDIUM):
        covered = {
            each.problem: paths
            for each in parsed.misreadings
            if each.level is level
            and (paths := [file.path for file in change.files if any(map(each.paths.matches, file.names))])
        }
        if covered:
            paths = list(dict.fromkeys(path for each in covered.values() for path in each))
            where = list_first((f"{problem.path}:{problem.line}" for problem in covered), 2)
            text = f"A lesson that is not read as written may cover {list_first(paths, 2)}: see {where}"
            yield RouteReason("lesson", level, text, "R13", paths=tuple(paths))


def problems_for(parsed: LessonsFile, paths: Collection[str], lesson_ids: Collection[str]) -> list[str]:
    """List the problems of the lessons file, starting with those about these paths and lessons."""
    prefixes = tuple(f"{lesson_id} " for lesson_id in lesson_ids)
    near = [each.problem for each in parsed.misread_for(paths)]
    found = [
        *near,
        *(each for each in (*parsed.problems, *parsed.warnings) if each.text.startswith(prefixes)),
        *parsed.problems,
    ]
    return problem_lines(found)


def problem_lines(problems: list[Problem]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    lines = [str(problem) for problem in distinct[:_MOST_LISTED]]
    if len(distinct) > _MOST_LISTED:
        lines.append(f"the lessons have {count(len(distinct) - _MOST_LISTED, 'more problem')}")
    return lines


def problems_added_by(change: Change, policy: Policy) -> list[str]:
    """List what the change's own lessons file would get wrong once merged. Nothing in it is obeyed."""
    if LESSONS_FILE not in change.all_names or rule_file_error(change.head, LESSONS_FILE):
        return []
    parsed, old = interpret_lessons(read_lessons(change.head), change.head), policy.book
    added = new_problems((*parsed.problems, *parsed.warnings), (*old.problems, *old.warnings))
    return [f"in this change, {line}" for line in problem_lines(added)]
