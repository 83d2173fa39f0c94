"""A lesson in JSON, the same in every document that holds one."""

from review_loop.core.lessons.health import CheckedLesson


def lesson_document(checked: CheckedLesson, ask: str | None) -> dict[str, object]:
    lesson = checked.lesson
    return {
        "id": lesson.id,
        "title": lesson.title,
        "kind": lesson.kind,
        "why": lesson.why,
        "state": checked.state,
        "scope": list(lesson.scope.patterns),
        "taught_by": lesson.taught_by,
        "owners": list(lesson.owners),
        "ask": ask,
        "expires": lesson.expires and str(lesson.expires),
        "line": lesson.line,
        "evidence": [
            {"state": each.state, "path": each.path, "start": each.start, "end": each.end}
            | ({"note": each.note, "fix": each.fix} if each.note else {})
            | ({} if each.state.is_fresh else {"then": list(each.then), "now": list(each.now)})
            for each in checked.evidence
        ],
    }
