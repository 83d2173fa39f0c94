"""What a route says of lessons that may not be read as their authors meant (R13)."""

from collections.abc import Collection, Iterator

from review_loop.change.model import Change
from review_loop.lessons.meaning import as_meant
from review_loop.lessons.model import LESSONS_FILE, Book, Problem, new_problems
from review_loop.lessons.parse import read_book
from review_loop.levels import Level
from review_loop.policy.load import Policy, fault_in
from review_loop.routing.model import Reason
from review_loop.text import count, some

MOST_TOLD = 5


def misread_reasons(change: Change, book: Book) -> Iterator[Reason]:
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
            where = some((f"{problem.path}:{problem.line}" for problem in covered), 2)
            text = f"A lesson that is not read as written may cover {some(paths, 2)}: see {where}"
            yield Reason("lesson", level, text, "R13", paths=tuple(paths))


def problems_for(book: Book, paths: Collection[str], lessons: Collection[str]) -> list[str]:
    """What is wrong where it matters to these paths, which these lessons cover. The nearest comes first."""
    about = tuple(f"{identity} " for identity in lessons)
    near = [each.problem for each in book.misread_for(paths)]
    found = [*near, *(each for each in (*book.problems, *book.warnings) if each.text.startswith(about)), *book.problems]
    return told(found)


def told(problems: list[Problem]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    lines = [str(problem) for problem in distinct[:MOST_TOLD]]
    if len(distinct) > MOST_TOLD:
        lines.append(f"the lessons have {count(len(distinct) - MOST_TOLD, 'more problem')}")
    return lines


def brought_by(change: Change, policy: Policy) -> list[str]:
    """What the change's own lessons file would get wrong once merged. Nothing in it is obeyed."""
    if LESSONS_FILE not in change.all_names or fault_in(change.head, LESSONS_FILE):
        return []
    book, old = as_meant(read_book(change.head), change.head), policy.book
    brought = new_problems((*book.problems, *book.warnings), (*old.problems, *old.warnings))
    return [f"in this change, {line}" for line in told(brought)]
