"""Writes a corpus with the counts of AMD's GPU-kernel dataset, and its recipe. One seed gives one corpus."""

import io
import json
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.full_size_code import Coder, Task
from benchmarks.full_size_tables import PATHS, VERSION, Counts, Tables

Record = dict[str, Any]

_PAIRS_FOR_A_TASK = 4
_TRITON_KERNELS_FOR_A_TASK = 2
_BENCHMARK_TASKS = 270
_ROUTINES = {"rocBLAS": ("axpy", "gemv", "gemm", "trsm"), "rocSOLVER": ("getrf", "potrf", "geqrf")}


def write_corpus(folder: Path, scale: float = 1.0, seed: int = 0) -> None:
    tables, coder = Tables.at(scale), Coder(seed, pool=max(500, round(30_000 * min(1, scale * 10))))
    folder.mkdir(parents=True)
    with tarfile.open(folder / "hip_opt.tar", "w") as archive:
        sources = {
            "hip-cudaagent": [_write(folder, "cudaagent", _cudaagent(coder, tables))],
            "hip-gpumode": [_write(folder, "gpumode", _gpumode(coder, tables, archive)), "hip_opt.tar"],
            "hip-to-hip": [_write(folder, "hip_to_hip", _hip_to_hip(coder, tables.hip_to_hip))],
        }
    labels = zip(_shuffled(coder, tables.qa_kinds), _shuffled(coder, tables.qa_levels), strict=True)
    sources["rocm-libraries"] = [
        _write(folder, name, (_question(coder, name, number, *next(labels)) for number in range(count)))
        for name, count in tables.qa_sources.items()
    ]
    for name, kernels in tables.triton_kernels.items():
        sources[name] = [_write(folder, name, _triton(coder, kernels, tables.triton_copies.get(name, 0)))]
    subsets = (
        f'\n[[subsets]]\nname = "{name}"\npath = "{path}"\nsources = {json.dumps(sources[name])}\n'
        for name, path in PATHS.items()
    )
    (folder / "release.toml").write_text(
        f'format = 1\nversion = "{VERSION}"\nlicense = "mit"\n' + "".join(subsets)
    )


def add_curation(folder: Path, seed: int = 0) -> None:
    """Has the recipe look for near duplicates, and for the tasks of a benchmark like KernelBench."""
    coder = Coder(seed + 1, pool=500)
    tasks = (coder.task() for _ in range(_BENCHMARK_TASKS))
    source = _write(
        folder, "benchmark", ({"name": each.name, "reference_code": each.module} for each in tasks)
    )
    with (folder / "release.toml").open("a") as recipe:
        recipe.write('\n[duplicates]\nnear = "mark"\n')
        recipe.write(f'\n[[benchmarks]]\nname = "benchmark"\nsources = ["{source}"]\naction = "mark"\n')


def _cudaagent(coder: Coder, tables: Tables) -> Iterator[Record]:
    levels = _shuffled(coder, tables.cudaagent_levels)
    failing = set(coder.random.sample(range(len(levels)), tables.cudaagent_failing))
    for number, level in enumerate(levels):
        record = _record(coder, number, coder.task(), "pytorch_to_hip", [coder.hip(70)], level)
        record["meta"]["extra"]["verified_status"] = "mismatch" if number in failing else "pass"
        yield record


def _gpumode(coder: Coder, tables: Tables, archive: tarfile.TarFile) -> Iterator[Record]:
    """The archive has every variant, and the records most of them."""
    levels = _shuffled(coder, tables.gpumode_levels)
    numbers = range(len(levels))
    inline = Counter([*numbers, *coder.random.choices(numbers, k=tables.gpumode_inline - len(levels))])
    only_in_tar = Counter(coder.random.choices(numbers, k=tables.gpumode_only_in_tar))
    for number, level in enumerate(levels):
        task, variants = coder.task(), [coder.hip(70) for _ in range(inline[number] + only_in_tar[number])]
        for index, content in enumerate(map(str.encode, variants)):
            member = tarfile.TarInfo(f"hip_opt/{number}_{task.name}/variant_{index}.hip")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        yield _record(coder, number, task, "pytorch_to_hip", variants[: inline[number]], level)


def _hip_to_hip(coder: Coder, count: int) -> Iterator[Record]:
    for number in range(count):
        if number % _PAIRS_FOR_A_TASK == 0:
            task, baseline = coder.task(), coder.hip(35)
        record = _record(coder, number, task, "hip_to_hip", [coder.hip(50)], None)
        record["question_code"].append(_code(baseline, "hip"))
        if coder.random.random() < 0.1:
            turns = ("user", "assistant") * coder.random.randint(2, 3)
            record["messages"] = [{"role": role, "content": coder.prose(12)} for role in turns]
        yield record


def _triton(coder: Coder, kernels: int, copies: int) -> Iterator[Record]:
    copied = set(coder.random.sample(range(kernels), copies))
    for number in range(kernels):
        if number % _TRITON_KERNELS_FOR_A_TASK == 0:
            task, level = coder.task(), coder.random.choice(("L1", "L2", "L3", None, None, None))
        record = _record(coder, number, task, "pytorch_to_triton", [coder.triton(task, 70)], level)
        yield record
        if number in copied:
            yield record | {"id": f"{number}-reasoning", "reasoning": coder.prose(80)}


def _record(
    coder: Coder, number: int, task: Task, task_type: str, kernels: list[str], level: str | None
) -> Record:
    language = "triton" if task_type == "pytorch_to_triton" else "hip"
    return {
        "id": str(number),
        "question_instruction": coder.prose(5),
        "question_context": coder.prose(3),
        "question_code": [_code(task.module, "python", version="module")],
        "benchmark_code": [_code(task.functional, "python", version="functional")]
        if language == "hip"
        else [],
        "answer_code": [_code(kernel, language) for kernel in kernels],
        "meta": {"task_type": task_type, "difficulty_level": level, "extra": {"split": "train"}},
    }


def _question(coder: Coder, source: str, number: int, kind: str, level: str) -> Record:
    library = "rocBLAS" if source.startswith("rocblas") else "rocSOLVER"
    return {
        "id": f"{source}-{number}",
        "question_instruction": f"{coder.prose(4)} ({source} {number})",
        "answer_text": coder.prose(25),
        "answer_code": [_code(coder.hip_function(40), "hip")] if kind == "kernel_impl" else [],
        "meta": {
            "task_type": kind,
            "difficulty_level": level,
            "operation": coder.random.choice(_ROUTINES[library]),
            "extra": {"library": library},
        },
    }


def _code(content: str, language: str, **labels: str) -> Record:
    return {"content": content, "language": language, **labels}


def _shuffled(coder: Coder, counts: Counts) -> list[str]:
    labels = list(Counter(counts).elements())
    coder.random.shuffle(labels)
    return labels


def _write(folder: Path, name: str, records: Iterable[Record]) -> str:
    with (folder / f"{name}.json").open("w", encoding="utf-8") as file:
        for number, record in enumerate(records):
            file.write((",\n" if number else "[\n") + json.dumps(record))
        file.write("\n]\n")
    return f"{name}.json"
