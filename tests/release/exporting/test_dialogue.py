import json
import re

import pytest

from release.exporting.dialogue import Template, prompt_of
from release.exporting.export import export
from release.model.entry import Entry, Kind, Message
from release.model.errors import InputError
from release.sources.code.answers import parse_answer, quoted_task
from release.sources.datasets.tritonbench import TEST_LINE
from release.validation.contract import Convention, Language
from tests.release.making import KERNEL, REFERENCE, run

TASK = REFERENCE.format(size=8)
TRITON = KERNEL.format(name="a", floor=0)
LONE = "__global__ void relu(float* x) { *x = 0; }\n"
HIP = {"language": Language.HIP, "convention": Convention.EXTENSION}


def extension(name):
    return LONE + f'PYBIND11_MODULE(NAME, m) {{ /* m.def("forward", f); */ m.def("{name}", &f); }}\n'


def entry(**fields):
    usual = {"language": Language.TRITON, "convention": Convention.MODEL, "kernel_code": TRITON}
    return Entry(name="a", kind=Kind.KERNEL, **{"reference_code": TASK, **usual, **fields})


def words(**fields):
    prompt = "\n".join(turn.content for turn in prompt_of(entry(**fields)))
    return re.sub(r"```.*?```", "", prompt, flags=re.S)


@pytest.mark.parametrize(
    ("fields", "asked", "absent"),
    [
        ({}, ["Triton", "defines `ModelNew`"], "CUDA"),
        ({"instruction": "Be quick."}, ["Be quick.", "in Triton", "defines `ModelNew`"], "CUDA"),
        ({"instruction": "Write CUDA kernels in ModelNew."}, ["Triton", "`ModelNew`"], "CUDA"),
        ({"instruction": "Use Triton, and call it FastNew."}, ["`ModelNew`"], "FastNew"),
        ({"instruction": "Call x.cuda() first."}, ["x.cuda()", "Triton"], "CUDA"),
        ({"entry_point": "Net", "reference_code": TASK.replace("Model", "Net")}, ["`ModelNew`"], "NetNew"),
        ({"kernel_code": TRITON.replace("ModelNew", "Model")}, ["defines `Model`"], "ModelNew"),
        ({"kernel_code": TRITON.replace("ModelNew", "ReluNew")}, ["`ReluNew`"], "ModelNew"),
        (
            {"entry_point": "Fast", "kernel_code": TRITON.replace("ModelNew", "Fast")},
            ["defines `Fast`", "as `Model` above"],
            "FastNew",
        ),
        ({"language": Language.PYTORCH, "instruction": "Use Triton."}, ["`ModelNew`"], "kernels"),
        ({**HIP, "kernel_code": extension("run")}, ["HIP", "exports `run`"], "forward"),
        (
            {**HIP, "kernel_code": extension("go"), "instruction": "Export `forward`."},
            ["`go`"],
            "forward",
        ),
        (
            {**HIP, "kernel_code": extension("forward"), "language": Language.CUDA},
            ["labelled cuda"],
            "HIP",
        ),
        (
            {**HIP, "kernel_code": LONE, "baseline_code": extension("forward")},
            ["only", "`relu`"],
            "exports",
        ),
        (
            {
                "convention": Convention.SCRIPT,
                "instruction": "Write a ReLU.",
                "reference_code": f"{TEST_LINE}\ndef test(): return apply(x)",
                "kernel_code": "def relu(): ...\ndef apply(x): ...\ndef test(): ...",
            },
            ["Write a ReLU.", "defines `apply`, with its kernels in Triton"],
            "relu",
        ),
    ],
)
def test_a_prompt_asks_for_what_the_answer_has(fields, asked, absent):
    prose = words(**fields)
    assert [text for text in asked if text not in prose] == []
    assert absent not in prose


def test_the_sources_turns_are_kept_completed_or_replaced():
    def prompt(request, **fields):
        turns = Message("system", "Be brief."), Message("user", f"{request}\n{TASK}")
        return turns, prompt_of(entry(messages=(*turns, Message("assistant", TRITON)), **fields))

    given, made = prompt("Write ModelNew in Triton.")
    assert made == given
    given, made = prompt("Write ModelNew.", kernel_code=None, language=None, entry_point="Net")
    assert made == given
    given, made = prompt("Speed this up.")
    assert made[0] == given[0] and "Triton" in made[1].content.removeprefix(given[1].content)
    assert prompt_of(entry(messages=made)) == made
    assert prompt("Write ModelNew in CUDA.")[1] == prompt_of(entry())


def test_the_starters_prompts_hold_the_whole_task_that_their_answers_were_judged_on(starter, tmp_path):
    export(starter, "chat", tmp_path / "a.jsonl", statuses="verified")
    for row in map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()):
        (request, answer), facts = (turn["content"] for turn in row["messages"]), row["metadata"]
        kernel = parse_answer(answer).code
        task = quoted_task([request], kernel)
        assert (kernel, task.reference) == (facts["kernel_code"], row["reference"])
        assert (task.functional, task.baseline) == (facts["functional_code"], facts["baseline_code"])
        [name] = re.findall(r"(?:defines|exports) `(\w+)`", request)
        assert f"class {name}(" in kernel or f'.def("{name}"' in kernel


def test_a_template_words_the_prompt_and_a_rows_text_stays_text(tmp_path):
    text = "{% set system %}You write {{ language }}.{% endset %}\n"
    (tmp_path / "t").write_text(text + "{{ level }}{{ instruction }} {{ entry_point }}\n{{ reference_code }}")
    assert prompt_of(entry(instruction="{{ 1 + 1 }} <b>"), Template(tmp_path / "t")) == (
        Message("system", "You write Triton."),
        Message("user", f"{{{{ 1 + 1 }}}} <b> ModelNew\n{TASK}".strip()),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n{{ task", "line 2: "),
        ("{{ refrence_code }}", "did you mean 'reference_code'"),
        ("{{ kernel_code }}", "no variable 'kernel_code'"),
        ("Speed up {reference_code}", "use a variable"),
        ("{{ name + 1 }}", "fails on the entry 'slow'"),
        ("{{ instruction }}", "no text for the entry 'slow'"),
    ],
)
def test_a_faulty_template_writes_nothing(variants, tmp_path, text, message):
    (tmp_path / "t.jinja").write_text(text)
    with pytest.raises(InputError, match=rf"t\.jinja: .*{message}"):
        export(variants, "chat", tmp_path / "a.jsonl", template=tmp_path / "t.jinja")
    assert [path.name for path in tmp_path.iterdir()] == ["t.jinja"]


def test_the_command_takes_a_template_a_condition_and_overwrite(variants, tmp_path):
    (tmp_path / "t").write_text("Solve {{ name }}.")
    (tmp_path / "a.jsonl").write_text("mine")
    options = "--template", tmp_path / "t", "--where", "name = 'slow'", "--overwrite"
    assert (
        run("export", variants, "--format", "chat", "--out", tmp_path / "a.jsonl", *options).returncode == 0
    )
    assert json.loads((tmp_path / "a.jsonl").read_text())["messages"][0]["content"] == "Solve slow."
