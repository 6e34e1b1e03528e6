import json

import pytest
import turbohtml
from workbench_pages import parsed, texts

import factmill
from factmill.engine.summary import Rejected
from factmill.report.html import ROWS, render_report
from factmill.report.rejects import count_rejects


@pytest.fixture
def report(project):
    return json.loads((project / "out" / "report.json").read_text())


def card(page, title):
    found = (
        c
        for c in page.select(".card")
        if c.select("h3, summary") and title in c.select("h3, summary")[0].text
    )
    return " ".join(next(found).text.split())


def test_a_run_writes_one_file_with_every_part(project):
    html = (project / "out" / "report.html").read_text()
    page = turbohtml.parse(html)
    assert not page.select("script, link, img, iframe, [src], a:not([href^='#'])") and "url(" not in html
    assert "statistics" in card(page, "Claims by source")
    assert "Ferries" in card(page, "Unmapped headers")
    assert "<i onmouseover=alert(2)>Motto" in card(page, "Unmapped headers")
    assert "8,315" in card(page, "Rules")
    assert "almanac.example" in card(page, "Agreement between sources")
    assert "almanac.example" in card(page, "Trust by source")
    assert "population" in card(page, "Error of each") and "Minimum" in card(page, "Error of each")
    assert len(page.select(".histogram i")) == 10


def test_what_was_left_out_is_shown_with_its_reason(report):
    report["sources"][0] |= {"skipped": 3, "skipped_by_reason": {"not HTML": 3}}
    report["rejects_by_reason"] = count_rejects([("wiki", [Rejected("a.warc", "cut off", "record 7")])])
    page = turbohtml.parse(render_report(report))
    assert "not HTML 3" in card(page, "Skipped in wiki")
    assert all(word in card(page, "Rejected") for word in ("a.warc", "record 7", "cut off"))


def test_rejects_are_counted_by_source_and_reason_and_no_source_is_cut(tmp_path):
    def good(source):
        return "".join(
            f'<urn:t:{n}> <urn:p> "{n + source // 58}" <http://s{source}.example/> .\n' for n in range(8)
        )

    (tmp_path / "a.nq").write_text("".join(map(good, range(60))) + "<urn:a> <urn:p> oops .\n" * 25)
    (tmp_path / "b.nq").write_text(good(0) + "<urn:a> <urn:p> oops .\n" * 6)
    sources = [{"name": name, "inputs": tmp_path / f"{name}.nq"} for name in "ab"]
    run = factmill.run(factmill.Project.from_settings(source=sources, output=tmp_path / "out"), workers=0)
    assert [(row["source"], row["count"]) for row in run.report["rejects_by_reason"]] == [("a", 25), ("b", 6)]
    page = turbohtml.parse((tmp_path / "out" / "report.html").read_text())
    assert texts(page, "[data-column=count]") == ["25", "6"]
    assert (
        len(run.report["sections"]["fusion"]["trust"])
        == card(page, "Trust by source").count(".example")
        >= 60
    )


def test_a_table_that_is_cut_says_so(report):
    report["disagreements"] = 12_345
    assert "of 12,345" in card(turbohtml.parse(render_report(report)), "Disagreements with")


def test_a_source_has_one_trust(report):
    page = turbohtml.parse(render_report(report))
    (own,) = [row for row in report["sections"]["fusion"]["trust"] if row["source"] == "almanac.example"]
    assert [title for title in texts(page, "h3, summary") if "rust by source" in title] == ["Trust by source"]
    (row,) = [
        r for r in page.select("div.card tr") if texts(r, "[data-column=source]") == ["almanac.example"]
    ]
    assert texts(row, "[data-column=trust]") == [f"{own['trust']:.0%}"]


def test_the_served_report_links_back_and_to_the_evidence(web):
    addresses = [a.attrs["href"] for a in parsed(web.get("/report")).select("a[href^='/']")]
    assert addresses[0] == "/" and parsed(web.get(addresses[1])).select("#supporters")


def test_a_plug_ins_section_is_shown_whatever_its_shape_and_long_tables_are_cut(report):
    rows = [{"n": n, "nested": {"a": [1, None]}} for n in range(ROWS + 5)]
    report["sections"] = {"mine": {"rows": rows, "words": ["x", "y"], "mean": 0.25, "note": None}, "odd": [1]}
    page = turbohtml.parse(render_report(report))
    assert f"The first {ROWS} of {ROWS + 5}" in card(page, "Rows")
    assert "0.25" in [figure.text for figure in page.select(".figures dd")]
