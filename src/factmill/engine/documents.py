"""A pass over documents: plan the shards, run those that are not finished, and keep the accounts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from factmill.engine.core import Engine
from factmill.engine.hashing import hash_files
from factmill.engine.planning import Planner
from factmill.engine.shard import Job, ShardResult, ShardRunner, result_path
from factmill.engine.shipping import code_digest, package_digest
from factmill.engine.summary import Rejected, Summary
from factmill.model.document import digest
from factmill.model.errors import FactmillError
from factmill.sources.files import InputFile
from factmill.store.files import remove_file, remove_tree, replacing


class DocumentPass:
    """One job over some files. Its shards lie in a subfolder of `cache`, where a later pass finds them."""

    def __init__(
        self, job: Job, files: Sequence[InputFile], cache: Path, engine: Engine, lang: str = ""
    ) -> None:
        options = self._options = replace(engine.options, lang=lang or engine.options.lang)
        self._job, self._files, self._engine = job, files, engine
        plugins = dict.fromkeys(type(format) for file in files for format in file.formats)
        code = (package_digest("factmill"), *map(code_digest, plugins))
        self.folder = cache / digest(job.key, *code, options.lang, options.base)[:16]
        self.summary = Summary()
        self._results: list[tuple[ShardResult, int]] = []
        """Each with the number of lines of its file that come before it."""
        self._plans: list[str] = []
        self.digests: dict[str, str] = {}
        """Of each file's content, by its name."""

    def stems(self, label: str, *, ordered: bool) -> Iterator[Path]:
        """Do the work, and yield where each shard's files lie as soon as it and all before it are done."""
        planner = Planner(self.folder, self._options, ordered=ordered)
        self._plans, self.digests = planner.plans, planner.digests
        runner = ShardRunner(self._job, self.folder, self._options)
        total = sum(file.size for file in self._files)
        offset = 0
        digests = hash_files(self._files, self._engine) if self._options.limit is None else {}
        for result in self._engine.map(
            runner,
            planner.plan(self._files, digests),
            label=label,
            total=total,
            weigh=lambda done: done.weight,
        ):
            if self._options.spark and not result_path(self.folder, result.key).exists():
                raise FactmillError(
                    f"the executors do not see {self.folder}: put the output and FACTMILL_SCRATCH"
                    " on storage that the whole cluster shares"
                )
            offset = offset if result.continues else 0
            self._results.append((result, offset))
            self.summary.add(result.summary)
            self.summary.add(Summary(rejects=self._rejects(result, offset)))
            offset += result.units
            yield self.folder / result.key

    def rejects(self) -> Iterator[Rejected]:
        for result, offset in self._results:
            yield from self._rejects(result, offset)

    def notes(self) -> Iterator[dict[str, Any]]:
        for result, _ in self._results:
            if result.has_notes:
                yield from msgspec.json.Decoder().decode_lines(
                    (self.folder / f"{result.key}.notes").read_bytes()
                )

    def keys(self) -> set[str]:
        """What the names of its files start with. Any other file in its folder is stale."""
        return {result.key for result, _ in self._results} | set(self._plans)

    def _rejects(self, result: ShardResult, offset: int) -> list[Rejected]:
        if not result.summary.problems:
            return []
        data = (self.folder / f"{result.key}.rejects").read_bytes()
        rejects: list[Rejected] = msgspec.json.Decoder(Rejected).decode_lines(data)
        for reject in rejects:
            if reject.number is not None:
                reject.number += offset
                reject.place = ", ".join(filter(None, (f"{reject.unit} {reject.number}", reject.place)))
        return rejects


def write_rejects(passes: Sequence[DocumentPass], path: Path) -> None:
    encoder = msgspec.json.Encoder()
    with replacing(path) as stream:
        for done in passes:
            for reject in done.rejects():
                stream.write(encoder.encode(reject) + b"\n")


def remove_stale(cache: Path, passes: Sequence[DocumentPass]) -> None:
    """Delete the shards in `cache` that none of these passes used."""
    keys: dict[str, set[str]] = {}
    for done in passes:
        keys.setdefault(done.folder.name, set()).update(done.keys())
    for folder in list(cache.iterdir()) if cache.exists() else ():
        if folder.name not in keys:
            remove_tree(folder)
            continue
        stale = [p for p in folder.iterdir() if p.name.partition(".")[0] not in keys[folder.name]]
        # The marks go first, so that a kill here never leaves a mark without its files.
        for path in sorted(stale, key=lambda path: path.suffix != ".done"):
            remove_file(path)
