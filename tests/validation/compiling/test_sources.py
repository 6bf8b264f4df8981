import inspect
from pathlib import Path

import pytest

from validation.compiling.request import BuildRequest
from validation.compiling.sources import for_extension, for_load, for_load_inline
from validation.contract import SourceFile


@pytest.mark.parametrize(
    "options",
    [
        {"cpp_sources": "int f();", "cuda_sources": "int f() {}", "functions": ["f"]},
        {"cpp_sources": "", "functions": {"f": "text"}, "with_pytorch_error_handling": False},
        {"cpp_sources": ("a", "b"), "cuda_sources": "c", "functions": "f", "no_implicit_headers": True},
    ],
)
def test_load_inline_gives_the_units_that_torch_writes(options, tmp_path, monkeypatch):
    extension = pytest.importorskip("torch.utils.cpp_extension")
    monkeypatch.setattr(extension, "_jit_compile", lambda name, sources, *_, **__: sources)
    lists = {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}
    written = extension.load_inline("mine", build_directory=str(tmp_path), **lists)
    request = for_load_inline("mine", **options)
    assert request.units == tuple(SourceFile(Path(path).name, Path(path).read_text()) for path in written)


def test_the_parameters_are_torchs():
    extension = pytest.importorskip("torch.utils.cpp_extension")
    for ours, theirs in ((for_load, extension.load), (for_load_inline, extension.load_inline)):
        assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)


def test_load_takes_the_headers_it_includes_and_no_local_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "src/k.cu": '#include "near.h"',
        "src/near.h": "#include <far.h>",
        "inc/far.h": "",
        "src/no.h": "",
    }
    for path, text in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    request = for_load("mine", "src/k.cu", extra_include_paths=["inc", "/usr/include/eigen3"])
    assert [file.path for file in request.files] == ["src/k.cu", "src/near.h", "inc/far.h"]
    assert request.include_paths == ("inc", "/usr/include/eigen3")
    assert request.defect() is None


def test_an_extension_keeps_its_fixed_name_and_compiles_no_file_twice():
    files = [SourceFile("part.cu", ""), SourceFile("kernel.cpp", "")]
    request = for_extension('#include "part.cu"\nPYBIND11_MODULE(mine, m) {}', files, ".cu")
    assert request.module == "mine"
    assert [unit.path for unit in request.units] == ["kernel.cpp", "kernel_main.cu"]


@pytest.mark.parametrize(
    ("paths", "options", "defect"),
    [
        (["../k.cu"], {}, "plain relative path"),
        (["/tmp/k.cu"], {}, "plain relative path"),
        (["k $x.cu"], {}, "plain relative path"),
        (["k.cu", "k.cu"], {}, "used twice"),
        (["k.cu", "k.cu/x.h"], {}, "used twice"),
        (["k.h"], {}, "no source file"),
        (["k.cu"], {"module": "a-b"}, "not an identifier"),
        (["k.cu"], {"link_flags": ("-O3; true",)}, "shell operator"),
        (["k.cu"], {"host_flags": ("-O3\nrule x",)}, "control character"),
    ],
)
def test_a_malformed_request_is_refused(paths, options, defect):
    assert defect in BuildRequest(tuple(SourceFile(path, "") for path in paths), **options).defect()
