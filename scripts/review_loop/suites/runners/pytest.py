"""pytest."""

import re

from review_loop.fence.limits import Ended
from review_loop.suites.junit import cause_first, read_junit
from review_loop.suites.results import Case, Outcome
from review_loop.suites.runners.base import REPORT, Driver, Reading, Selection

_NO_TESTS = 5
_TAKES_A_PATH = "-c -k -m -p --ignore --ignore-glob --deselect --rootdir --confcutdir --config-file --cov --cov-config"


class Pytest(Driver):
    def base(self) -> list[str]:
        return self._start(Selection())

    def prepare(self, selection: Selection) -> list[str]:
        return [
            *self._start(selection),
            "-p", "review_loop_ids", f"--junit-xml={self.site.copy.notes / REPORT}", "-o", "junit_family=xunit1",
            f"--rootdir={self.site.folder}", "--continue-on-collection-errors", "--tb=short", "--color=no",
            f"--maxfail={int(selection.stop_at_first)}",
            *(f"./{target}" for target in (*map(self.package.inside, selection.files), *selection.ids)),
        ]  # fmt: skip

    def read(self, ended: Ended, selection: Selection) -> Reading:
        cases = read_junit(self.site.copy.read_note(REPORT))
        if cases is None and (broken := re.search(r"Error while loading conftest '(.*)'", ended.output)):
            file = self.site.from_top(broken[1])
            return Reading(
                [Case(self.package.inside(file), file, "", Outcome.UNBUILT, cause_first(ended.output))], ended.code
            )
        found = [self._case(case) for case in cases or () if case.id]
        is_missing = not found and re.search(r"^ERROR: (?:file or directory )?not found", ended.output, re.MULTILINE)
        return Reading(found, 0 if ended.code == _NO_TESTS or is_missing else ended.code)

    def _start(self, selection: Selection) -> list[str]:
        # A project's coverage threshold would fail every run of only some tests.
        quiet = ["--no-cov"] if "pytest_cov" in self.site.python_packages else []
        options = self.options(selection, _TAKES_A_PATH.split())
        return [str(self.site.programs["python"]), "-m", "pytest", *options, *quiet]

    def _case(self, case: Case) -> Case:
        if case.outcome == Outcome.UNBUILT or case.message.startswith("collection skipped"):
            return case._replace(id=case.file or case.id, file=self.site.from_top(case.file), name="")
        path, _, name = case.id.partition("::")
        return case._replace(file=self.site.from_top(path), name=name)
