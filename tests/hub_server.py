"""A small Hugging Face Hub on loopback, for the real client. A route is a method and a line in ROUTES."""

import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qs, unquote, urlsplit

PAGE = 3  # so that a listing of any size has several


class Refusal(Exception):
    def __init__(self, status, code=None):
        self.reply = Reply(
            json.dumps({"error": code}).encode(), status, {"X-Error-Code": code} if code else {}
        )


@dataclass
class Reply:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)  # hash -> {path: content}
    branches: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    token: str | None = None  # makes it private

    def commit(self, changes, branch="main"):
        """A content of None deletes its file."""
        parent = self.branches.get(branch)
        files = {**self.commits.get(parent, {}), **changes}
        commit = hashlib.sha1(repr((parent, sorted(changes.items()))).encode()).hexdigest()
        self.commits[commit] = {path: content for path, content in files.items() if content is not None}
        self.branches[branch] = commit
        return commit

    def resolve(self, revision):
        commit = self.branches.get(revision) or self.tags.get(revision) or revision
        if commit not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return commit


class Hub:
    def __init__(self, url):
        self.url, self.repositories, self.requests = url, {}, []

    def create(self, name, **settings):
        return self.repositories.setdefault(name, Repository(**settings))

    def answer(self, method, request):
        self.requests.append((method, request.path))
        for methods, pattern, route in ROUTES:
            if method in methods.split() and (match := re.fullmatch(pattern, request.path)):
                return route(self, request, *(unquote(group or "") for group in match.groups()))
        raise Refusal(404)

    def repository(self, request, name):
        found = self.repositories.get(name)
        if not found or (found.token and request.headers.get("authorization") != f"Bearer {found.token}"):
            raise Refusal(401, "RepoNotFound")
        return found

    def info(self, request, name, revision):
        repository = self.repository(request, name)
        commit = repository.resolve(revision or "main")
        siblings = [{"rfilename": path} for path in sorted(repository.commits[commit])]
        return as_json({"id": name, "sha": commit, "private": bool(repository.token), "siblings": siblings})

    def tree(self, request, name, revision, folder):
        repository, prefix = self.repository(request, name), f"{folder}/".lstrip("/")
        recursive = request.query.get("recursive", "").lower() in ("true", "1")
        items = {}
        for path, content in sorted(repository.commits[repository.resolve(revision)].items()):
            steps = path.removeprefix(prefix).split("/") if path.startswith(prefix) else []
            for depth in range(1, len(steps if recursive else steps[:1]) + 1):
                kind, size = ("file", len(content)) if depth == len(steps) else ("directory", 0)
                place = prefix + "/".join(steps[:depth])
                items.setdefault(place, {"type": kind, "path": place, "size": size, "oid": blob_id(content)})
        if folder and not items:
            raise Refusal(404, "EntryNotFound")
        start = int(request.query.get("cursor", 0))
        more = f'<{self.url}{request.path}?recursive={recursive}&cursor={start + PAGE}>; rel="next"'
        return as_json(
            [*items.values()][start : start + PAGE], {"Link": more} if len(items) > start + PAGE else {}
        )

    def file(self, request, name, revision, path):
        repository = self.repository(request, name)
        commit = repository.resolve(revision)
        if (content := repository.commits[commit].get(path)) is None:
            raise Refusal(404, "EntryNotFound")
        headers = {"X-Repo-Commit": commit, "ETag": f'"{blob_id(content)}"', "Accept-Ranges": "bytes"}
        if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))):
            return Reply(content, headers=headers)
        first, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
        headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
        return Reply(content[first : last + 1], 206, headers)


NAME = r"([^/]+/[^/]+)"
ROUTES = [
    ("GET", rf"/api/datasets/{NAME}(?:/revision/([^/]+))?", Hub.info),
    ("GET", rf"/api/datasets/{NAME}/tree/([^/]+)(?:/(.*))?", Hub.tree),
    ("GET HEAD", rf"/datasets/{NAME}/resolve/([^/]+)/(.+)", Hub.file),
]


def as_json(value, headers=None):
    return Reply(json.dumps(value).encode(), headers={"Content-Type": "application/json", **(headers or {})})


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, headers = urlsplit(self.path), {key.lower(): value for key, value in self.headers.items()}
        query = {key: values[-1] for key, values in parse_qs(url.query).items()}
        request = Request(url.path, query, headers, self.rfile.read(int(headers.get("content-length", 0))))
        try:
            reply = self.server.hub.answer(self.command, request)
        except Refusal as refusal:
            reply = refusal.reply
        self.send_response(reply.status)
        for key, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """A running Hub. The client is pointed at it in this process and in any child."""
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hub = server.hub = Hub(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        switches = {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_XET": True, "HF_HUB_DISABLE_TELEMETRY": True}
        environment = {name: str(int(value)) for name, value in switches.items()}
        environment |= {
            "HF_ENDPOINT": hub.url,
            "HF_TOKEN": "anonymous",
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
            server.shutdown()
