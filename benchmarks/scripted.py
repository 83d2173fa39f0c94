"""The tests' scripted model, for benchmarks of the panel. It says nothing of how well a real one reviews."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any

from clones import ENVIRONMENT

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from panel.wires import Server

NOTHING = '{"findings": []}'


@contextmanager
def scripted_model(brain: Callable[[Any], object]) -> Iterator[Server]:
    """Serve the model on loopback, and point both SDK back ends at it, so that no real key is used."""
    server = Server(brain)
    with ThreadingHTTPServer(("127.0.0.1", 0), server.handler()) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}"
        for name in [name for name in ENVIRONMENT if name.startswith(("ANTHROPIC_", "OPENAI_", "MODEL_"))]:
            del ENVIRONMENT[name]
        ENVIRONMENT.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="dummy")
        ENVIRONMENT.update(MODEL_BASE_URL=f"{url}/v1", REVIEW_MODEL="gpt-6-luna")
        yield server
        http.shutdown()
