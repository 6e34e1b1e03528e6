"""The child process of a `Build`."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import pyarrow as pa

from factmill.kb.open import open_kb
from factmill.model.errors import FactmillError
from factmill.store.files import remove_tree
from factmill.store.rdf_out import RdfStatement
from factmill.store.run import RunFolder
from factmill.web.builds import INDEX_FILE, BuildJob, BuildOrder
from factmill.web.index.writing import write_index

_BATCH = 20_000


def main() -> None:
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=BuildOrder)
    scratch = Path(order.scratch)
    threading.Thread(target=_end_with_the_server, args=(scratch,), daemon=True).start()
    try:
        if order.job.rdf:
            _write_store(order.job, scratch)
        else:
            write_index(
                RunFolder(order.job.run),
                open_kb(order.job.kb) if order.job.kb else None,
                scratch / INDEX_FILE,
            )
    except (FactmillError, OSError, pa.ArrowInvalid) as error:
        print(error, end="")
        return
    # Another server may have finished the same folder first.
    with suppress(OSError):
        scratch.rename(order.target)


def _end_with_the_server(scratch: Path) -> None:
    os.read(sys.stdin.fileno(), 1)
    remove_tree(scratch)
    os._exit(1)


def _write_store(job: BuildJob, folder: Path) -> None:
    import pyoxigraph as ox

    from factmill.sources.streams import as_stream
    from factmill.store.rdf_out import nquads
    from factmill.store.sorting import batched

    store = ox.Store(folder)
    lines = as_stream(map(nquads, batched(_statements(job), _BATCH)))
    store.bulk_load(lines, ox.RdfFormat.N_QUADS, lenient=True)
    store.flush()


def _statements(job: BuildJob) -> Iterator[RdfStatement]:
    from factmill.pipeline.results import Run

    if job.run:
        yield from Run(job.run).statements(provenance=job.provenance, mentions=job.mentions)
    if job.kb:
        yield from (msgspec.structs.replace(fact, graph="") for fact in open_kb(job.kb).all_facts())


if __name__ == "__main__":
    main()
