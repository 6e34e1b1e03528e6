import bz2
import gzip
import io
import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.model.errors import CutOff
from factmill.sources import cuts
from factmill.sources.format import Format


class Lines(Format):
    delimiter = b"\n"


class Pages(Format):
    delimiter = b"</page>"


class Members(Format):
    gzip_members = b"REC"


def noisy_lines(count):
    generator = random.Random(1)
    return [generator.randbytes(generator.randrange(200)).hex().encode() + b"\n" for _ in range(count)]


def read(data, part):
    return b"".join(cuts.read_range(io.BytesIO(data), len(data), part))


def pieces(data, format, codec):
    return [read(data, part) for part in cuts.plan_ranges(io.BytesIO(data), len(data), format, codec)]


@pytest.fixture(autouse=True)
def small_ranges(monkeypatch):
    monkeypatch.setattr(cuts, "RANGE_BYTES", dict.fromkeys(cuts.RANGE_BYTES, (30_000, 30_000)))


@given(st.lists(st.text("<pa/ge>\n", max_size=12), min_size=1, max_size=12), st.sets(st.integers(1, 200)))
def test_wherever_a_file_is_cut_each_record_is_read_once_and_whole(records, places):
    for format in (Lines(), Pages()):
        data = format.delimiter.join(record.encode() for record in records)
        bounds = [0, *sorted(place for place in places if place < len(data)), len(data)]
        parts = [part for a, b in pairwise(bounds) if (part := read(data, cuts.ByteRange(format, "", a, b)))]
        assert b"".join(parts) == data
        assert all(part.endswith(format.delimiter) for part in parts[:-1])


@pytest.mark.parametrize("streams", [1, 7])
def test_bzip2_is_cut_at_its_blocks_whether_it_has_one_stream_or_many(streams):
    text = b"".join(noisy_lines(4000))
    step = len(text) // streams + 1
    data = b"".join(bz2.compress(text[at : at + step], 1) for at in range(0, len(text), step))
    parts = list(filter(None, pieces(data, Lines(), "bz2")))
    assert len(parts) > 4
    assert b"".join(parts) == text
    with pytest.raises(CutOff):
        pieces(data[:-5000], Lines(), "bz2")


def test_gzip_is_cut_at_its_members_and_not_at_all_if_it_has_one():
    text = b"".join(noisy_lines(3000))
    data = b"".join(gzip.compress(text[at : at + 9000]) for at in range(0, len(text), 9000))
    parts = pieces(data, Lines(), "gz")
    assert len(parts) > 4
    assert b"".join(parts) == text
    assert pieces(gzip.compress(text), Lines(), "gz") == []


def test_a_gzip_file_stored_inside_a_record_is_not_taken_for_members():
    inner = b"".join(gzip.compress(b"REC inner " + line) for line in noisy_lines(2500))
    records = [b"REC a", b"REC b " + inner, *(b"REC c " + line * 3 for line in noisy_lines(900))]
    data = b"".join(gzip.compress(record, 0) for record in records)
    parts = pieces(data, Members(), "gz")
    assert len(parts) > 2
    assert b"".join(parts) == b"".join(records)
