"""Keep chosen loopback ports reachable from a sandbox that has its own, empty network.

Run as a program inside the sandbox, it listens on those ports, hands the sockets out to the supervisor, and becomes
the command. The supervisor, which is outside, joins each connection to the real port.
"""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable

_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}

if sys.platform == "linux":

    def serve() -> int:
        """Start the supervisor's half of the relay, and return the descriptor that the sandboxed half needs."""
        outer, inner = socket.socketpair()
        _in_background(_receive, outer)
        return inner.detach()

    def _receive(channel: socket.socket) -> None:
        with channel:  # Read only once, before code under review runs, so that code cannot ask for other ports.
            for descriptor in socket.recv_fds(channel, 1, 250)[1]:
                _in_background(_accept, socket.socket(fileno=descriptor))

    def _accept(listener: socket.socket) -> None:
        port = listener.getsockname()[1]
        while True:
            with contextlib.suppress(OSError):
                _in_background(_join, listener.accept()[0], port)

    def _join(client: socket.socket, port: int) -> None:
        with client:
            for address in _LOOPBACK.values():
                with contextlib.suppress(OSError), socket.create_connection((address, port)) as service:
                    for end in (client, service):
                        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    answers = _in_background(_pump, service, client)
                    _pump(client, service)
                    answers.join()
                    return

    def _pump(source: socket.socket, target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
        thread = threading.Thread(target=work, args=arguments, daemon=True)
        thread.start()
        return thread

    def _enter(descriptor: str, ports: str, *argv: str) -> None:
        listeners = []
        for port in ports.split(","):
            for family, address in _LOOPBACK.items():
                with contextlib.suppress(OSError):  # There may be no IPv6.
                    listeners.append(socket.create_server((address, int(port)), family=family))
        with socket.socket(fileno=int(descriptor)) as channel:
            socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
        try:
            os.execvp(argv[0], argv)
        except OSError as error:
            print(f"cannot run {argv[0]}: {error.strerror}", file=sys.stderr)
            sys.exit(127)

    if __name__ == "__main__":
        _enter(*sys.argv[1:])
