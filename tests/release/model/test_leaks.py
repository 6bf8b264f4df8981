import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from release.model.leaks import PATTERNS, Leak, scan, scrubbed
from tests.release.fakes import KEY_LINES, PRIVATE_KEY, SECRETS, TOKEN, drawn

PATHS = {
    "/home/ada/run/a.cu:3": "/REDACTED/run/a.cu:3",
    "see /home/ada.lovelace.": "see /REDACTED.",
    "/Users/José/x": "/REDACTED/x",
    "nvcc -I/home/ada/include": "nvcc -I/REDACTED/include",
    "\x1b[01m\x1b[K/home/ada/a.cu": "\x1b[01m\x1b[K/REDACTED/a.cu",
    "PATH=/bin:/home/ada/bin:/mnt/nfs/home/bob": "PATH=/bin:/REDACTED/bin:/mnt/nfs/REDACTED",
    "路径是/home/ada/x": "路径是/REDACTED/x",
    "a-" * 90 + "b ../../home/ada": "a-" * 90 + "b ../../REDACTED",
    "file:///home/ada/x": "file:///REDACTED/x",
    "C:\\Users\\Ada Lovelace\\x": "C:\\REDACTED\\x",
    "C:/Users/nancy/x": "C:/REDACTED/x",
    "/tmp/torchinductor_ada/ab/c.py": "/tmp/torchinductor_REDACTED/ab/c.py",
}
HARMLESS = [
    "https://example.com/home/index.html",
    "ratio = total/home/away  # see docs/home/index.md",
    "/home/$USER/x, /home/{user}/x and /home\nnext",
    "/tmp/torchinductor_root/ab/c.py",
    "hf_hub_download(repo), hf_" + "x" * 34,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "task-specific-mask-for-the-attention-kernel-v2, sk-learn-style-estimator-interface-2",
    'pad_token = "reserved_special_token_10"; cache_key = "' + drawn(32) + '"',
    'token = os.environ["HF_TOKEN"]; api_key = "YOUR_API_KEY_GOES_HERE_1"',
    'password = "${DB_PASSWORD}"; password = "password123"; password = "keyring-entry"',
    "https://user:${TOKEN}@host/x, http://localhost:8080/a@b, ssh://git@host:22/x",
    "MAX_TOKEN=compute_limit_for_batch_2(x)",
    "if line == '-----BEGIN PRIVATE" + " KEY-----':\n    skip()",
]


def framings(text):
    """As it stands in code, in JSON, in JSON inside JSON, and in JSON from pandas."""
    line = f"first\n{text}\nlast"
    yield f"text = {line!r}", ast.parse
    yield json.dumps({"a": line}), json.loads
    yield json.dumps(json.dumps({"a": line})), lambda found: json.loads(json.loads(found))
    yield json.dumps(line).replace("/", "\\/") if "/home/ada/" in text else json.dumps(line), json.loads


@pytest.mark.parametrize(("secret", "setting"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_hidden_and_its_surroundings_still_parse(secret, setting):
    assert scrubbed(setting.format(secret)) == setting.format("REDACTED")
    for text, parse in framings(setting.format(secret)):
        assert {hit.leak for hit in scan(text)} == {Leak.SECRET}
        assert secret not in scrubbed(text)
        parse(scrubbed(text))


def test_every_pattern_has_an_example():
    texts = [PRIVATE_KEY, *PATHS, *(setting.format(secret) for secret, setting in SECRETS)]
    assert [each.regex for each in PATTERNS if not any(map(each.regex.search, texts))] == []


def test_a_private_key_is_hidden_line_by_line():
    strings = " +\n".join(repr(line + "\n") for line in PRIVATE_KEY.split("\n"))
    cut_short = PRIVATE_KEY[: PRIVATE_KEY.index(KEY_LINES[-1])] + KEY_LINES[-1] * 3
    for text, parse in [*framings(PRIVATE_KEY), (f"key = ({strings})", ast.parse), (cut_short, str)]:
        assert [line for line in KEY_LINES if line[:12] in scrubbed(text)] == []
        assert scrubbed(text).count("REDACTED") == len(KEY_LINES)
        parse(scrubbed(text))


@pytest.mark.parametrize("path", PATHS, ids=range(len(PATHS)))
def test_a_home_folder_is_hidden_and_the_rest_of_the_path_kept(path):
    assert scrubbed(path) == PATHS[path]
    assert scan(PATHS[path]) == []
    for text, parse in framings(path):
        assert not any(
            name in scrubbed(text).lower() for name in ("ada", "bob", "jos", "00e9", "nancy", "love")
        )
        parse(scrubbed(text))


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_resembles_one_is_left(text):
    assert scan(text) == []


def test_a_lone_surrogate_does_not_stop_the_scan():
    assert scrubbed(f"\udc80 {TOKEN}") == "\udc80 REDACTED"


PIECES = [
    *"\\\"'/\n é:=@u",
    "/home/",
    "\\Users\\",
    "n",
    "u00e9",
    "://",
    "password",
    TOKEN,
    drawn(20),
    *PRIVATE_KEY.split("\n"),
]


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_hiding_never_breaks_a_string(text, ascii_only):
    assert list(json.loads(scrubbed(json.dumps({"a": text, "b": 1}, ensure_ascii=ascii_only)))) == ["a", "b"]
    assert len(ast.literal_eval(scrubbed(repr([text, 1])))) == 2
