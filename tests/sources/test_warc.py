import gzip
import io
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.model.context import Context
from factmill.model.errors import CutOff, Reject, Skip
from factmill.pages.prose import prose
from factmill.sources import http_body, warc_framing
from factmill.sources.format import Origin
from factmill.sources.read import read_documents
from factmill.sources.warc import WarcFormat

ORIGIN = Origin("a.warc", "a.warc", "", "https://data.example/")
SENTENCE = "Zoë swam across the lake, from the old quay to the far shore and back."
PAGE = f"<html><body><p>{SENTENCE}</p></body></html>".encode()
HTML = "Content-Type: text/html; charset=utf-8"


def record(
    block, kind="response", *, extra=b"", error=0, version="1.0", date="2020-01-02T03:04:05Z", eol=b"\r\n"
):
    lines = [f"WARC/{version}", f"WARC-Type: {kind}", f"WARC-Date: {date}", "WARC-Record-ID: <urn:x:1>"]
    head = [*map(str.encode, lines), *extra.splitlines(), b"content-length: %d" % (len(block) + error)]
    return eol.join([*head, b"", block, b"", b""])


def response(body=PAGE, *headers, status=200, **options):
    head = "\r\n".join([f"HTTP/1.1 {status} X", *(headers or [HTML]), "", ""])
    return record(head.encode() + body, **options)


def read(data):
    warc = WarcFormat()
    for one in warc.records(io.BytesIO(data), ORIGIN):
        if one.count:
            yield from warc.documents(one, ORIGIN, Context())


def texts(data):
    return [prose(document) for document in read(data)]


def chunked(body):
    pieces = [body[n : n + 20] for n in range(0, len(body), 20)]
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in [*pieces, b""])


@pytest.mark.parametrize(("version", "eol"), [("0.18", b"\n"), ("1.0", b"\r\n"), ("1.1", b"\r\n")])
@pytest.mark.parametrize("members", [1, 2])
def test_every_version_is_read_gzipped_whole_or_by_record(tmp_path, version, eol, members):
    one = response(version=version, eol=eol)
    path = tmp_path / "crawl.warc.gz"
    path.write_bytes(gzip.compress(one * (2 // members)) * members)
    assert [prose(document) for document in read_documents([str(path)])] == [SENTENCE] * 2


@pytest.mark.parametrize("coded", [bytes, gzip.compress, zlib.compress, brotli.compress])
@pytest.mark.parametrize("framed", [bytes, chunked])
@pytest.mark.parametrize(
    "claim", ["X: y", "Content-Encoding: gzip", "Content-Encoding: br", "Transfer-Encoding: Chunked"]
)
def test_bodies_are_decoded_whatever_the_headers_claim(coded, framed, claim):
    assert texts(response(framed(coded(PAGE)), HTML, claim)) == [SENTENCE]


def test_raw_deflate_is_decoded():
    assert texts(response(zlib.compress(PAGE, wbits=-15), HTML, "Content-Encoding: deflate")) == [SENTENCE]


@given(st.lists(st.integers(-60, 400), min_size=1, max_size=4))
def test_wrong_lengths_lose_neither_text_nor_records(errors):
    data = b"".join(response(error=error) for error in [*errors, -30])
    found = texts(data)
    # A length that happens to end where a later record starts cannot be told from a right one.
    assert found == [SENTENCE] * (len(errors) + 1) or any(e > 200 for e in errors)


def test_a_page_that_shows_a_warc_record_stays_one_record():
    assert len(texts(response(b"<pre>\r\n\r\n" + response() + b"</pre>"))) == 1


@pytest.mark.parametrize("kept", [3, 8, 40, 200, 250])
def test_a_cut_off_file_keeps_its_whole_records_and_says_so(kept):
    documents = read(response() + response()[:kept])
    assert prose(next(documents)) == SENTENCE
    with pytest.raises(CutOff):
        next(documents)


@pytest.mark.parametrize(
    ("charset", "text"),
    [("iso-8859-1", "Zoë"), ("koi8-r", "Озеро"), ("shift_jis", "琵琶湖"), ("utf-16le", "Łeba")],
)
@pytest.mark.parametrize("media_type", ["text/html", "text/plain"])
def test_any_charset_gives_the_same_characters(charset, text, media_type):
    assert texts(response(text.encode(charset), f"Content-Type: {media_type}; charset={charset}")) == [text]


def test_latin_1_is_read_as_browsers_read_it():
    assert texts(response(b"\x93York\x94", "Content-Type: text/plain; charset=ISO-8859-1")) == ["“York”"]


def test_id_url_date_and_language_come_from_the_headers():
    extra = b"WARC-TREC-ID: clueweb-7\nWARC-Target-URI: <http://me:pw@a.example/caf\xe9 x>"
    data = response(PAGE, HTML, "Content-Language: de-AT", extra=extra, date="2009-03-67T15:35:34-0700")
    [document] = read(data)
    assert (document.id, document.url) == ("clueweb-7", "http://a.example/caf%E9%20x")
    assert (document.date, document.lang) == ("2009-03-08T22:35:34Z", "de-at")


def test_wet_records_are_text_and_records_about_the_crawl_count_for_nothing():
    wet = record("Zoë\nswam".encode(), "conversion", extra=b"Content-Type: text/plain")
    assert texts(record(b"software: x", "warcinfo") + record(b"GET /", "request") + wet) == ["Zoë\nswam"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (response(b"GIF89a", "Content-Type: image/gif"), "image/gif"),
        (response(bytes(range(32)) * 9), "binary"),
        (response(status=404), "HTTP status 404"),
        (response(b""), "empty"),
        (record(b"", "revisit"), "revisit"),
    ],
)
def test_what_is_no_page_or_text_is_skipped_with_its_reason(data, reason):
    with pytest.raises(Skip, match=reason):
        texts(data)


def test_a_compression_bomb_is_rejected(monkeypatch):
    monkeypatch.setattr(http_body, "MAX_RECORD_BYTES", 1000)
    for coded in (gzip.compress, brotli.compress):
        with pytest.raises(Reject, match="limit"):
            texts(response(coded(b"a" * 1_000_000), HTML, "Content-Encoding: x"))


def test_a_record_past_the_limit_does_not_cost_the_next(monkeypatch):
    monkeypatch.setattr(warc_framing, "MAX_RECORD_BYTES", 1000)
    frames = list(warc_framing.frames(io.BytesIO(response(b"a" * 900_000) + response())))
    assert [frame.too_large for frame in frames] == [True, False]
    assert frames[1].block.endswith(PAGE)


@pytest.mark.parametrize(
    ("name", "pages"),
    [("course-head", 13), ("clueweb09-sample", 100), ("clueweb-quirk", 29), ("example-gzip-body", 1)],
)
def test_every_real_page_has_text(data, name, pages):
    documents = read_documents([str(data / "linking" / "warc" / f"{name}.warc.gz")])
    assert sum(bool(prose(document)) for document in documents if document.kind == "html") == pages
