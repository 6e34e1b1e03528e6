"""The workbench in headless Chromium."""

import gzip
import shutil
import tomllib
from itertools import islice
from pathlib import Path

import pytest

import factmill

pytestmark = pytest.mark.services

QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser, web):
    """Any dialog, script error, breach of the content policy or request to elsewhere fails the test."""
    root, faults = str(web.base_url), []
    web.get("/")
    with browser.new_context(base_url=root) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(root) or faults.append(request.url))
        yield page
    assert faults == []


def search(page, name):
    page.goto("/")
    page.get_by_label("Search").fill(name)
    page.keyboard.press("Enter")
    page.locator("#hits a").first.click()


def test_from_a_search_to_a_highlighted_cell(page):
    search(page, "marlowe")
    page.locator(".contested").get_by_text("Evidence").first.click()
    cell = page.locator("td.marked")
    assert cell.inner_text() == "12.480" and cell.is_visible()
    colour = "cell => getComputedStyle(cell).backgroundColor"
    assert cell.evaluate(colour) != page.locator(".sheet td").last.evaluate(colour)
    assert "10,980" in page.locator("#rivals").inner_text()


def test_mapping_headers_across_tables_and_downloading_the_rules(page):
    page.goto("/tables")
    page.get_by_text("Lakes of Valmere").click()
    page.locator("[data-header='Depth (m)'] select").select_option("decimal")
    page.locator("[data-header='Depth (m)']").get_by_role("button", name="Map").click()
    page.get_by_text("not saved").wait_for()
    page.locator("[data-header=Ferries] input[list]").fill("schema:numberOfItems")
    page.keyboard.press("Enter")
    page.locator("#triples tr", has_text="number of items").first.wait_for()

    page.locator("textarea").fill("# by hand\n" + page.locator("textarea").input_value())

    page = page.context.new_page()
    page.goto("/tables")
    page.get_by_text("Comuni di Valmere").first.click()
    page.get_by_text("not saved").wait_for()
    assert page.locator("textarea").input_value().startswith("# by hand")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    rules = tomllib.loads(Path(download.value.path()).read_text())["column"]
    mapped = {str(rule["header"]): rule.get("property") for rule in rules}
    assert (mapped["Ferries"], mapped["Depth (m)"]) == ("schema:numberOfItems", "wdt:P4511")


def test_markup_in_a_title_and_in_cells_stays_text(page):
    search(page, "onerror")
    assert page.locator("h1").inner_text() == "<img src=x onerror=alert(3)> Quay"
    page.locator(".fact", has_text="120").get_by_text("Evidence").click()
    page.get_by_text("Whole table").click()
    assert page.locator("h1").inner_text() == "Inns <script>alert(1)</script>"
    page.locator("[data-header*=Motto] input[list]").fill("schema:slogan")
    page.keyboard.press("Enter")
    page.locator("#triples td", has_text="</td></textarea>").wait_for()
    assert "<i onmouseover=alert(2)>Motto" in page.locator("textarea").input_value()
    assert page.locator("main img, main script, main [onmouseover]").count() == 0


def test_the_editor_and_the_api_page_send_their_requests(page):
    page.goto("/query")
    page.locator("textarea").fill("SELECT ?n { wd:Q900000021 wdt:P1082 ?n }")
    page.keyboard.press("Control+Enter")
    page.locator("#results td", has_text="12480").wait_for()
    page.goto("/docs")
    for path in ("/nif", "/rest/annotate", "/reconcile"):
        page.locator(f"form[action='{path}'] button").click()
        page.locator(f"form[action='{path}'] pre", has_text="Q9000000").wait_for()


def test_no_view_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (
        *("/", "/groups", "/conflicts", "/tables", "/slang", "/query", "/docs", "/link?text=At+Marlowe+Quay"),
        *("/entity?iri=wd:Q900000021", "/wrapper?file=learned/sites.toml&site=guide.example", "/report"),
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert page.evaluate("[...document.querySelectorAll('.listing')].every(t => t.scrollWidth <= 360)")


def test_real_booksellers_disputes_show_every_author_with_its_probability(browser, data, serving, tmp_path):
    with gzip.open(data / "fusion" / "book" / "data.nq.gz", "rt") as lines:
        (tmp_path / "in.nq").write_text("".join(islice((x for x in lines if "authorSurname" in x), 3000)))
    factmill.run(
        factmill.Project.from_settings(inputs=tmp_path / "in.nq", output=tmp_path / "out"), workers=0
    )
    with serving(tmp_path / "out") as web, browser.new_context(base_url=str(web.base_url)) as context:
        web.get("/")
        page = context.new_page()
        page.goto("/conflicts")
        several = page.locator(".kept:has(.side-value + .side-value)").first
        authors = several.locator("bdi").all_inner_texts()
        several.get_by_text("Evidence").last.click()
        page.locator("#values").wait_for()
        assert page.locator("#values > div bdi").all_inner_texts() == authors
        assert len(set(page.locator("#values .meter").all_inner_texts())) > 1
        assert page.locator(".exhibit .trust").count() == page.locator(".exhibit").count() > 1


def test_judging_by_keyboard_in_two_tabs_and_running_again(
    browser, towers, towers_project, serving, tmp_path
):
    folder = shutil.copytree(towers_project, tmp_path / "towers")
    with serving(folder / "out") as web, browser.new_context(base_url=str(web.base_url)) as context:
        web.get("/")
        one, other = context.new_page(), context.new_page()
        for tab in (one, other):
            tab.goto("/")
        for key in "rajc":
            one.keyboard.press(key)
        one.keyboard.type("99\n")
        one.locator("[data-said=corrected]").wait_for()
        for key in "jjr":
            other.keyboard.press(key)
        other.get_by_text("4 decisions not yet applied").wait_for()
        one.keyboard.press("u")
        one.get_by_text("Undid 1 decision").wait_for()
        said = one.locator(".mark").evaluate_all("marks => marks.map(mark => mark.dataset.said)")
        assert said[:4] == ["rejected", "accepted", "rejected", ""]

        before = one.locator(".addition").count()
        one.get_by_role("button", name="Run again").click()
        one.locator("progress").wait_for()
        one.get_by_text("Go on where you were").click(timeout=120_000)
        one.locator("[data-said=accepted]").wait_for()
        assert one.locator(".addition").count() <= before - 2
