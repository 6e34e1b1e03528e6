"""Joining WARC records that a crawler split into segments, as it does when one will not fit its file."""

from collections.abc import Iterable, Iterator

from factmill.model.errors import CutOff
from factmill.sources.format import MAX_RECORD_BYTES
from factmill.sources.warc_framing import Frame

NUMBER = "warc-segment-number"
ORIGIN = "warc-segment-origin-id"
TOTAL = "warc-segment-total-length"
"""Only the last segment has it."""


def joined(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A split record comes whole in place of its last segment. One that lacks some comes at the end."""
    unfinished: dict[str, Frame] = {}
    try:
        for frame in frames:
            headers = frame.headers
            if headers.get(NUMBER) == "1" and TOTAL not in headers:
                if earlier := unfinished.get(name := headers.get("warc-record-id", "")):
                    yield earlier
                unfinished[name] = frame
            elif (start := unfinished.get(headers.get(ORIGIN, "-"))) and _follows(frame, start):
                too_large = start.too_large or frame.too_large or _size(start, frame) > MAX_RECORD_BYTES
                block = start.block if too_large else start.block + frame.block
                unfinished[headers[ORIGIN]] = Frame(
                    start.headers | {NUMBER: headers[NUMBER]}, block, too_large
                )
                if TOTAL in headers:
                    yield unfinished.pop(headers[ORIGIN])._replace(headers=start.headers | {TOTAL: ""})
            else:
                yield frame
    except CutOff:
        yield from unfinished.values()
        raise
    yield from unfinished.values()


def is_incomplete(headers: dict[str, str]) -> bool:
    return NUMBER in headers and TOTAL not in headers


def _follows(frame: Frame, start: Frame) -> bool:
    return frame.headers.get(NUMBER) == str(int(start.headers[NUMBER]) + 1)


def _size(*frames: Frame) -> int:
    return sum(len(frame.block) for frame in frames)
