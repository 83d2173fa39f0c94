"""Forking, and watching a fork until it answers."""

from __future__ import annotations

import contextlib
import json
import os
import random
import select
import signal
import time
from typing import Any


def fork() -> tuple[int, int]:
    """Return the child's id (0 in the child, which leads a new process group), and this end of a pipe from it."""
    reading, writing = os.pipe()
    state = random.getstate()
    child = os.fork()
    os.close(writing if child else reading)
    if not child:
        os.setpgid(0, 0)
        random.setstate(state)  # Python seeds it anew in a child, which would undo a seed that the tests have set.
    return child, reading if child else writing


def send(descriptor: int, message: object) -> None:
    data = json.dumps(message).encode() + b"\n"
    while data:
        data = data[os.write(descriptor, data) :]


def watch(child: int, pipe: int, seconds: float) -> dict[str, Any]:
    """Read the name of each test as the child starts it, and at last its answer. Then kill its whole group."""
    deadline, received, status = time.monotonic() + seconds, bytearray(), None
    while not received.endswith(b"}\n") and time.monotonic() < deadline:
        if select.select([pipe], [], [], 0.05)[0]:
            data = os.read(pipe, 1 << 20)
            received += data
            if data:
                continue
        if status is not None:
            break
        # What the child started can hold the pipe open, so the end of the pipe is not waited for.
        found, code = os.waitpid(child, os.WNOHANG)
        status = code if found else None
    os.close(pipe)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if status is None:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    messages = [json.loads(line) for line in received.split(b"\n")[:-1]]
    answer = messages.pop() if messages and isinstance(messages[-1], dict) else {}
    timed_out = status is None or (os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF)
    return {"state": "timeout" if timed_out else "failed", "ran": messages, **answer}
