"""`review-loop doctor`."""

import sys
from datetime import date
from pathlib import Path

import click

from review_loop.cli.common import emit, format_option, policy_option
from review_loop.hosts.doctor import examine
from review_loop.render.report import Item, Report, Section
from review_loop.text import count


@click.command()
@policy_option
@format_option
def doctor(policy_ref: str | None, form: str) -> None:
    """Check the install, the clone and the policy. Exits 1 if something is broken."""
    checks = examine(Path.cwd(), policy_ref, date.today())
    failed = sum(check.status == "failed" for check in checks)
    items = [Item(f"{c.name}: {c.text}", f"{c.status:7}", [f"Fix: {c.fix}"] if c.fix else []) for c in checks]
    headline = f"FAILED: {count(failed, 'thing')} to fix." if failed else "OK: review-loop can work here."
    step = "apply the fixes, then run this again." if failed else "run `review-loop route` on a change."
    document = {"passed": not failed, "checks": [check._asdict() for check in checks]}
    emit(Report(headline, [], [Section("", items)], step, document), form)
    sys.exit(1 if failed else 0)
