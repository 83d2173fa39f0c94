"""`review-loop ledger miss`."""

from collections.abc import Sequence

import click

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Severity
from review_loop.core.findings.store import released_findings
from review_loop.core.git.refs import Refs
from review_loop.core.ledger.database import Ledger, now, open_ledger
from review_loop.core.ledger.worktrees import runs_of_other_worktrees
from review_loop.core.lines import format_range
from review_loop.core.options import RUN_NUMBER, current_repository, format_option, typed_place
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.text import count, shorten
from review_loop.lessons.own_words import require_person
from review_loop.panel import store
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.ledger.misses import Defect, check_place, nearby, record_miss
from review_loop.panel.ledger.numbers import refuse_if_renumbered
from review_loop.panel.ledger.report import miss_report
from review_loop.panel.ledger.reported_misses import MissComment, released_reports, report_miss
from review_loop.panel.receipt import review_result

_EXAMPLE = 'for example: shop/cart.py:12-14 --title "Skips the last item", or --pr NUMBER'


@click.command()
@click.argument("place", metavar="[PATH:A-B]", required=False)
@click.option("--title", help="The defect, in one line.")
@click.option(
    "--severity", type=click.Choice(list(map(str, Severity)), case_sensitive=False), default="bug", help="Default: bug."
)
@click.option(
    "--run",
    type=RUN_NUMBER,
    metavar="RUN",
    callback=refuse_if_renumbered,
    help="Default: the last run of the panel that had that file, or else the last.",
)
@click.option("--raw", metavar="ID|none", help="The raw finding that told of it. Default: by place and words.")
@click.option("--pr", "pull_request", metavar="NUMBER|URL", help="List this pull request's comments, from GitHub.")
@click.option("--confirm", type=int, metavar="ID", multiple=True, help="With --pr: this comment tells of a defect.")
@click.option("--by", metavar="WHO", help="Who confirmed it. Default: git config github.user, or user.name.")
@format_option
def miss(
    place: str | None,
    title: str | None,
    severity: str,
    run: int | None,
    raw: str | None,
    pull_request: str | None,
    confirm: tuple[int, ...],
    by: str | None,
    form: str,
) -> None:
    """Record a defect that a person confirmed and the panel missed, and work out where it was lost."""
    path, start, end = typed_place(place) if place else ("", None, None)
    defect = Defect(path, start or 0, end or 0, Severity(severity), shorten(title or "", 300))
    if pull_request:
        if run or raw or ((place or title) and len(confirm) != 1) or (place and not start):
            raise Failure("those options do not go together.", "with --pr, PATH:A-B and --title are for one --confirm")
        print_report(_from_comments(pull_request, confirm, defect, by), form, full=True)
        return
    if confirm or not (start and defect.title):
        raise Failure("a miss needs its lines and a title.", _EXAMPLE)
    repository = current_repository()
    person = require_person(repository, by)
    with open_ledger(repository, write=True) as opened:
        given, run = released_findings(opened), run or _last_here_with(opened, path) or store.latest_with(opened, path)
        review = store.released_review(opened, given, run)
        check_place(review, ReviewTools(repository, review, store.changed_files(opened, run)), defect)
        result = review_result(review, given.findings)
        recorded = record_miss(opened, result, defect, person, raw, now())
    print_report(miss_report(recorded, nearby(result, defect)), form)


def _last_here_with(opened: Ledger, path: str) -> int | None:
    """The last run of the panel that had this file and is not another working tree's."""
    query = "SELECT run FROM reviews JOIN runs ON run = runs.number JOIN pieces USING (run) WHERE replay_of IS NULL"
    rows, others = (
        opened.execute(f"{query} AND path = ? ORDER BY at DESC, run DESC", (path,)),
        runs_of_other_worktrees(opened),
    )
    return next((run for (run,) in rows.fetchall() if run not in others), None)


def _from_comments(typed: str, confirm: Sequence[int], given: Defect, by: str | None) -> Report:
    from review_loop.bot.missed_defects import remarks_on  # Its packages are installed on first use.

    repository, notes = current_repository(), {}
    remarks = remarks_on(Refs(repository), typed)
    for unknown in set(confirm) - {each.id for each in remarks}:
        raise Failure(f"that pull request has no comment {unknown}, so nothing was recorded.", "leave out --confirm")
    for each in (each for each in remarks if each.id in confirm):
        place = given[:3] if given.path else each.spot[1:]
        defect = Defect(*place, given.severity, given.title or each.title)
        reported = MissComment(
            each.url, require_person(repository, by), each.author, each.spot.commit, defect, each.body
        )
        notes[each.id] = report_miss(repository, reported).note
    with open_ledger(repository) as opened:
        known = {each.url for each in released_reports(opened, released_findings(opened))}
    items, documents = [], []
    for each in remarks:
        commit, path, start, end = each.spot
        is_confirmed, where = (
            each.url in known or each.id in notes,
            f"{path}:{format_range(start, end)}" if start else path,
        )
        said = f"{each.title} ({', '.join(filter(None, [each.author, where, 'confirmed' * is_confirmed]))})"
        items += [ReportItem(said, str(each.id), [notes.get(each.id, each.url)])] * (each.id in notes or not confirm)
        about = {"id": each.id, "url": each.url, "author": each.author, "title": each.title, "body": each.body}
        spot = {"commit": commit, "path": path, "start": start, "end": end}
        documents.append(about | spot | {"confirmed": is_confirmed, "note": notes.get(each.id)})
    headline = f"Confirmed {count(len(notes), 'comment')}." if notes else f"{count(len(remarks), 'comment')} to judge."
    step = "see `review-loop ledger list`." if notes else "have a person pick the real defects, and add --confirm ID."
    return Report(headline, [], [ReportSection("", items)], step if remarks else "nothing.", {"comments": documents})
