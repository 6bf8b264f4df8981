"""The Hub's accounts, routes and faults. A route is a function and a line in ROUTES."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote

from tests.release.hub_server import reading, writing
from tests.release.hub_server.messages import Refusal, Reply
from tests.release.hub_server.repository import Repository

ANONYMOUS = "anonymous"  # a token that stands for none, so that the client does not look for a real one
DROP, HANG = "drop", "hang"

NAME = r"([^/]+/[^/]+)"
API = rf"/api/datasets/{NAME}"
ROUTES = [
    ("GET", r"/api/whoami-v2", reading.whoami),
    ("GET", rf"{API}(?:/revision/([^/]+))?", reading.info),
    ("GET", rf"{API}/tree/([^/]+)(?:/(.*))?", reading.tree),
    ("POST", rf"{API}/paths-info/([^/]+)", reading.paths_info),
    ("GET", rf"{API}/refs", reading.refs),
    ("GET", rf"{API}/commits/([^/]+)", reading.commits),
    ("GET", rf"{API}/discussions", reading.discussions),
    ("GET HEAD", rf"/datasets/{NAME}/resolve/([^/]+)/(.+)", reading.file),
    ("POST", r"/api/repos/create", writing.create),
    ("POST", r"/api/validate-yaml", writing.validate_yaml),
    ("POST", rf"{API}/preupload/([^/]+)", writing.preupload),
    ("POST", rf"/datasets/{NAME}\.git/info/lfs/objects/batch", writing.lfs_batch),
    ("PUT", rf"/storage/{NAME}/(\w+)", writing.lfs_put),
    ("POST", rf"/datasets/{NAME}\.git/info/lfs/objects/verify", writing.lfs_verify),
    ("POST", rf"{API}/commit/([^/]+)", writing.commit),
    ("POST", rf"{API}/branch/([^/]+)", writing.branch),
    ("POST", rf"{API}/tag/([^/]+)", writing.tag),
]


@dataclass
class Account:
    name: str  # it owns the repositories under this name
    writes: bool = True


@dataclass
class Fault:
    """What happens to the next requests of one route."""

    route: str
    reply: int | str | None = None  # a status, DROP or HANG; None lets the request through
    lands: bool = False  # the request takes effect first
    times: float = 1
    headers: dict = field(default_factory=dict)
    body: bytes = b"<html>Sorry</html>"  # as from a proxy, which knows no JSON
    action: Callable | None = None  # run before the reply is sent


class Hub:
    def __init__(self, url):
        self.url, self.repositories, self.requests = url, {}, []
        self.accounts, self.faults = {}, []  # accounts by their token
        self.closed, self._lock = threading.Event(), threading.Lock()

    def create(self, name, **settings):
        return self.repositories.setdefault(name, Repository(**settings))

    def fail(self, route, reply=None, **details):
        assert route in [function.__name__ for *_, function in ROUTES]
        self.faults.append(fault := Fault(route, reply, **details))
        return fault

    def answer(self, method, request):
        """A Reply, or None to close the connection without one."""
        with self._lock:
            self.requests.append((method, request.path))
            try:
                reply = self._route(method, request)
            except Refusal as refusal:
                reply = refusal.reply
        if reply == HANG:
            self.closed.wait()
        return reply if isinstance(reply, Reply) else None

    def _route(self, method, request):
        for methods, pattern, route in ROUTES:
            if method in methods.split() and (match := re.fullmatch(pattern, request.path)):
                arguments = self, request, *(unquote(group or "") for group in match.groups())
                fault = next((one for one in self.faults if one.route == route.__name__ and one.times), None)
                return _disturbed(fault, route, arguments) if fault else route(*arguments)
        raise Refusal(404)

    def account(self, request):
        if request.token not in self.accounts:
            raise Refusal(401, message="Invalid credentials in Authorization header")
        return self.accounts[request.token]

    def repository(self, request, name):
        """To someone who may not read it, a private one is like one that does not exist."""
        found = self.repositories.get(name)
        if found and found.token == request.token:
            return found
        account = self.account(request) if self.accounts and request.token not in ("", ANONYMOUS) else None
        if not found or (found.is_private and not (account and name.startswith(f"{account.name}/"))):
            raise Refusal(404 if account else 401, "RepoNotFound")
        return found

    def authorize(self, request, name):
        account = self.account(request)
        if not (account.writes and name.startswith(f"{account.name}/")):
            raise Refusal(403, message="You don't have the rights to write here")

    def writable(self, request, name, branch):
        """Whoever can read may open a pull request, upload objects for it, and add to their own."""
        found, account = self.repository(request, name), self.account(request)
        own = [
            f"refs/pr/{number}" for number, one in found.pull_requests.items() if one.author == account.name
        ]
        if not (account.writes and ("create_pr" in request.query or branch in (None, *own))):
            self.authorize(request, name)
        return found


def _disturbed(fault, route, arguments):
    fault.times -= 1
    reply = route(*arguments) if fault.lands else None
    if fault.action:
        fault.action()
    if fault.reply is None:
        return reply or route(*arguments)
    return Reply(fault.body, fault.reply, fault.headers) if isinstance(fault.reply, int) else fault.reply
