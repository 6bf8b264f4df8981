import json

import pytest

from release.building.jobs import job_for
from release.model.identity import identify
from release.sources.code.answers import parse_answer
from tests.release.sources.samples import EXTENSION, FUNCTIONAL, MODULE, TRITON, codes, item, read, record

TASK = MODULE + "\ndef get_inputs():\n    return [torch.ones(1)]\n"
EXAMPLE = f"An example:\n```\n{MODULE.replace('relu', 'tanh')}```\ngives\n```python\n{TRITON}```\n"
PROMPT = f"{EXAMPLE}Your task:\n```python\n{TASK}```\nGo."
AS_JSON = json.dumps({"thought": "Why.", "code": TRITON})
KERNEL, WRAPPER = TRITON.split("\nclass")[0], "class ModelNew: ...\n"
WITH_FENCE = f'{TRITON}"""\n```python\nx\n```\n"""\n'


@pytest.mark.parametrize(
    ("text", "reasoning", "code"),
    [
        (TRITON, None, TRITON),
        (WITH_FENCE, None, WITH_FENCE),
        (f"<think>\nWhy.\n</think>\n\n{TRITON}", "Why.", TRITON),
        (
            f"Why ```python\nimport a\n```</think>```python\n{TRITON}```",
            "Why ```python\nimport a\n```",
            TRITON,
        ),
        (f"Why.\r\n```python\r\n{TRITON}\r\n```\r\nDone.", "Why.", TRITON),
        (f"Here:```python\n{TRITON}", "Here:", TRITON),
        (AS_JSON, "Why.", TRITON),
        (f"<think>Hm.</think>\n```json\n{AS_JSON}\n```", "Hm.\n\nWhy.", TRITON),
        (
            f"```python\n{TRITON}```\nUse:\n```python\nModelNew()\n```\n```bash\npython a.py\n```",
            None,
            TRITON,
        ),
        (f"```python\n{KERNEL}```\nThen\n```python\n{WRAPPER}```", None, f"{KERNEL}\n\n{WRAPPER}"),
        (f"```\n{KERNEL}```\nNo.\n```\n{TRITON}```", f"```\n{KERNEL}```\nNo.", TRITON),
        (f"{TRITON}```\nThat is all.", None, TRITON),
        (f"<think>So\n```python\n{TRITON}```", f"So\n```python\n{TRITON}```".strip(), None),
        ("I cannot do that.", "I cannot do that.", None),
    ],
)
def test_reasoning_is_parted_from_code(text, reasoning, code):
    answer = parse_answer(text)
    assert (answer.reasoning, answer.code) == (reasoning, code)


def turns(*texts):
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def test_copies_in_every_framing_share_their_ids(tmp_path):
    rows = [
        {"python_code": TASK, "triton_code": TRITON, "entry_point": "Model", "uuid": 7, "licenses": ["MIT"]},
        {"messages": turns(PROMPT, f"<think>Why.</think>\n```python\n\n{TRITON}\n```")},
        {"messages": json.dumps(turns(f"Convert:\n{TASK}\nThank you.", AS_JSON))},
        {"instruction": "Convert.", "input": TASK, "output": TRITON.strip()},
        {"instruction": PROMPT, "predict": f"```python\n{TRITON}```", "label": TASK},
        record(
            "pytorch_to_triton",
            question_code=[item(TASK)],
            answer_code=[item(f"<think>Why.</think>{TRITON}")],
        ),
    ]
    entries = list(identify(entry for row in rows for entry in read(tmp_path, row)))
    assert len({(entry.task_id, entry.kernel_id) for entry in entries}) == 1
    assert [entry.reasoning for entry in entries] == [None, "Why.", "Why.", None, None, "Why."]
    assert {(job_for(entry).convention, entry.language) for entry in entries} == {("model", "triton")}
    assert (entries[0].name, entries[0].entry_point, entries[0].license) == ("7_Model", "Model", "mit")


def test_a_chat_row_has_claims_or_lacks_an_answer(tmp_path):
    metadata = {"kernel_name": "relu", "speedup": 1.5, "pass_exe": False, "model": "m"}
    claimed, refused, unanswered = read(
        tmp_path,
        {"messages": turns(PROMPT, TRITON), "metadata": metadata},
        {"messages": turns(PROMPT, "Sorry.")},
        {"messages": turns(PROMPT)},
    )
    assert (claimed.name, claimed.claimed_speedup, claimed.claimed_correct) == ("relu", 1.5, False)
    assert json.loads(claimed.extra) == {"metadata": {"model": "m"}}
    assert (codes(refused), unanswered.kind, unanswered.reference_code) == (["no_kernel"], "task", TASK)


def test_a_dialogue_is_one_entry_with_its_last_kernel(tmp_path):
    first, last = "__global__ void relu() { int a; }\n", "__global__ void relu() { int b; }\n"
    dialogue = turns(
        f"Speed up\n```hip\n{EXTENSION}```\nfor\n```python\n{TASK}```",
        f"```cpp\n{first}```",
        f"This is slow:\n```cpp\n{first}```",
        f"<think>Again.</think>\n```cpp\n{last}```",
        "Thanks.",
        "Gladly.",
    )
    amd = record("hip_to_hip", question_code=[item(TASK), item(EXTENSION, language="hip")], messages=dialogue)
    del amd["answer_code"]
    for row in ({"messages": dialogue}, amd):
        [entry] = read(tmp_path, row)
        assert (entry.kernel_code, entry.reasoning, len(entry.messages)) == (last, "Again.", 6)
        assert (entry.baseline_code, entry.reference_code, entry.language) == (EXTENSION, TASK, "hip")
        assert "int b;" in job_for(entry).kernel_code and "PYBIND11_MODULE" in job_for(entry).kernel_code


def test_every_kind_of_ground_truth(tmp_path):
    struct = {
        "hip_code": EXTENSION,
        "pytorch_module_code": TASK,
        "pytorch_functional_code": FUNCTIONAL,
        "atol": 0.1,
    }
    truths = [struct, json.dumps(struct), struct | {"hip_code": None}, TASK, "n/a", '{"hip_code": ']
    rows = [
        {"prompt": turns(PROMPT), "reward_model": {"ground_truth": truth, "style": "s"}} for truth in truths
    ]
    *entries, torn = read(tmp_path, *rows)
    assert [(entry.kind, entry.language) for entry in entries] == [("kernel", "hip")] * 2 + [
        ("task", None)
    ] * 3
    assert {entry.reference_code for entry in entries} == {TASK}
    for entry in entries[:2]:
        assert (job_for(entry).kernel_code, job_for(entry).functional_code) == (EXTENSION, FUNCTIONAL)
        assert json.loads(entry.extra) == {"reward_model": {"ground_truth": {"atol": 0.1}, "style": "s"}}
    assert "reward_model.ground_truth" in torn.findings[0].message


def test_declared_operators_are_looked_for_in_the_code(tmp_path):
    code = MODULE.replace("torch.relu(x)", "torch.relu(x).view(-1) + 1  # F.gelu(x)")
    declared = ['["nn.ReLU", "torch.add", "Tensor.view"]', "Model", '["F.relu", "F.gelu"]', '["F.relu"']
    entries = read(tmp_path, *({"ops": ops, "data_source": "torch#2", "code": code} for ops in declared))
    assert [codes(entry) for entry in entries] == [[], [], ["operator_absent"], ["malformed_row"]]
    [finding] = entries[2].findings
    assert (finding.severity, finding.message) == ("warning", "Declared, but not in the code: 'F.gelu'.")
    assert (entries[1].kind, entries[1].operators, job_for(entries[1])) == ("task", ("Model",), None)
