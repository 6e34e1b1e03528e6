import gzip
import json
import random
import zipfile

import pytest

from factmill.sources import cuts
from factmill.sources.read import read_documents

try:
    from compression import zstd
except ImportError:
    from backports import zstd

TEXT = "Zoë swam across the lake, from the old quay to the far shore and back."
HTTP = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\n"
RESPONSE = HTTP + b"\r\n" + TEXT.encode()


def record(block=RESPONSE, kind="response", **more):
    headers = {"Type": kind, "Record_ID": "<urn:x:1>", "Target_URI": "https://a.example/"} | more
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return b"WARC/1.1\r\n%bContent-Length: %d\r\n\r\n%b\r\n\r\n" % (head.encode(), len(block), block)


def segments():
    later = {"kind": "continuation", "Segment_Origin_ID": "<urn:x:1>"}
    return [
        record(RESPONSE[:70], Segment_Number=1),
        record(RESPONSE[70:90], Segment_Number=2, **later),
        record(RESPONSE[90:], Segment_Number=3, Segment_Total_Length=len(RESPONSE), **later),
    ]


def texts(path):
    return [document.content for document in read_documents(path)]


@pytest.mark.parametrize("name", ["crawl.wacz", "renamed.zip"])
def test_a_wacz_gives_each_page_once(tmp_path, name):
    copy = record(TEXT.encode(), "resource", Target_URI="urn:text:https://a.example/")
    pages = [{"format": "json-pages-1.0", "id": "pages"}, {"url": "https://a.example/", "text": TEXT}]
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("archive/data.warc.gz", gzip.compress(record() + copy))
        archive.writestr("pages/pages.jsonl", "\n".join(map(json.dumps, pages)))
        archive.writestr("datapackage.json", '{"profile": "data-package"}')
    assert texts(tmp_path / name) == [TEXT]


@pytest.mark.parametrize("pack", [bytes, zstd.compress])
def test_a_zstd_warc_is_read_with_its_dictionary(tmp_path, pack):
    dictionary = zstd.train_dict([record(Record_ID=n) for n in range(200)], 1024)
    stored = pack(dictionary.dict_content)
    frame = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored
    (tmp_path / "a.warc.zst").write_bytes(frame + zstd.compress(record(), zstd_dict=dictionary) * 2)
    assert texts(tmp_path / "a.warc.zst") == [TEXT, TEXT]


def test_a_zstd_body_is_decoded(tmp_path):
    body = zstd.compress(TEXT.encode())
    (tmp_path / "a.warc").write_bytes(record(HTTP + b"Content-Encoding: zstd\r\n\r\n" + body))
    assert texts(tmp_path / "a.warc") == [TEXT]


@pytest.mark.parametrize("files", [(0, 0, 0), (0, 1, 1), (0, 1, 2)])
def test_segments_are_joined_within_a_file_and_across_files(tmp_path, files):
    for number, segment in zip(files, segments(), strict=True):
        with gzip.open(tmp_path / f"{number}.warc.gz", "ab") as stream:
            stream.write(record(b"", "warcinfo") + segment)
    assert texts(tmp_path) == [TEXT]


def test_segments_are_joined_by_workers_and_missing_ones_are_reported(tmp_path, cli, monkeypatch):
    monkeypatch.setitem(cuts.RANGE_BYTES, "gz", (50_000, 50_000))
    filler = [record(random.Random(n).randbytes(40_000), "metadata") for n in range(8)]
    first, *rest = segments()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/0.warc.gz").write_bytes(b"".join(map(gzip.compress, [*filler, first])))
    (tmp_path / "factmill.toml").write_text('inputs = "in"\nkb = ["kb.nt"]')
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    (tmp_path / "kb.nt").write_text(f'<http://ex.example/z> {label} "Zoë"@en .')
    assert "later segments are missing" in cli("run", tmp_path).err
    (tmp_path / "in/1.warc.gz").write_bytes(b"".join(map(gzip.compress, rest)))
    assert "later segments are missing" not in cli("run", tmp_path).err


@pytest.mark.parametrize(
    ("id", "public"),
    [
        ("https://bob:pw@a.example/q?api_key=k&x=1", "https://a.example/q?x=1"),
        ("https://bob:pw@a.example/", "https://a.example/"),
        ("https://a.example/two words", "https://a.example/two words"),
    ],
)
def test_an_id_that_is_an_address_loses_only_its_credentials(tmp_path, id, public):
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": id, "text": TEXT}))
    assert [document.id for document in read_documents(tmp_path / "a.jsonl")] == [public]
