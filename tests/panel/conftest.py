import gc
import signal
import threading
from http.server import ThreadingHTTPServer

import pytest

from hosts.conftest import programs, source, start  # noqa: F401
from panel.scripts import panel
from panel.wires import Server

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def _ctrl_c_works():
    """A shell's background job ignores it, and so would each process that a test starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(autouse=True)
def _seldom_collected():
    """As the command line has it in a process of its own."""
    before = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*before)


@pytest.fixture
def model(monkeypatch):
    """A scripted model on loopback, which the anthropic back end uses. `model.use("openai")` adds the other."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)  # Each client would parse it, for a server with no TLS.
    server = Server(panel())
    with ThreadingHTTPServer(("127.0.0.1", 0), server.handler()) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        server.url, server.key = f"http://127.0.0.1:{http.server_port}", KEY

        def use(backend, name="gpt-6-luna"):
            anthropic = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": KEY}
            openai = {"MODEL_BASE_URL": f"{server.url}/v1", "MODEL_API_KEY": KEY, "REVIEW_MODEL": name}
            for variable, value in (anthropic if backend == "anthropic" else openai).items():
                monkeypatch.setenv(variable, value)

        server.use = use
        use("anthropic")
        yield server
        server.over.set()
        http.shutdown()
    assert not server.crashes
