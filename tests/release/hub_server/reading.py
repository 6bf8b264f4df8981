"""The routes that change nothing."""

import re
from urllib.parse import parse_qs

from tests.release.hub_server.messages import PAGE, Refusal, Reply, as_json, paged
from tests.release.hub_server.repository import blob_id, describe, object_id

DATE = "2026-01-01T00:00:00.000Z"


def whoami(hub, request):
    return as_json({"type": "user", "name": hub.account(request).name})


def info(hub, request, name, revision):
    repository = hub.repository(request, name)
    commit = repository.resolve(revision or "main")
    siblings = [{"rfilename": path} for path in sorted(repository.commits[commit])]
    return as_json({"id": name, "sha": commit, "private": repository.is_private, "siblings": siblings})


def tree(hub, request, name, revision, folder):
    items = _items(hub.repository(request, name), revision, request.query.get("expand", ""))
    if folder and items.get(folder, {}).get("type") != "directory":
        raise Refusal(404, "EntryNotFound")
    prefix, recursive = f"{folder}/".lstrip("/"), _is_true(request.query.get("recursive", ""))
    inside = (path for path in items if path.startswith(prefix))
    return paged(
        hub.url, request, [items[path] for path in inside if recursive or "/" not in path[len(prefix) :]]
    )


def paths_info(hub, request, name, revision):
    form = parse_qs(request.body.decode())
    items = _items(hub.repository(request, name), revision, form.get("expand", [""])[0])
    return as_json([items[path] for path in form.get("paths", []) if path in items])


def _items(repository, revision, expand):
    items, commit = {}, repository.resolve(revision)
    for path, content in sorted(repository.files(commit).items()):
        for folder in (path[: slash.start()] for slash in re.finditer("/", path)):
            items.setdefault(
                folder, {"type": "directory", "path": folder, "size": 0, "oid": blob_id(content)}
            )
        items[path] = describe(path, content)
    last = {"lastCommit": {"id": commit, "title": repository.titles[commit], "date": DATE}}
    return {path: item | last for path, item in items.items()} if _is_true(expand) else items


def _is_true(text):
    return text.lower() in ("true", "1")


def file(hub, request, name, revision, path):
    repository = hub.repository(request, name)
    commit = repository.resolve(revision)
    if (content := repository.commits[commit].get(path)) is None:
        raise Refusal(404, "EntryNotFound")
    headers = {"X-Repo-Commit": commit, "ETag": f'"{object_id(path, content)}"', "Accept-Ranges": "bytes"}
    if not (span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))):
        return Reply(content, headers=headers)
    first, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
    headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
    return Reply(content[first : last + 1], 206, headers)


def refs(hub, request, name):
    repository = hub.repository(request, name)
    found = {"branches": [], "converts": [], "tags": [], "pullRequests": []}
    for branch, commit in repository.branches.items():
        kind, ref = ("pullRequests", branch) if "refs/pr/" in branch else ("branches", f"refs/heads/{branch}")
        found[kind].append({"name": ref.split("/", 2)[2], "ref": ref, "targetCommit": commit})
    for tag, commit in repository.tags.items():
        found["tags"].append({"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": commit})
    if "include_prs" not in request.query:
        del found["pullRequests"]
    return as_json(found)


def commits(hub, request, name, revision):
    repository = hub.repository(request, name)
    items = [
        {"id": commit, "title": repository.titles[commit], "message": "", "authors": [], "date": DATE}
        for commit in repository.history(revision)
    ]
    return paged(hub.url, request, items)


def discussions(hub, request, name):
    status, author = request.query.get("status", "all"), request.query.get("author")
    items = [
        {
            "num": number,
            "title": each.title,
            "status": each.status,
            "author": {"name": each.author},
            "createdAt": DATE,
            "isPullRequest": True,
            "repo": {"name": name, "type": "dataset"},
        }
        for number, each in reversed(hub.repository(request, name).pull_requests.items())
        if status in ("all", "open" if each.status == "open" else "closed") and author in (None, each.author)
    ]
    start = int(request.query.get("p", 0)) * PAGE
    return as_json({"discussions": items[start : start + PAGE], "start": start, "count": len(items)})
