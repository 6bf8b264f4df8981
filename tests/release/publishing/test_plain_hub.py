"""A Hub that can only create, commit, tag, list and read."""

import math

import pytest

from release.model.errors import InputError
from release.publishing.publish import publish
from tests.release.hub_server.hub import DROP
from tests.release.publishing.releases import REPO, holds


@pytest.fixture(autouse=True)
def plain(hub):
    for route in ("commits", "discussions", "whoami", "branch"):
        hub.fail(route, 404, times=math.inf)


def test_two_versions_and_the_same_again(hub, out):
    versions = ("v0.1", "v0.2", "v0.2", "v0.1")
    outcomes = [publish(out / version, REPO).outcome for version in versions]
    assert outcomes == ["published", "published", "unchanged", "unchanged"]
    assert all(holds(hub.repositories[REPO].files(version), out / version) for version in versions)


def test_a_commit_that_lands_unconfirmed_is_tagged_and_not_repeated(hub, out):
    hub.fail("commit", DROP, lands=True)
    assert publish(out).outcome == "published"
    repository = hub.repositories[REPO]
    assert repository.history()[:-1] == [repository.tags["v0.2"]]


def test_a_pull_request_is_opened_and_tagged_once_merged(hub, out):
    assert publish(out, create_pr=True).outcome == "proposed"
    assert hub.repositories[REPO].merge(1) == publish(out).commit


def test_an_older_version_is_told_that_it_needs_a_branch(hub, out):
    head = publish(out).commit
    with pytest.raises(InputError, match=r"branch release-v0\.1.*push that branch"):
        publish(out / "v0.1", REPO)
    assert hub.repositories[REPO].branches == {"main": head}
