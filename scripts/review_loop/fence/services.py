"""The local servers that a project's tests need."""

import socket
from pathlib import Path

from review_loop.errors import Unfinished

Service = int | str  # A loopback port, or the path of a unix socket.


def require_running(service: Service) -> None:
    name = f"port {service}" if isinstance(service, int) else service
    try:
        if isinstance(service, int):
            socket.create_connection(("localhost", service), 5).close()
        elif not Path(service).is_socket():
            raise FileNotFoundError
    except PermissionError:
        raise Unfinished(
            f"the tests need the service at {name}, and this sandbox allows no connection.",
            "approve running this command outside the sandbox",
        ) from None
    except OSError:
        raise Unfinished(
            f"the tests need a service at {name}, and none is there.", "start it, then run this again"
        ) from None
