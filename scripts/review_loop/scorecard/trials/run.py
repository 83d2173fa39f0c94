"""Running trials in a host. Only the answers are kept, and no agent works in the folder that holds them."""

import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.state import write_atomically
from review_loop.core.masking import mask
from review_loop.core.models.interface import ModelError, StopReason
from review_loop.core.models.program import HostProgram, find_program
from review_loop.core.output.terminal import print_note
from review_loop.install.demo.build import build_repository
from review_loop.scorecard.trials import key as keys
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.hosts import HOSTS, HostReply, HostRequest
from review_loop.scorecard.trials.key import ANSWER_FILE, FAILURE_FILE, KEY_FILE, TrialKey, TrialRun
from review_loop.scorecard.trials.prepare import copy_plugin, plugin_source

# The parts of the plugin's source that could give an answer away.
_REVEALING_PATHS = (".git", "README.md", "agents", "docs", "scripts", "skills", "test-repos", "tests/scorecard/trials")
_FATAL_STOPS = (StopReason.DENIED, StopReason.RATE_LIMIT)  # Every later run would fail in the same way.


def open_folder(root: Path, host: str, model: str | None, trial_names: Sequence[str], repeats: int) -> TrialKey:
    """Load or create the folder's key, add any runs that it lacks, and save it."""
    plugin_source()  # Fail before anything is written if the plugin's source is missing.
    if not find_program(host, root):
        raise Failure(f"there is no `{host}` on PATH.", "install it, or use `trials prepare` for another agent")
    if (root / KEY_FILE).exists():
        key = keys.load_key(root)
    else:
        keys.require_empty(root)
        key = TrialKey(runs=[], host=host, model=model)
    if (key.host, key.model) != (host, model):
        model_option = f" --model {key.model}" if key.model else ""
        made_by = f"--host {key.host}{model_option}" if key.host else "trials prepare"
        raise Failure(f"{root} holds the runs of `{made_by}`, and one table is of one agent.", "give another --folder")
    existing = {run.slot for run in key.runs}
    key.runs += [run for run in keys.plan_runs(trial_names, repeats) if run.slot not in existing]
    keys.save_key(root, key)
    return key


def run_all(
    root: Path, key: TrialKey, trials: Mapping[str, SkillTrial], runs: Sequence[TrialRun], jobs: int, timeout: float
) -> None:
    """Save each run's answer or failure, and note in the key which models answered."""
    assert key.host
    ask = HOSTS[key.host]

    def make_request(run: TrialRun) -> HostRequest:
        trial = trials[run.scenario]
        repository = Path(mkdtemp(dir=work), trial.scenario.repo.name)
        build_repository(trial.scenario, repository, with_lessons=run.with_lessons, today=date.today())
        skill, must_look = trial.skill if run.with_skill else None, "secret" not in trial.answers
        return HostRequest(trial.request, repository, skill, plugin, key.model, hidden, environment, must_look)

    def answer(run: TrialRun, request: HostRequest) -> HostReply:
        try:
            reply = ask(program, request)
        finally:
            shutil.rmtree(request.repository.parent, ignore_errors=True)
        if not reply.text.strip():
            raise ModelError(StopReason.MALFORMED, f"{key.host} ended with no reply")
        write_atomically(run.folder(root) / ANSWER_FILE, mask(reply.text) + "\n")
        (run.folder(root) / FAILURE_FILE).unlink(missing_ok=True)
        return reply

    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        ThreadPoolExecutor(jobs) as pool,
        closing(HostProgram(key.host, timeout, root)) as program,  # Closed first, to end the runs that the pool awaits.
    ):
        plugin, environment = copy_plugin(Path(scratch).resolve() / "pack"), _environment(Path(scratch))
        (work := plugin.with_name("work")).mkdir()
        hidden = [root, work, *(plugin_source() / name for name in _REVEALING_PATHS)]
        _install_dependencies(plugin, environment, root)
        requests = list(map(make_request, runs))  # Before any thread starts, since a build swaps `os.environ`.
        futures = {pool.submit(answer, run, request): run for run, request in zip(runs, requests, strict=True)}
        try:
            for number, future in enumerate(as_completed(futures), 1):
                progress = f"[{number}/{len(runs)}] {futures[future].name}"
                try:
                    key.answered_by = sorted({*key.answered_by, *future.result().models})
                    keys.save_key(root, key)
                    print_note(f"{progress}: answered")
                except ModelError as error:
                    write_atomically(futures[future].folder(root) / FAILURE_FILE, f"{error.stop}: {error.note}\n")
                    print_note(f"{progress}: {error.stop}: {error.note}")
                    if error.stop in _FATAL_STOPS:
                        break
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _environment(scratch: Path) -> dict[str, str]:
    """Return variables that hide the user's own review-loop, its state and their git settings from the agent."""
    folders = [Path(entry) for entry in os.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(entry)]
    path = [_without_review_loop(folder, scratch / f"bin{number}") for number, folder in enumerate(folders)]
    cache_names = filter(os.environ.get, ("REVIEW_LOOP_CACHE", "XDG_CACHE_HOME"))
    caches = {name: os.path.abspath(os.path.expanduser(os.environ[name])) for name in cache_names}
    cleared = {"PYTHONPATH": "", "REVIEW_LOOP_HOME": "", "GIT_CONFIG_GLOBAL": os.devnull}
    return {"PATH": os.pathsep.join(map(str, path)), **caches, **cleared}


def _without_review_loop(folder: Path, substitute: Path) -> Path:
    """If this PATH folder holds `review-loop`, return a substitute with links to all its other programs."""
    if not shutil.which("review-loop", path=folder):
        return folder
    substitute.mkdir()
    for program in folder.iterdir():
        if program.stem != "review-loop":
            (substitute / program.name).symlink_to(program)
    return substitute


def _install_dependencies(plugin: Path, environment: Mapping[str, str], root: Path) -> None:
    """Run the launcher once so that it installs its dependencies, which a sandboxed agent could not do."""
    if not find_program("python3", root):
        raise Failure("there is no `python3` on PATH, and the skills call it.", "install Python 3.11 or later")
    with closing(HostProgram("python3", 900, root)) as python:
        output, errors = python.run([str(plugin / "scripts/review-loop"), "--version"], "", plugin, environment)
    if not output.startswith("review-loop"):
        raise Unfinished(f"the copy of the plugin does not start: {errors}", "run `review-loop doctor`")
