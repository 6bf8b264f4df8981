from release.validation.contract import Fact
from tests.release.making import build, pair, record, rows_by_name, tree, write_recipe, write_rows


def test_a_verdict_does_not_publish_the_home_folder_of_its_machine(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("broken")])
    record(folder, "broken", findings=(Fact("compile_error", "/home/ada/venv/torch.h:3: error"),))
    out = build(folder)
    assert rows_by_name(out)["broken"]["findings"][0]["message"] == "/REDACTED/venv/torch.h:3: error"
    assert not [name for name, content in tree(out).items() if b"/home/ada" in content]


def test_a_list_of_licences_in_a_row_of_our_own_fields(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[])
    write_rows(
        folder / "a.jsonl", [{"name": "q", "question": "?", "answer": "!", "license": ["MIT", "GPLv3"]}]
    )
    assert rows_by_name(build(folder))["q"]["license"] == "gpl-3.0 and mit"
