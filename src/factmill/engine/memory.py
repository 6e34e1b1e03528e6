"""How a process of factmill's own manages its memory. A program that imports factmill is left alone."""

import gc

_LARGEST_REUSED = 24 << 20


def suit_to_reading() -> None:
    # Reading makes millions of short-lived objects and few cycles, so sweep seldom.
    gc.set_threshold(200_000)
    # glibc gives a document's buffers back to the system, only to fault them in again for the next, until it
    # has once freed a larger block. This one is never touched, so it takes neither time nor memory.
    bytes(_LARGEST_REUSED)
