"""The routes that publishing needs."""

import base64
import hashlib
import json
import re

import yaml

from tests.release.hub_server.messages import Refusal, Reply, as_json
from tests.release.hub_server.repository import LFS_SUFFIXES, is_lfs, object_id

ATTRIBUTES = "".join(f"*{suffix} filter=lfs diff=lfs merge=lfs -text\n" for suffix in LFS_SUFFIXES).encode()


def create(hub, request):
    asked = request.json()
    name = f"{asked['organization']}/{asked['name']}"
    hub.authorize(request, name)
    url = {"url": f"{hub.url}/datasets/{name}"}
    if name in hub.repositories:
        return as_json(url | {"error": "You already created this dataset repo"}, status=409)
    repository = hub.create(name, private=asked.get("private", asked.get("visibility") == "private"))
    repository.commit({".gitattributes": ATTRIBUTES}, title="initial commit")
    return as_json(url)


def validate_yaml(hub, request):
    header = re.match(r"---\n(.*?)\n---\n", request.json()["content"], re.DOTALL)
    try:
        license = str((yaml.safe_load(header[1]) if header else {}).get("license", ""))
        errors = [] if license == license.lower() else ['"license" must be one of the known ids']
    except yaml.YAMLError as error:
        errors = [str(error)]
    return as_json({"errors": [{"message": text} for text in errors]}, status=400 if errors else 200)


def preupload(hub, request, name, branch):
    files, asked = hub.writable(request, name, branch).files(branch), request.json()
    rules = asked.get("gitIgnore") or files.get(".gitignore", b"").decode()
    ignored = tuple(line[1:] for line in rules.splitlines() if line.startswith("*"))
    answers = [
        {
            "path": path,
            "uploadMode": "lfs" if is_lfs(path, size) else "regular",
            "shouldIgnore": path.endswith(ignored),
            "oid": object_id(path, files[path]) if path in files else None,
        }
        for path, size in ((file["path"], file["size"]) for file in asked["files"])
    ]
    return as_json({"files": answers})


def lfs_batch(hub, request, name):
    asked = request.json()
    repository = hub.writable(request, name, asked.get("ref", {}).get("name"))
    for each in asked["objects"]:
        if each["oid"] not in repository.objects:
            each["actions"] = {
                "upload": {"href": f"{hub.url}/storage/{name}/{each['oid']}"},
                "verify": {"href": f"{hub.url}/datasets/{name}.git/info/lfs/objects/verify"},
            }
    return as_json({"transfer": "basic", "objects": asked["objects"]})


def lfs_put(hub, request, name, oid):
    if hashlib.sha256(request.body).hexdigest() != oid:
        raise Refusal(400, message="The content does not have that hash")
    hub.repositories[name].objects[oid] = request.body
    return Reply(b"")


def lfs_verify(hub, request, name):
    _uploaded(hub.repository(request, name), request.json()["oid"])
    return as_json({})


def _uploaded(repository, oid):
    if oid not in repository.objects:
        raise Refusal(400, message="An LFS pointer names an object that was not uploaded")
    return repository.objects[oid]


def commit(hub, request, name, branch):
    repository = hub.writable(request, name, branch)
    if branch not in repository.branches:
        raise Refusal(404, "RevisionNotFound")
    header, *lines = map(json.loads, request.body.splitlines())
    title, head = header["value"]["summary"], repository.branches[branch]
    parent, answer = header["value"].get("parentCommit", head), {}
    if parent != head and "create_pr" not in request.query:
        raise Refusal(412, message="A commit has happened since. Please refresh and try again.")
    changes = {line["value"]["path"]: _content(repository, parent, **line) for line in lines}
    if "create_pr" in request.query:
        number = repository.open_pull_request(title, hub.account(request).name, branch, parent)
        branch, answer["pullRequestUrl"] = (
            f"refs/pr/{number}",
            f"{hub.url}/datasets/{name}/discussions/{number}",
        )
    oid = repository.commit(changes, branch, title)
    return as_json(answer | {"commitOid": oid, "commitUrl": f"{hub.url}/datasets/{name}/commit/{oid}"})


def _content(repository, parent, key, value):
    if key == "lfsFile":
        return _uploaded(repository, value["oid"])
    if key == "file":
        return base64.b64decode(value["content"])
    if key != "deletedFile" or value["path"] not in repository.files(parent):
        raise Refusal(404, "EntryNotFound", "A file with this name doesn't exist")
    return None


def branch(hub, request, name, branch):
    repository = hub.repository(request, name)
    return _add_ref(
        hub, request, name, repository.branches, branch, request.json().get("startingPoint", "main")
    )


def tag(hub, request, name, revision):
    return _add_ref(hub, request, name, hub.repository(request, name).tags, request.json()["tag"], revision)


def _add_ref(hub, request, name, refs, ref, revision):
    hub.authorize(request, name)
    if ref in refs:
        raise Refusal(409, message="Reference already exists")
    refs[ref] = hub.repositories[name].resolve(revision)
    return as_json({})
