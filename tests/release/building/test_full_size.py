import dataclasses

import pytest

from benchmarks.full_size_corpus import write_corpus
from benchmarks.full_size_tables import Tables, differences
from tests.release.making import build

SCALE = 0.003


def test_the_tables_add_up_to_the_published_totals():
    tables = Tables.at(1)
    hip = sum(tables.cudaagent_levels.values()) + tables.gpumode_inline + tables.gpumode_only_in_tar
    assert hip + tables.hip_to_hip + sum(tables.qa_sources.values()) == 64_530
    assert (sum(tables.gpumode_levels.values()), sum(tables.triton_kernels.values())) == (5910, 39_893)


@pytest.mark.slow
def test_a_build_reproduces_the_tables(tmp_path):
    write_corpus(tmp_path / "v0.2", SCALE)
    out, tables = build(tmp_path / "v0.2", tmp_path / "out"), Tables.at(SCALE)
    assert differences(out, tables) == []
    [difference] = differences(out, dataclasses.replace(tables, cudaagent_failing=2))
    assert difference == "CudaAgent failing: expected 2, found 1"


def test_a_seed_fixes_the_corpus(tmp_path):
    def written(name, seed):
        write_corpus(tmp_path / name, SCALE, seed)
        return {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}

    assert written("first", 1) == written("again", 1) != written("other", 2)
