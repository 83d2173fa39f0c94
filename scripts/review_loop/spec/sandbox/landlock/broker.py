"""The supervisor's thread that answers the system calls which seccomp passes on. Without it those calls fail."""

import errno
import functools
import select
import threading
from collections.abc import Callable, Mapping
from typing import Any

from review_loop.spec.sandbox.landlock import kernel, metadata, processes
from review_loop.spec.sandbox.landlock.request import SyscallRequest
from review_loop.spec.sandbox.landlock.shared_memory import SharedMemory
from review_loop.spec.sandbox.landlock.sockets import Sockets

# A handler returns the call's result, or None to let the kernel run the call. An OSError becomes the call's errno.
_Handler = Callable[[SyscallRequest], int | None]


def start_broker(listener: int, settings: Mapping[str, Any]) -> None:
    sockets = Sockets(settings["writable"], settings["ports"], settings["sockets"], settings["fixed_port"])
    shared_memory = SharedMemory(settings["shared_memory"])
    handlers: dict[str, _Handler] = {
        **dict.fromkeys(metadata.CALLS, functools.partial(metadata.change_metadata, settings["writable"])),
        **dict.fromkeys((*processes.SIGNALS, "prlimit64"), processes.check_target),
        **dict.fromkeys(("open", "openat"), shared_memory.open),
        **dict.fromkeys(("link", "linkat"), shared_memory.link),
        **dict.fromkeys(("unlink", "unlinkat"), shared_memory.unlink),
        "socket": sockets.create,
        "bind": sockets.bind,
        "connect": sockets.connect,
    }
    threading.Thread(target=_serve, args=(listener, handlers), daemon=True).start()


def _serve(listener: int, handlers: Mapping[str, _Handler]) -> None:
    kernel.drop_capabilities()  # So that the broker has no more privilege than the sandboxed process.
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        try:
            request = SyscallRequest(listener)
        except OSError:  # The caller was killed while it waited.
            continue
        if request.call == "connect":  # In its own thread: it can block on a server that is waiting for the broker.
            threading.Thread(target=_answer, args=(request, handlers[request.call]), daemon=True).start()
        else:
            _answer(request, handlers[request.call])


def _answer(request: SyscallRequest, handler: _Handler) -> None:
    try:
        request.answer(handler(request))
    except OSError as error:
        request.answer(0, error.errno or errno.EPERM)
    except (ValueError, OverflowError):
        request.answer(0, errno.EINVAL)
