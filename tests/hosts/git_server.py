"""A repository served over HTTP, because neither host installs from a file:// URL."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler


def git_handler(repository):
    """Serves `repository`, read-only, as /review-loop.git."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            request = {
                "PATH": os.environ["PATH"],
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "PATH_TRANSLATED": f"{repository}/.git{path.removeprefix('/review-loop.git')}",
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            done = subprocess.run(["git", "http-backend"], env=request, input=body, capture_output=True)
            self.send_response(404 if done.stdout.startswith(b"Status:") else 200)
            self.flush_headers()
            self.wfile.write(done.stdout)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    return Handler
