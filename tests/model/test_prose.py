from factmill.pages.prose import paragraphs, prose
from factmill.pages.tables.reader import read_tables
from factmill.sources.html import html_document

STORY = "The ferry left Ardenmoor at dawn, crossed the lake, and reached the far shore by noon."


def lines(markup):
    return prose(html_document("page", markup)).split("\n\n")


def test_scripts_styles_and_navigation_are_not_text():
    page = f"""<title>T</title><style>p {{}}</style><nav>Home</nav><div class="top-menu">Shop</div>
        <div role="navigation">Up</div><script>x()</script><p>{STORY}</p>
        <p hidden>No</p><footer>Legal</footer>"""
    assert lines(page) == [STORY]


def test_a_run_of_bare_links_is_a_menu_but_links_in_a_paragraph_are_text():
    menu = " | ".join(f'<a href="/{word}">{word}</a>' for word in ("Home", "News", "About"))
    assert lines(f"<table><tr><td>{menu}<td><p>{STORY} {menu}</table>") == [f"{STORY} Home | News | About"]


def test_a_page_without_main_content_keeps_its_text():
    assert lines("<b>Lake Orrin</b><br>closed") == ["Lake Orrin", "closed"]
    assert lines("<a href=a>One</a> <a href=b>Two</a> <a href=c>Three</a>") == ["One Two Three"]


def test_a_wrapper_named_like_navigation_keeps_the_article_inside_it():
    assert STORY in lines(f'<h1>News</h1><div class="has-sidebar"><p>{STORY}</p><p>{STORY}</p></div>')


def test_inline_markup_splits_no_word_and_cells_do_not_run_together():
    page = "<p>Ar<b>den</b>&shy;moor<sup class=reference>[1]</sup></p><table><td>New<td>York</table>"
    assert lines(page) == ["Ardenmoor", "New", "York"]


def test_very_deep_nesting_keeps_its_text():
    assert lines("<span>" * 5000 + "deep") == ["deep"]


def test_text_and_tables_agree_on_what_the_page_shows():
    content = """<style>.key { display: none }</style><i class=key>A</i><i style="display:none">B</i>
        <i class=sortkey>C</i><s>D</s>10<sup>6</sup><sup class=reference>[1]</sup> ok"""
    document = html_document("page", f"<table><tr><th>Name<th>Cells<tr><td>Reed<td>{content}</table>")
    last = paragraphs(document)[-1]
    assert prose(document)[last.start : last.end] == next(read_tables(document)).values(1)[0] == "10⁶ ok"
    assert last.role == "cell"
