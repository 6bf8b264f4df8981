"""`release check KERNEL_FILE --reference TASK_FILE`."""

import shutil

import pytest

import release
from release.building.jobs import job_for
from release.validation.contract import EvidenceStore, cache_folder
from tests.corpus import KERNELS
from tests.release.cli.test_commands import invoke, objects
from tests.release.making import verdict

TASK, GOOD = KERNELS / "tasks/swish.py", (KERNELS / "good/swish_plain.py").read_text()
HIP = (KERNELS / "good/hip_swish.hip").read_text()
NO_RUN = release.Settings(release.Device.NONE)


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def read(file, reference=TASK, **options):
    [entry] = release.check(file, reference=reference, settings=NO_RUN, **options)
    return entry


@pytest.mark.slow
def test_a_mistake_inside_a_triton_kernel_is_shown_with_its_line(tmp_path):
    pytest.importorskip("triton")
    file = written(tmp_path, "mine.py", GOOD.replace("tl.sigmoid", "tl.sigmod"))
    text = invoke("check", file, "--reference", TASK, "--device", "cpu", code=1).stdout
    assert text.startswith("mine.py: rejected on cpu\n  compile_error (error)")
    assert "mine.py, line 21" in text and "candidate.py" not in text
    assert "15 | tl.store(out_ptr + offsets, x * tl.sigmod(x), mask=mask)" in text
    [row] = objects(invoke("check", file, "--reference", TASK, "--device", "none", "--json", code=1))
    assert (row["status"], row["findings"][0]["code"]) == ("rejected", "compile_error")


def test_a_timed_kernel_is_shown_with_its_speedup(tmp_path):
    file = written(tmp_path, "fast.py", f"{GOOD}# timed")
    with EvidenceStore(cache_folder() / "evidence") as store:
        store.append(verdict(job_for(read(file)).key, speedup=4.0))
    lines = invoke("check", file, "--reference", TASK, "--device", "none").stdout.splitlines()
    assert lines[0].startswith("fast.py: verified on NVIDIA")
    assert lines[1].startswith("  4x against eager (95% interval 3.")


@pytest.mark.compiler
def test_a_mistake_in_hip_is_shown_with_its_line(tmp_path):
    if not any(each.name == "c++ for gfx942" and each.available for each in release.doctor(["gfx942"])):
        pytest.skip("needs a HIP compiler")
    file = written(tmp_path, "mine.hip", HIP.replace("i < n", "i < count"))
    text = invoke("check", file, "--reference", TASK, "--device", "none", "--target", "gfx942", code=1).stdout
    assert "mine.hip:9:" in text and "   9 | if (i < count)" in text


@pytest.mark.parametrize(
    ("name", "text", "code", "language", "convention"),
    [
        ("k.py", f"\n\nx = 1\n{GOOD}", f"\n\nx = 1\n{GOOD}", "triton", "model"),
        ("k.py", "def broken(", "def broken(", "pytorch", "model"),
        ("k.HIP", "void f();", "void f();", "hip", "extension"),
        ("k.cu", "void f();", "void f();", "cuda", "extension"),
        ("k.py", f"Here:\n```python\n{GOOD}```\n", GOOD, "triton", "model"),
        ("answer.md", f"<think>Hm.</think>\n```cpp\n{HIP}```", HIP, "hip", "extension"),
    ],
    ids=range(6),
)
def test_the_suffix_says_what_a_file_is(tmp_path, name, text, code, language, convention):
    entry = read(written(tmp_path, name, text))
    assert (entry.kernel_code, entry.language, entry.convention) == (code, language, convention)


def test_a_functional_file_is_given_apart_or_as_the_task(tmp_path):
    file, functional = written(tmp_path, "k.hip", HIP), KERNELS / "tasks/swish_functional.py"
    assert read(file).functional_code is None
    assert read(file, functional=functional).functional_code == functional.read_text()
    assert read(file, functional).functional_code == functional.read_text()


def test_an_empty_file_is_rejected(tmp_path):
    result = invoke("check", written(tmp_path, "k.py", "\n"), "--reference", TASK, "--device", "none", code=1)
    assert "no_kernel" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("task.py --reference k.py", "k.py: is no task"),
        ("k.py --reference lost.py", "lost.py: No such file"),
        ("lost.py --reference task.py", "lost.py: No such file"),
        ("latin.py --reference task.py", "line 1 has the byte 0xE9"),
        (". --reference task.py", "is a folder"),
        ("k.py --reference task.py --tasks .", "either --reference"),
        ("k.py --functional task.py", "goes with --reference"),
        ("k.py --reference task.py --functional task.py", "is Python"),
        ("k.py", "--reference"),
    ],
)
def test_bad_usage(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, "k.py", GOOD), shutil.copy(TASK, "task.py")
    (tmp_path / "latin.py").write_bytes(b"# caf\xe9")
    assert words in invoke("check", *arguments.split(), "--device", "none", code=2).stderr
