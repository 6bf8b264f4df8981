"""Real builds of host code that includes only Python.h, so each takes about a second."""

import ctypes
import dataclasses
import sys
from pathlib import Path

import pytest

from validation.compiling.builder import Builder
from validation.compiling.compiler import Compiler
from validation.compiling.request import BuildRequest
from validation.contract import SourceFile, Stop
from validation.sandbox import Forkserver

# Stands in for pybind11, whose header alone takes several seconds.
BINDING = """#pragma once
#include <Python.h>
#define ENTRY(name) PyInit_##name
#define PYBIND11_MODULE(name, m) static void fill(PyObject*); \\
  extern "C" PyObject* ENTRY(name)() { static PyModuleDef def{PyModuleDef_HEAD_INIT, "m"}; \\
    PyObject* made = PyModule_Create(&def); fill(made); return made; } \\
  void fill(PyObject* m)
"""


@pytest.fixture(scope="module")
def server(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("include")
    (folder / "binding.h").write_text(BINDING)
    with Forkserver(["torch.utils.cpp_extension"], {"CPATH": str(folder)}) as started:
        yield started


def request(code):
    binding = 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { PyModule_AddIntConstant(m, "value", value()); }'
    return BuildRequest((SourceFile("mine.cpp", f"#include <binding.h>\n{code}\n{binding}"),))


def build_all(server, machine, requests):
    with Builder(Compiler(server, machine, "sm_90"), 2) as builder:
        return [future.result() for future in builder.submit(requests)]


def load(build):
    from validation.worker.candidate.extensions import load_library

    return load_library(build)


def test_neighbours_neither_help_nor_harm(server, machine):
    sources = {
        "defines": "#define N 1\n#undef INT_MAX\nint one() { return N; }\nint value() { return one(); }",
        "needs_macro": "int value() { return N; }",
        "needs_function": "int one();\nint value() { return one(); }",
        "includes": "#include <cfenv>\nint value() { return 2 + 0 * FE_ALL_EXCEPT; }",
        "needs_include": "int value() { return FE_ALL_EXCEPT; }",
        "redefines": "#define N 3\nint value() { return INT_MAX > 0 ? N : 0; }",
        "clashes": "long abs(int) { return 4; }\nint value() { return abs(1); }",
    }
    builds = dict(zip(sources, build_all(server, machine, list(map(request, sources.values()))), strict=True))
    good = [builds[name] for name in ("defines", "includes", "redefines")]
    assert [load(build)[0].value for build in good] == [1, 2, 3]
    assert good[0].batch and {build.batch for build in good} == {good[0].batch}
    assert builds["needs_macro"].error.startswith("mine.cpp:2:22: error: 'N' was not declared")
    assert "'FE_ALL_EXCEPT' was not declared" in builds["needs_include"].error
    assert builds["needs_function"].error == "ImportError: library.so: undefined symbol: _Z3onev"
    assert "abs" in builds["clashes"].error
    assert not any(
        sys.base_prefix in build.error or "/tmp" in build.error for build in builds.values() if build.error
    )


def test_libraries_and_errors_come_from_the_cache(server, machine):
    requests = [request("int value() { return 1; }"), request("int value() { return 1 }\n#pragma pack(1)")]
    with Builder(Compiler(server, machine, "sm_90"), 2) as builder:
        futures = builder.submit(requests + requests)
        assert futures[0] is futures[2]
        first = [future.result() for future in futures[:2]]
    with Builder(Compiler(server, machine, "sm_90"), 1) as builder:
        assert [future.result(timeout=0) for future in builder.submit(requests)] == first
        assert Path(first[0].library).parent == builder.folder
    with Builder(Compiler(server, machine, "sm_80"), 1) as builder:
        (other_arch,) = builder.submit(requests[:1])
    with pytest.raises(Stop, match="ended before"):
        other_arch.result(timeout=0)


def test_batches_can_be_turned_off_even_with_a_warm_cache(server, machine, monkeypatch):
    requests = [request(f"int value() {{ return {number}; }}") for number in (1, 2)]
    assert all(build.batch for build in build_all(server, machine, requests))
    monkeypatch.setenv("KERNEL_RELEASE_BUILD_ALONE", "1")
    builds = build_all(server, machine, requests)
    assert [(build.batch, load(build)[0].value) for build in builds] == [(None, 1), (None, 2)]


def test_launches_are_counted_and_can_be_suppressed(server, machine):
    code = """struct D { unsigned x, y, z; };
    extern "C" int hipLaunchKernel_spt(void*, D, D, void**, size_t, long stream);
    extern "C" int launch(long stream) { return hipLaunchKernel_spt(0, {}, {}, 0, 0, stream); }
    int value() { return 0; }"""
    (build,) = build_all(server, machine, [request(code)])
    _, state = load(build)
    launch = ctypes.CDLL(build.library).launch
    error = launch(ctypes.c_long(1))  # there is no such kernel, or no such runtime
    assert error and (state.launches, state.last_error) == (1, error)
    state.suppress = 1
    assert launch(ctypes.c_long(0)) == launch(ctypes.c_long(7)) == 0
    assert (state.launches, state.failed_launches) == (3, 1)


def test_a_killed_compiler_is_the_machines_fault_and_is_not_cached(machine, tmp_path):
    (tmp_path / "bin").mkdir()
    compiler = tmp_path / "bin" / "c++"
    compiler.write_text('#!/bin/sh\ncase "$*" in *mine.cpp*) kill -9 $$;; esac\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    with (
        Forkserver(environment={"CXX": str(compiler)}) as server,
        Builder(Compiler(server, machine, "sm_90"), 1) as builder,
    ):
        (future,) = builder.submit([request("int value();")])
        assert future.exception().fact.code == "machine_fault"
        assert not list(builder.folder.iterdir())


def test_quoting_a_fault_of_the_machine_is_still_an_error(server, machine):
    (build,) = build_all(server, machine, [request("#error No space left on device")])
    assert build.error.startswith("mine.cpp:2:2: error: #error")


def test_device_code_without_a_toolkit_is_unsupported(server, machine):
    with Builder(
        Compiler(server, dataclasses.replace(machine, vendor="nvidia", compiler=None), "sm_90"), 1
    ) as builder:
        (future,) = builder.submit([BuildRequest((SourceFile("kernel.cu", ""),))])
        with pytest.raises(Stop, match=r"unsupported: .* nvcc"):
            future.result()
