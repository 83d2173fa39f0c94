"""Running trials in a host. Only the answers are kept, and no agent works where they are."""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from datetime import date
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.state import write_atomically
from review_loop.core.masking import mask
from review_loop.core.models.interface import ModelError, StopReason
from review_loop.core.models.program import HostProgram, find_program
from review_loop.install.demo.build import build_repository
from review_loop.scorecard.trials.catalogue import SkillTrial, find_trials
from review_loop.scorecard.trials.grade import grade_folder
from review_loop.scorecard.trials.hosts import HOSTS, HostReply, HostRequest
from review_loop.scorecard.trials.key import (
    ANSWER_FILE,
    FAILURE_FILE,
    KEY_FILE,
    TrialKey,
    TrialRun,
    load_key,
    plan_runs,
    require_empty,
    save_key,
)
from review_loop.scorecard.trials.plugin_copy import copy_plugin, plugin_source

_TELLING = (".git", "README.md", "agents", "docs", "scripts", "skills", "test-repos", "tests/scorecard/trials")
_FUTILE = (StopReason.DENIED, StopReason.RATE_LIMIT)  # Every later run would fail in the same way.


def open_folder(top: Path, host: str, model: str | None, trials: Sequence[SkillTrial], repeats: int) -> TrialKey:
    """A new key, or the folder's own with any runs that it lacks."""
    plugin_source()
    if not find_program(host, top):
        raise Failure(f"there is no `{host}` on PATH.", "install it, or use `trials prepare` for another agent")
    if (top / KEY_FILE).exists():
        key = load_key(top)
    else:
        require_empty(top)
        key = TrialKey((), host, model)
    if (key.host, key.model) != (host, model):
        made = f"--host {key.host}" + f" --model {key.model}" * bool(key.model) if key.host else "trials prepare"
        raise Failure(f"{top} holds the runs of `{made}`, and one table is of one agent.", "give another --folder")
    known = {run.place for run in key.runs}
    key = key._replace(runs=(*key.runs, *(run for run in plan_runs(trials, repeats) if run.place not in known)))
    save_key(top, key)
    return key


def unanswered(top: Path, key: TrialKey, trials: Sequence[SkillTrial], repeats: int) -> list[TrialRun]:
    """An answer that cannot be graded is none, or running again would never mend it."""
    names = {trial.name for trial in trials}
    asked = [run for run in key.runs if run.scenario in names and run.number <= repeats]
    return [each.run for each in grade_folder(top, asked, trials) if not each.grades]


def run_all(
    top: Path, key: TrialKey, runs: Sequence[TrialRun], jobs: int, timeout: float, tell: Callable[[TrialRun, str], None]
) -> TrialKey:
    assert key.host
    ask, trials = HOSTS[key.host], {trial.name: trial for trial in find_trials([run.scenario for run in runs])}

    def attempt(run: TrialRun) -> HostReply:
        trial = trials[run.scenario]
        with _scratch(work) as folder:
            repository = Path(folder).resolve() / trial.scenario.repo.name
            build_repository(trial.scenario, repository, with_lessons=run.with_lessons, today=date.today())
            skill = trial.skill if run.with_skill else None
            must_look = "secret" not in trial.answers
            job = HostRequest(trial.request, repository, skill, pack, key.model, hidden, environment, must_look)
            answer = ask(program, job)
        if not answer.text.strip():
            raise ModelError(StopReason.MALFORMED, f"{key.host} ended with no reply")
        write_atomically(run.folder(top) / ANSWER_FILE, mask(answer.text) + "\n")
        (run.folder(top) / FAILURE_FILE).unlink(missing_ok=True)
        return answer

    # The program is closed first, which ends the runs that the pool would wait for.
    with (
        _scratch() as scratch,
        ThreadPoolExecutor(jobs) as pool,
        closing(HostProgram(key.host, timeout, top)) as program,
    ):
        pack, environment = copy_plugin(Path(scratch).resolve() / "pack"), _environment(Path(scratch))
        work = pack.with_name("work")
        work.mkdir()
        hidden = [top, work, *(plugin_source() / name for name in _TELLING)]
        _set_up(pack, environment, top)
        started = {pool.submit(attempt, run): run for run in runs}
        try:
            for future in as_completed(started):
                run = started[future]
                try:
                    key = key._replace(answered_by=tuple(sorted({*key.answered_by, *future.result().models})))
                    save_key(top, key)
                    tell(run, "answered")
                except ModelError as fault:
                    write_atomically(run.folder(top) / FAILURE_FILE, f"{fault.stop}: {fault.note}\n")
                    tell(run, f"{fault.stop}: {fault.note}")
                    if fault.stop in _FUTILE:
                        break
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return key


def _scratch(within: Path | None = None) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(dir=within, ignore_cleanup_errors=True)


def _environment(scratch: Path) -> dict[str, str]:
    folders = [Path(each) for each in os.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(each)]
    path = [_without_us(each, scratch / f"bin{number}") for number, each in enumerate(folders)]
    cache = {
        name: os.path.abspath(os.path.expanduser(os.environ[name]))
        for name in ("REVIEW_LOOP_CACHE", "XDG_CACHE_HOME")
        if os.environ.get(name)
    }
    unset = {"PYTHONPATH": "", "REVIEW_LOOP_HOME": "", "GIT_CONFIG_GLOBAL": os.devnull}
    return {"PATH": os.pathsep.join(map(str, path)), **cache, **unset}


def _without_us(folder: Path, stand_in: Path) -> Path:
    """The folder that holds `review-loop` often holds Python or the host too."""
    if not shutil.which("review-loop", path=folder):
        return folder
    stand_in.mkdir()
    for each in folder.iterdir():
        if each.stem != "review-loop":
            (stand_in / each.name).symlink_to(each)
    return stand_in


def _set_up(pack: Path, environment: Mapping[str, str], top: Path) -> None:
    """A first run installs dependencies, which a confined agent could not."""
    if not find_program("python3", top):
        raise Failure("there is no `python3` on PATH, and the skills call it.", "install Python 3.11 or later")
    with closing(HostProgram("python3", 900, top)) as python:
        printed, complaint = python.run([str(pack / "scripts/review-loop"), "--version"], "", pack, environment)
    if not printed.startswith("review-loop"):
        raise Unfinished(f"the copy of the plugin does not start: {complaint}", "run `review-loop doctor`")
