"""What a route says of lessons that may not be read as their authors meant (R13)."""

from collections.abc import Collection, Iterator

from review_loop.core.change.change import Change
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE, LessonsFile, Problem, new_problems
from review_loop.core.lessons.parse import read_lessons
from review_loop.core.levels import Level
from review_loop.core.policy.policy import Policy, rule_file_error
from review_loop.core.text import count, list_first
from review_loop.router.route import RouteReason

MOST_TOLD = 5


def misread_reasons(change: Change, book: LessonsFile) -> Iterator[RouteReason]:
    """One for each level, however many passages there are."""
    for level in (Level.HIGH, Level.MEDIUM):
        covered = {
            each.problem: paths
            for each in book.misreadings
            if each.level is level
            and (paths := [file.path for file in change.files if any(map(each.paths.matches, file.names))])
        }
        if covered:
            paths = list(dict.fromkeys(path for each in covered.values() for path in each))
            where = list_first((f"{problem.path}:{problem.line}" for problem in covered), 2)
            text = f"A lesson that is not read as written may cover {list_first(paths, 2)}: see {where}"
            yield RouteReason("lesson", level, text, "R13", paths=tuple(paths))


def problems_for(book: LessonsFile, paths: Collection[str], lessons: Collection[str]) -> list[str]:
    """What is wrong where it matters to these paths, which these lessons cover. The nearest comes first."""
    about = tuple(f"{identity} " for identity in lessons)
    near = [each.problem for each in book.misread_for(paths)]
    found = [*near, *(each for each in (*book.problems, *book.warnings) if each.text.startswith(about)), *book.problems]
    return problem_lines(found)


def problem_lines(problems: list[Problem]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    lines = [str(problem) for problem in distinct[:MOST_TOLD]]
    if len(distinct) > MOST_TOLD:
        lines.append(f"the lessons have {count(len(distinct) - MOST_TOLD, 'more problem')}")
    return lines


def problems_added_by(change: Change, policy: Policy) -> list[str]:
    """What the change's own lessons file would get wrong once merged. Nothing in it is obeyed."""
    if LESSONS_FILE not in change.all_names or rule_file_error(change.head, LESSONS_FILE):
        return []
    book, old = interpret_lessons(read_lessons(change.head), change.head), policy.book
    brought = new_problems((*book.problems, *book.warnings), (*old.problems, *old.warnings))
    return [f"in this change, {line}" for line in problem_lines(brought)]
