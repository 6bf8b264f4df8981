"""Every test here has a loopback Hub, and a made-up token in a temporary HF_HOME."""

import shutil
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from release.building.pages.documents import write_documents
from release.inspecting.verify.versions import verify
from release.publishing import connection, upload
from release.publishing import publish as publishing
from release.publishing.upload import check_card
from release.validation.contract import digest
from tests.release.hub_server import serving
from tests.release.hub_server.hub import Account
from tests.release.making import tree
from tests.release.publishing.releases import TOKEN, build_versions


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with serving() as hub, monkeypatch.context() as patch:
        hub.accounts[TOKEN] = Account("lab")
        hub.token_file = tmp_path / "huggingface/token"
        hub.token_file.parent.mkdir()
        hub.token_file.write_text(TOKEN)
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_OIDC_RESOURCE"):
            patch.delenv(name, raising=False)
        patch.setenv("HF_HOME", str(hub.token_file.parent))
        patch.setattr(constants, "HF_TOKEN_PATH", str(hub.token_file))
        patch.setattr(constants, "HF_STORED_TOKENS_PATH", str(hub.token_file.with_name("stored_tokens")))
        yield hub


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between attempts are listed here, and not taken."""
    taken = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture(scope="session")
def answers():
    return {}


@pytest.fixture(autouse=True)
def remembering(monkeypatch, answers):
    """Verifying and rendering take most of a publication's time here, so each is done once for each input."""

    def once(key, compute):
        if key not in answers:
            answers[key] = compute()
        return answers[key]

    def verified(out):
        return once(frozenset(tree(out).items()), lambda: verify(out))

    def rendered(release, folder, **options):
        def render():
            write_documents(release, folder, **options)
            return tree(folder)

        for name, content in once((digest(release.manifest), *options.items()), render).items():
            (folder / name).write_bytes(content)

    def checked(text, paths):
        once((text, *paths), lambda: check_card(text, paths))

    monkeypatch.setattr(publishing, "verify", verified)
    monkeypatch.setattr(publishing, "check_card", checked)
    monkeypatch.setattr(upload, "write_documents", rendered)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return build_versions(tmp_path_factory.mktemp("publishing"))


@pytest.fixture
def out(built, tmp_path):
    """v0.1 and v0.2."""
    return shutil.copytree(built / "out", tmp_path / "out")


@pytest.fixture
def other(built, tmp_path):
    """Another v0.2, without the subset `questions`."""
    return shutil.copytree(built / "other/out", tmp_path / "other")
