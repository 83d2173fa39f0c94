"""Running commands in a scratch copy."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from review_loop.fence import bubblewrap, relay
from review_loop.fence.copy import Copy
from review_loop.fence.environment import clean_environment, is_within, search_path
from review_loop.fence.isolation import find_isolation
from review_loop.fence.limits import Ended, Limits
from review_loop.fence.process import PYTHON, Launch, Process
from review_loop.fence.services import Service, require_running


class Fence:
    """Inside bubblewrap a command sees the system's folders, those on PATH, `readable` and the copy, and nothing else.

    Every path is the same inside as outside. `readable` may be added to at any time.
    """

    def __init__(self, copy: Copy, readable: Iterable[Path] = (), services: Sequence[Service] = ()) -> None:
        self.copy = copy
        self.isolation = find_isolation()
        self.readable = [*readable, *(path for path in search_path() if not is_within(path, copy.checkout))]
        self._bubblewrap = bubblewrap.try_bubblewrap().program
        self._ports = [service for service in services if isinstance(service, int)]
        self._running: set[Process] = set()
        for service in services:
            require_running(service)
        self.readable += [Path(service) for service in services if isinstance(service, str)]
        if self._ports:
            self.readable += [Path(relay.__file__), Path(PYTHON), Path(sys.base_prefix)]

    def environment(self, names: Iterable[str] = ()) -> dict[str, str]:
        """Harmless variables and those named, with a scratch home and temporary folder."""
        return clean_environment(self.copy, names)

    def run(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits) -> Ended:
        """Run a command to its end, with no stdin. Nothing that it started is left."""
        with self._start(argv, folder, env, limits, pipes=False) as process:
            return process.wait()

    def start(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits) -> Process:
        """Start a long-lived command with pipes. The limits cover its whole life and all its forks together."""
        return self._start(argv, folder, env, limits, pipes=True)

    def stop(self) -> None:
        """End whatever is running, from any thread."""
        for process in list(self._running):
            process.stop()

    def _start(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: Limits, pipes: bool) -> Process:
        launch = Launch(argv, folder, env, limits)
        if self._bubblewrap:
            wrapper = bubblewrap.wrapper(self._bubblewrap, self.copy, folder, self.readable)
            launch = launch._replace(wrapper=wrapper, ports=self._ports)
        process = Process(launch, self.copy.private, pipes)
        self._running = {process, *(each for each in self._running if each.is_running)}
        return process
