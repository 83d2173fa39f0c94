"""vitest and jest, whose reports have one shape."""

import json
import re
from collections.abc import Iterator
from typing import Any

from review_loop.errors import Failure
from review_loop.fence.limits import Ended
from review_loop.suites.results import Case, Outcome
from review_loop.suites.runners.base import REPORT, Driver, Reading, Selection, narrowed
from review_loop.suites.toolchains.node import module_folders

_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_TAKES_A_PATH = "-c -r -t --config --root --rootDir --roots --dir --project --projects --exclude --workspace"
_OURS = r"--(?:coverage|collectCoverage|watch(?:All)?|ui|run|bail|passWithNoTests|outputFile|typecheck)(?:[.=].*)?"
_LONGEST_PATTERN = 20_000


class _JavaScript(Driver):
    script: str

    def start(self, selection: Selection, *command: str) -> list[str]:
        name = self.package.runner
        script = next((path for each in module_folders(self.site) if (path := each / self.script).is_file()), None)
        if "node" not in self.site.programs:
            raise Failure(f"the tests run on {name}, and Node.js was not found.", "install it, and put it on PATH")
        if script is None:
            raise Failure(
                f"{name} is not installed for {self.package.folder or 'this repository'}.",
                "install the project's dependencies into node_modules, as with: npm install",
            )
        return [str(self.site.programs["node"]), str(script), *command, *self._typed(selection)]

    def chosen(self, selection: Selection) -> list[str]:
        files = [*selection.files, *(each.partition("::")[0] for each in selection.ids)]
        names = [each.partition("::")[2] for each in selection.ids]
        pattern = "|".join(re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", name) for name in names)
        by_name = not selection.files and all(names) and 0 < len(pattern) < _LONGEST_PATTERN
        paths = (str(self.site.copy.root / file) for file in dict.fromkeys(files))
        return [*paths, *([f"--testNamePattern=^ ?({pattern})$"] if by_name else [])]

    def read(self, ended: Ended, selection: Selection) -> Reading:
        try:
            report = json.loads(self.site.copy.read_note(REPORT) or b"")
            cases = [case for file in report["testResults"] for case in self._cases(file)]
        except (ValueError, LookupError, TypeError):
            return Reading([], ended.code)
        return narrowed(cases, ended, selection)

    def _typed(self, selection: Selection) -> Iterator[str]:
        words = self.options(selection, _TAKES_A_PATH.split())
        for before, word in zip(["", *words], words, strict=False):
            if not (re.fullmatch(_OURS, word) or (before == "--bail" and word.isdigit())):
                yield word

    def _cases(self, file: dict[str, Any]) -> Iterator[Case]:
        path, tests = self.site.from_top(file["name"]), file["assertionResults"]
        for test in tests:
            name = " ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
            outcome, message = _OUTCOMES.get(test["status"], Outcome.SKIPPED), "\n".join(test["failureMessages"] or ())
            yield Case(f"{path}::{name}", path, name, outcome, message, (test.get("duration") or 0) / 1000)
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            message = (file.get("message") or "").replace("● Test suite failed to run", "")
            yield Case(path, path, "", Outcome.ERROR if tests else Outcome.UNBUILT, message)


class Vitest(_JavaScript):
    script = "vitest/vitest.mjs"

    def base(self) -> list[str]:
        return self.start(Selection(), "run")

    def prepare(self, selection: Selection) -> list[str]:
        return [
            *self.start(selection, "run"), *self.chosen(selection),
            "--reporter=dot", "--reporter=json", f"--outputFile.json={self.site.copy.notes / REPORT}",
            "--typecheck.enabled=false",  # It writes into vitest's own folder, and tests no behaviour.
            "--coverage.enabled=false", "--passWithNoTests", f"--bail={int(selection.stop_at_first)}",
        ]  # fmt: skip


class Jest(_JavaScript):
    script = "jest/bin/jest.js"

    def base(self) -> list[str]:
        return self.start(Selection())

    def prepare(self, selection: Selection) -> list[str]:
        return [
            *self.start(selection), *([] if selection.is_all else ["--runTestsByPath", *self.chosen(selection)]),
            "--reporters=default", f"--reporters={self.site.copy.notes / 'node/jest-reporter.cjs'}",
            "--coverage=false", "--watchman=false", "--passWithNoTests", f"--bail={int(selection.stop_at_first)}",
        ]  # fmt: skip
