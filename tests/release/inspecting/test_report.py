import json
import shutil

import pytest

import release
from release.inspecting.report.writer import fair_shares, report
from release.model.errors import InputError
from release.validation.contract import Environment, Fact
from tests.release.making import H100, build, pair, question, record, run, write_recipe

HOSTILE = "</script><img src=x onerror=window.broken=1><!-- **b** [a](b) =1+1 {{ 7*7 }} \x1b[31m\u202e'\""
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
MANY = 1500


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH; .ci/install-browser installs it")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Writes a report and opens it. The test fails if the page asks for anything, or logs an error."""
    context, complaints = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True), []
    file = tmp_path / "report.html"
    context.on("request", lambda sent: sent.url.startswith(file.as_uri()) or complaints.append(sent.url))
    context.on("weberror", lambda error: complaints.append(str(error.error)))
    context.on("console", lambda message: complaints.append(message.text))

    def open_page(out, link="", **options):
        report(out, file, **options)
        page = context.new_page()
        page.goto(file.as_uri() + link)
        page.wait_for_selector("#detail .sides")
        return page

    open_page.complaints = complaints
    yield open_page
    context.close()
    assert not complaints


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = write_recipe(
        tmp_path_factory.mktemp("small") / "v1",
        kernels=[pair("slow", level=1), pair("fast", level=1), pair("wrong", 64, level=2)],
        questions=[question("gemv")],
    )
    record(folder, "slow", speedup=0.5)
    record(folder, "fast", speedup=4.0)
    record(folder, "wrong", codes=["mismatch"])
    return build(folder)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    rows = [pair(f"k{number}") for number in range(MANY)]
    return build(write_recipe(tmp_path_factory.mktemp("many") / "v1", big=rows, little=[pair("last")]))


def names(page):
    return page.locator("#rows .name").all_text_contents()


def opened(page, name):
    page.locator("#detail h3").get_by_text(name, exact=True).wait_for()
    return [page.text_content(f"#detail .{side} > :last-child") for side in ("task", "answer", "findings")]


@pytest.mark.slow
def test_reference_kernel_and_findings_stand_side_by_side(visit, small):
    page = visit(small)
    page.click("#rows >> text=wrong")
    reference, kernel, findings = opened(page, "wrong")
    row = pair("wrong", 64)
    assert (reference, kernel) == (row["ref_code"], row["custom_code"])
    assert "about mismatch" in findings
    boxes = [side.bounding_box() for side in page.locator(".side").all()]
    assert len({box["y"] for box in boxes}) == 1 and boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]
    page.keyboard.press("ArrowDown")
    assert opened(page, "gemv")[:2] == ["What does gemv do?", "It multiplies."]
    assert page.locator("svg.chart > title").all_text_contents() == [
        "Levels",
        "Measured speedups",
        "Operators",
    ]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_filters_search_and_order(visit, small):
    page = visit(small)
    page.select_option("[name=order]", "Fastest first")
    assert names(page) == ["fast", "slow", "wrong", "gemv"]
    page.click("text=Variants of this task")
    assert (names(page), page.text_content("#count")) == (["fast", "slow"], "2 of 4")
    page.fill("#search", "RELU sl")
    assert names(page) == ["slow"]
    page.select_option("[name=finding]", "mismatch")
    page.wait_for_selector("text=No entry matches")
    page.fill("#search", "")
    assert names(page) == ["wrong"]
    page.click("#clear")
    page.select_option("[name=level]", "L2")
    assert "wrong" in names(page) and "slow" not in names(page)
    page.click(".tile.unchecked")
    assert names(page) == ["gemv"]


@pytest.mark.slow
def test_a_long_list_draws_only_what_is_in_view_and_links_to_any_entry(visit, many):
    wanted = release.show(many, "k1234").entry
    page = visit(many, f"#{wanted.id}")
    assert opened(page, "k1234")[1] == wanted.kernel_code
    assert "k1234" in names(page) and len(names(page)) < 30
    page.press("#list", "End")
    assert "'last'" in opened(page, "last")[1]
    assert page.url.endswith(release.show(many, "last").entry.id)


@pytest.mark.slow
def test_a_list_too_tall_for_a_browser_still_reaches_its_end(visit, small):
    page = visit(small)
    page.evaluate("""async () => {
        const [first, second] = await readIndex();
        new List(() => {}).show([...Array(2e6).fill(first), second], second);
        const row = document.querySelector("#rows .row:last-child");
        window.seen = [row.firstChild.textContent, row.getBoundingClientRect().bottom];
        window.seen.push(byId("list").getBoundingClientRect().bottom);
    }""")
    name, row_bottom, list_bottom = page.evaluate("seen")
    assert name == "fast" and row_bottom == pytest.approx(list_bottom, abs=10)


@pytest.mark.slow
def test_the_limit_on_code_is_stated_and_shared_among_subsets(visit, many, tmp_path):
    without = report(many, tmp_path / "other.html", code_mb=0.05).without_code
    assert 0 < without < MANY
    page = visit(many, code_mb=0.05)
    assert "0.05 MB" in page.text_content("#limit") and f"{without:,} of 1,501" in page.text_content("#limit")
    page.select_option("[name=embedded]", "without code")
    assert "release show OUT" in page.text_content(".absent")
    assert "not_run" in page.text_content(".findings")
    page.select_option("[name=embedded]", "with code")
    page.press("#list", "End")
    assert "'last'" in opened(page, "last")[1]


@pytest.mark.slow
def test_a_text_that_many_entries_share_counts_once(many, tmp_path):
    size = "sum(strlen(kernel_code)) + max(strlen(reference_code))"
    [sizes] = release.query(many, f"SELECT {size} AS n FROM entries WHERE subset = 'big'")
    for room, without in ((sizes["n"] + 0.5, 0), (sizes["n"] - 0.5, 1)):
        assert report(many, tmp_path / "a.html", subsets="big", code_mb=room / 1e6).without_code == without


def test_what_a_small_split_does_not_need_goes_to_the_others():
    assert fair_shares([100, 10, 100], 90) == [40, 10, 40]
    assert fair_shares([100, 10], float("inf")) == [100, 10]


@pytest.mark.slow
def test_hostile_text_stays_text(visit, tmp_path):
    code = f"import triton\n# {HOSTILE}\nclass ModelNew: ...\n"
    rows = [
        {"name": name, "reference_code": code, "kernel_code": f"{code}# {number}", "instruction": HOSTILE}
        | {"operators": ["<svg/onload=1>"], "claimed_speedup": 2}
        for number, name in enumerate((HOSTILE, "timed"))
    ]
    toml = f"title = {json.dumps(HOSTILE[:50])}\ndescription = {json.dumps(HOSTILE[:60])}"
    folder = write_recipe(tmp_path / "v1", toml, kernels=rows)
    record(folder, HOSTILE, codes=["mismatch"], findings=(Fact("mismatch", HOSTILE),))
    record(folder, "timed", Environment(H100.platform, HOSTILE, "sm_90", "2", "3", None))
    page = visit(build(folder))
    assert names(page) == ["timed", SHOWN]
    page.fill("#search", "</script>")
    reference, kernel, findings = opened(page, SHOWN)
    assert reference == code.replace(HOSTILE, SHOWN) and SHOWN in kernel and SHOWN in findings
    page.click(".tabs >> text=Instruction")
    assert page.text_content(".task pre") == SHOWN
    assert page.title() == f"{HOSTILE[:50].strip()} v1"
    assert page.text_content(".description") == HOSTILE[:60]
    assert sum(SHOWN in text for text in page.locator("svg desc").all_text_contents()) == 2
    assert sum(text.startswith("</script><img") for text in page.locator("svg text").all_text_contents()) == 2
    assert page.locator("img, svg svg").count() == 0 and page.evaluate("window.broken") is None


@pytest.mark.slow
def test_the_policy_refuses_markup_and_requests(visit, small):
    page = visit(small)
    assert "TrustedHTML" in page.evaluate("try { document.body.innerHTML = '<p>' } catch (e) { e.message }")
    assert page.evaluate("fetch('data:,').then(() => 'fetched', () => 'refused')") == "refused"
    assert any("Content Security Policy" in text for text in visit.complaints)
    page.close()
    visit.complaints.clear()


def test_the_command_gives_the_same_bytes_and_replaces_only_a_report(small, tmp_path):
    file = tmp_path / "report.html"
    written = json.loads(run("report", small, "--out", file, "--json").stdout)
    content = file.read_bytes()
    assert written == {"path": str(file), "bytes": len(content), "entries": 4, "without_code": 0}
    report(small, file)
    assert file.read_bytes() == content
    file.write_text("<!doctype html>\nmine")
    with pytest.raises(InputError, match="did not write"):
        report(small, file)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<!doctype html>\nmine"]


@pytest.mark.parametrize("options", [{"code_mb": -1}, {"code_mb": float("nan")}, {"subsets": ["none"]}])
def test_bad_options_write_nothing(small, tmp_path, options):
    with pytest.raises(InputError):
        report(small, tmp_path / "report.html", **options)
    assert not list(tmp_path.iterdir())
