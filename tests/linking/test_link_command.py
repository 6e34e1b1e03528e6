import gzip
import json

import pyoxigraph
import pytest

from factmill.model.vocab import DCT, ITSRDF, NIF

X = "http://x.example/"


def jsonl(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def warc(*pages):
    blocks = [b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + page.encode() for page in pages]
    head = (
        b"WARC/1.0\r\nWARC-Type: response\r\nWARC-TREC-ID: doc-%d\r\nWARC-Date: 2020-01-02T03:04:05Z\r\n"
        b"WARC-Target-URI: http://a.example/%d\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
    )
    return b"".join(head % (n, n, len(block), block) for n, block in enumerate(blocks))


@pytest.fixture
def crawl(tmp_path):
    path = tmp_path / "crawl.warc"
    pages = [
        "<nav>Texas</nav><p>We yeet it to France.</p>",
        "<p>No name here.",
        "<html lang=de><p>Nach Paris.",
    ]
    path.write_bytes(warc(*pages))
    return path


def test_json_lines_have_a_line_for_every_document_in_a_known_language(cli, kb_path, crawl):
    outcome = cli("link", crawl, "--kb", kb_path, "--with-text")
    first, second = map(json.loads, outcome.out.splitlines())
    assert (outcome.code, second["mentions"]) == (0, [])
    assert (first["document"], first["url"], first["date"]) == (
        "doc-0",
        "http://a.example/0",
        "2020-01-02T03:04:05Z",
    )
    found = [(first["text"][m["start"] : m["end"]], m.get("dataset")) for m in first["mentions"]]
    assert found == [("yeet", "slang"), ("France", None)]
    assert "no names in the language de" in outcome.err


def test_tsv_has_three_columns_and_no_header(cli, kb_path, crawl, tmp_path):
    cli("link", crawl, "--kb", kb_path, "-o", tmp_path / "links.tsv")
    assert (tmp_path / "links.tsv").read_text().splitlines()[1:] == [f"doc-0\tFrance\t{X}france"]


def test_nif_has_offsets_and_origin_with_slang_as_a_dataset_apart(cli, kb_path, crawl, tmp_path):
    cli("link", crawl, "--kb", kb_path, "-o", tmp_path / "{dataset}.nt")
    about = {}
    for quad in pyoxigraph.parse(path=tmp_path / "mentions.nt"):
        about.setdefault(quad.subject.value, {})[quad.predicate.value] = quad.object.value
    [mention] = [facts for facts in about.values() if ITSRDF + "taIdentRef" in facts]
    context = about[mention[NIF + "referenceContext"]]
    start, end = int(mention[NIF + "beginIndex"]), int(mention[NIF + "endIndex"])
    assert (context[NIF + "isString"][start:end], mention[ITSRDF + "taIdentRef"]) == ("France", X + "france")
    origin = [context[name] for name in (DCT + "identifier", NIF + "sourceUrl", DCT + "date")]
    assert origin == ["doc-0", "http://a.example/0", "2020-01-02T03:04:05Z"]
    assert '"yeet"' in (tmp_path / "slang.nt").read_text()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_off_crawl_keeps_what_was_read_and_exits_3(cli, kb_path, tmp_path, pack):
    filler = " ".join(str(n * n) for n in range(300))
    (tmp_path / "cut.warc").write_bytes(pack(warc("<p>In France.", f"<p>{filler}"))[:-200])
    outcome = cli("link", tmp_path / "cut.warc", "--kb", kb_path)
    assert (outcome.code, len(outcome.out.splitlines())) == (3, 1)
    assert "cut.warc" in outcome.err


def test_training_changes_the_answer_and_never_overwrites_an_edit(cli, kb_path, tmp_path):
    mention = {"start": 11, "end": 16, "iri": X + "paris-tx"}
    documents = [{"id": n, "text": "We flew to Paris.", "mentions": [mention]} for n in range(40)]
    gold, weights = jsonl(tmp_path / "gold.jsonl", *documents), tmp_path / "weights.toml"
    assert cli("kb", "train", gold, "--kb", kb_path, "-o", weights).code == 0
    for options, f1 in (((), 0), (("--weights", weights), 1)):
        cli("link", gold, "--kb", kb_path, "-o", tmp_path / "out.jsonl", *options)
        scores = cli("score", tmp_path / "out.jsonl", "--gold", gold, "--json").out.splitlines()
        assert json.loads(scores[-1])["f1"] == f1
    weights.write_text(weights.read_text().replace("format = 1", "format = 2"))
    assert "edited" in cli("kb", "train", gold, "--kb", kb_path, "-o", weights).err
    assert "newer format" in cli("link", gold, "--kb", kb_path, "--weights", weights).err


def test_mistakes_get_one_line_that_names_the_fix(cli, kb_path, crawl, tmp_path):
    gold = jsonl(tmp_path / "gold.jsonl", {"id": 1, "text": "Paris", "mentions": [{"start": 0}]})
    for arguments, words in [
        (("link", crawl, "--kb", crawl), "not a factmill knowledge base"),
        (("link", crawl, "--kb", kb_path, "--recogniser", "spcy"), "did you mean 'spacy'"),
        (("kb", "train", gold, "--kb", kb_path, "-o", tmp_path / "w.toml"), "gold.jsonl, line 1"),
    ]:
        outcome = cli(*arguments)
        assert outcome.code in (1, 2)
        assert words in outcome.err
        assert outcome.err.count("\n") == 1


def test_a_run_traces_each_link_to_its_span_and_sentence(cli, kb_path, tmp_path):
    (tmp_path / "note.txt").write_text("It rained. We went to France anyway. It cleared.")
    project = f'kb = "{kb_path.as_posix()}"\n[[source]]\ninputs = ["note.txt"]\nextractors = ["text"]\n'
    (tmp_path / "factmill.toml").write_text(project)
    assert cli("run", tmp_path / "factmill.toml").code == 0
    line = next(
        line
        for line in cli("export", tmp_path / "out", "--dataset", "mentions").out.splitlines()
        if "taIdentRef" in line
    )
    shown = cli("explain", tmp_path / "out", line.split()[0], "--json").out
    [support] = json.loads(shown)["facts"][0]["supporters"]
    assert (support["locator"], support["excerpt"]) == ("char=22,28", "char=11,36")
