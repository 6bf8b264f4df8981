"""A small Hugging Face Hub on loopback, for the real clients. It has no Xet and no multipart uploads."""

import contextlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qs, urlsplit

from tests.release.hub_server.hub import ANONYMOUS, Hub
from tests.release.hub_server.messages import Request


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, headers = urlsplit(self.path), {key.lower(): value for key, value in self.headers.items()}
        query = {key: values[-1] for key, values in parse_qs(url.query).items()}
        request = Request(url.path, query, headers, self.rfile.read(int(headers.get("content-length", 0))))
        if not (reply := self.server.hub.answer(self.command, request)):
            return
        with contextlib.suppress(ConnectionError):  # the client may have been killed
            self.send_response(reply.status)
            for key, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
                self.send_header(key, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64  # the clients open more connections at once than the default allows


@contextlib.contextmanager
def serving():
    """A running Hub. The client is pointed at it in this process and in any child."""
    from huggingface_hub import constants

    with Server(("127.0.0.1", 0), Handler) as server:
        hub = server.hub = Hub(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        switches = {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True, "HF_HUB_DISABLE_TELEMETRY": True}
        environment = {name: str(int(value)) for name, value in switches.items()}
        environment |= {
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": ANONYMOUS,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        files = f"{hub.url}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        try:
            with (
                mock.patch.dict(os.environ, environment),
                mock.patch.multiple(
                    constants, ENDPOINT=hub.url, HUGGINGFACE_CO_URL_TEMPLATE=files, **switches
                ),
            ):
                yield hub
        finally:
            hub.closed.set()
            server.shutdown()
