"""Requests and replies."""

import json
from dataclasses import dataclass, field

PAGE = 3  # so that a listing of any size has several


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def token(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, code=None, message=None):
        headers = {
            name: text for name, text in (("X-Error-Code", code), ("X-Error-Message", message)) if text
        }
        self.reply = as_json({"error": message or code}, headers, status)


def as_json(value, headers=None, status=200):
    return Reply(json.dumps(value).encode(), status, {"Content-Type": "application/json", **(headers or {})})


def paged(url, request, items):
    start = int(request.query.get("cursor", 0))
    query = "&".join(f"{key}={value}" for key, value in (request.query | {"cursor": start + PAGE}).items())
    more = {"Link": f'<{url}{request.path}?{query}>; rel="next"'} if len(items) > start + PAGE else {}
    return as_json(items[start : start + PAGE], more)
