"""A run: knowledge base, observe, learn, extract, identity, trust, fuse, and then the commit."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from factmill.engine.core import Engine
from factmill.engine.documents import DocumentPass, remove_stale, write_rejects
from factmill.engine.summary import Summary
from factmill.extractors.base import Environment
from factmill.model.errors import FactmillError
from factmill.pipeline.changes import describe_changes, list_inputs
from factmill.pipeline.config import DEFAULT_NAME, Project
from factmill.pipeline.extraction import ClaimsJob
from factmill.pipeline.fusion import fusion_stage
from factmill.pipeline.identity import identity_stage, keep_iris
from factmill.pipeline.lessons import Lessons, learn
from factmill.pipeline.new_entities import link_new_entities
from factmill.pipeline.observations import survey
from factmill.pipeline.results import Run
from factmill.pipeline.review.adoption import adopting
from factmill.pipeline.review.stage import ReviewStage
from factmill.pipeline.sources import Source, build_extractors, find_sources
from factmill.pipeline.stage import LearnedFiles, Stage
from factmill.pipeline.streaming import summarise_notes
from factmill.pipeline.supplied_files import given_files
from factmill.report.html import render_report
from factmill.report.rejects import count_rejects
from factmill.report.run import run_report, time_spent
from factmill.store.claims import CLAIM_SCHEMA, ClaimStore
from factmill.store.commit import commit, previous_run
from factmill.store.decisions import DecisionsFile, decisions_path
from factmill.store.facts import FactStore
from factmill.store.files import Location, is_local, make_folder, remove_tree, write_bytes
from factmill.store.folding import fold_claims
from factmill.store.index import write_index
from factmill.store.integrity import content_digest
from factmill.store.lock import locked
from factmill.store.parquet import count_rows, matching_rows, parquet_writer
from factmill.store.run import FORMAT_VERSION, Manifest, RunFolder, is_run
from factmill.store.run_layout import BUILT_KB, OWN_NAMES, TABLES, WORK

if TYPE_CHECKING:
    from factmill.kb.interface import KnowledgeBase


def run(
    project: Project | Location = DEFAULT_NAME,
    *,
    workers: int | None = None,
    spark: str | None = None,
    relearn: bool = False,
    force: bool = False,
    progress: bool = False,
) -> Run:
    """Run a project, redoing only what has changed. A failure leaves the previous output as it was.

    `relearn` learns wrappers afresh; `force` also overwrites learned files that a person has edited.
    """
    project = project if isinstance(project, Project) else Project.load(project)
    decisions = DecisionsFile(decisions_path(project.name)).standing() if project.text else []
    sources = find_sources(adopting(project, decisions))
    output = project.output
    _check_output(project)
    options = project.options(workers=workers, spark=spark, progress=progress)
    scratch = output / WORK / "scratch"
    with locked(output / WORK / "lock", output):
        previous, damaged = previous_run(output)
        if previous and not force:
            _check_owner(project, previous)
        remove_tree(scratch)
        try:
            with Engine(options) as engine:
                stage = Stage(
                    engine, scratch, LearnedFiles(output / "learned", force=force), folder=project.folder
                )
                stage.previous = previous
                summary = _Running(project, sources, stage, previous, damaged).finish(
                    ReviewStage(decisions, stage), relearn=relearn or force
                )
        finally:
            remove_tree(scratch)
    return Run(output, summary)


def _check_output(project: Project) -> None:
    """A run deletes what it does not know in its own subfolders, so it must not adopt a user's."""
    output = project.output
    if output.is_file():
        raise project.error("output", f"the output {output} is a file: name a folder")
    if not is_run(output) and not (output / WORK).exists():
        for name in OWN_NAMES:
            if (output / name).exists():
                raise project.error(
                    "output", f"{output / name} is not from a run: choose another output folder"
                )


def _check_owner(project: Project, previous: RunFolder) -> None:
    """Two project files in one folder have the same output unless they say otherwise."""
    other = previous.project_file
    if not (project.text and previous.manifest.project and other.is_file()) or other.samefile(project.name):
        return
    try:
        theirs = Project.load(other).output
    except FactmillError:
        return
    if os.path.realpath(str(theirs)) == os.path.realpath(str(project.output)) or theirs == project.output:
        raise project.error(
            "output",
            f'{project.output} holds the run of {other.name}: add output = "…" with another folder,'
            " or pass --force to replace that run",
        )


class _Running:
    def __init__(
        self,
        project: Project,
        sources: list[Source],
        stage: Stage,
        previous: RunFolder | None,
        damaged: list[str],
    ) -> None:
        self.damaged = damaged
        self.project, self.sources, self.stage, self.previous = project, sources, stage, previous
        self.output = project.output
        self.shards = self.output / WORK / "shards"

    def finish(self, review: ReviewStage, *, relearn: bool) -> Summary:
        keys, stage = self.project.keys, self.stage
        make_folder(stage.work)
        stage.kb = self._open_kb()
        build_extractors(self.sources, Environment(keys.base, stage.kb, self.project.folder, for_fusion=True))
        for name, text in given_files(e for s in self.sources for e in s.extractors).items():
            self._write(name, text.encode())
        learned_from = self.previous.manifest.learned_from if self.previous and not relearn else {}
        lessons = learn(self.sources, stage, self.shards, learned_from)
        stage.time.switch("extracting")
        passes, claims = self._extract(lessons)
        stage.time.switch("identity")
        claims = link_new_entities(claims, stage)

        claims = review.rewrite(claims)
        merging = review.identity(keys.identity, claims)
        links, identity = identity_stage(claims, merging, stage)
        stage.time.switch("trust and fusion")
        extractors = [extractor for source in self.sources for extractor in source.extractors]
        trusted, facts, fused = fusion_stage(claims, links, keys.fusion, stage, merging, extractors, review)
        keep_iris(facts, stage)

        stage.time.switch("reporting")
        inputs = list_inputs(zip((source.name for source in self.sources), passes, strict=True))
        sections = {"identity": identity, **fused, "decisions": review.report()}
        sections["changes"] = describe_changes(self.previous, inputs, facts)
        sections["repairs"] = _repairs(self.damaged, stage.learned)
        sections["learned"] = _kept_files(stage.learned)
        summary = self._summary(passes, sections)
        per_source = [
            (s.name, [e.name for e in s.extractors], p.summary)
            for s, p in zip(self.sources, passes, strict=True)
        ]
        report = run_report(summary, per_source, claims, facts, stage.kb)
        report["rejects_by_reason"] = count_rejects(
            (source.name, done.rejects()) for source, done in zip(self.sources, passes, strict=True)
        )
        report["layout"] = {
            e.name: {"title": e.report_title, "tables": dict(e.report_tables)}
            for source in self.sources
            for e in source.extractors
        }
        report["seconds"] = time_spent(stage.time, (done.summary for done in (*lessons.passes, *passes)))
        self._write("report.json", msgspec.json.format(msgspec.json.encode(report)) + b"\n")
        self._write("report.html", render_report(report).encode())
        self._write("inputs.json", msgspec.json.encode(inputs, order="sorted"))
        write_rejects(passes, stage.work / "rejects.jsonl")
        stage.attach("rejects.jsonl", stage.work / "rejects.jsonl")
        self._commit(_as_fused(claims, trusted, stage.work), facts, lessons)
        remove_stale(self.shards, [*passes, *lessons.passes])
        return summary

    def _open_kb(self) -> "KnowledgeBase | None":
        if not self.project.keys.kb:
            return None
        from factmill.pipeline.kb.build import KbOptions, project_kb

        # SQLite needs a local file, so a run on an object store keeps its built KB beside the project.
        cache = self.output / BUILT_KB if is_local(self.output) else self.project.folder / ".factmill-kb"
        keys = self.project.keys
        options = KbOptions(id_column=keys.id_column, name_column=keys.name_column)
        engine = self.stage.engine
        if engine.options.spark and not is_local(self.output):
            # The executors may see nothing of this machine's disk, on which the KB is built.
            with Engine(replace(engine.options, spark=None)) as here:
                return project_kb(keys.kb or (), self.project.folder, cache, here, options)
        return project_kb(keys.kb or (), self.project.folder, cache, engine, options)

    def _extract(self, lessons: Lessons) -> tuple[list[DocumentPass], ClaimStore]:
        passes = []
        stems: dict[Path, None] = {}
        for source in self.sources:
            survey(source.extractors, source.files, self.stage.engine, self.output / WORK / "survey")
            job = ClaimsJob(source.extractors, lessons.texts, lessons.carried.get(source.name))
            passes.append(DocumentPass(job, source.files, self.shards, self.stage.engine, source.lang))
            job.forget_outdated(passes[-1].folder)
            stems.update(dict.fromkeys(passes[-1].stems(f"reading {source.name}", ordered=False)))
        return passes, fold_claims(ClaimStore.of_shards(list(stems)), self.stage.work)

    def _summary(self, passes: Sequence[DocumentPass], sections: dict[str, Any]) -> Summary:
        summary = Summary()
        for done in passes:
            summary.add(done.summary)
        extractors = {e.name: e for source in self.sources for e in source.extractors}
        notes = summarise_notes(
            list(extractors.values()), lambda: chain.from_iterable(p.notes() for p in passes)
        )
        summary.details = notes | {name: section for name, section in sections.items() if section}
        summary.rejects_file = str(self.output / "rejects.jsonl") if summary.problems else ""
        return summary

    def _write(self, name: str, data: bytes) -> None:
        write_bytes(self.stage.work / "final" / name, data)
        self.stage.attach(name, self.stage.work / "final" / name)

    def _commit(self, claims: ClaimStore, facts: FactStore, lessons: Lessons) -> None:
        stage = self.stage
        listed = list(stage.attachments)
        for name, text in stage.learned.texts.items():
            self._write(f"learned/{name}", text.encode())
        evidence = [file for file in claims.evidence_files if count_rows(file)]
        stored = (claims.files, claims.document_files, claims.excerpt_files, evidence, facts.files)
        tables = dict(zip(TABLES, (*map(_named, stored), {}), strict=True))
        tables["index"] = _named(write_index(tables, stage.work / "index.parquet"))
        names = {table: list(files) for table, files in tables.items()}
        manifest = Manifest(FORMAT_VERSION, stage.base, names, listed, learned_from=lessons.learned_from)
        if stage.kb:
            manifest.kb = self._relative(stage.kb.backend.location)
        if self.project.text:
            name = self.project.name
            manifest.project = self._relative(name) if is_local(self.output) else Path(name).name
        parts = {f"{table}/{name}": file for table, files in tables.items() for name, file in files.items()}
        commit(self.output, manifest, parts, stage.attachments, self.previous)

    def _relative(self, location: str) -> str:
        if "://" in location or not is_local(self.output):
            return location
        return Path(os.path.relpath(Path(location).resolve(), self.output.resolve())).as_posix()


def _repairs(damaged: list[str], learned: LearnedFiles) -> dict[str, Any]:
    """A section of the report on the files of the last run that could not be built on."""
    lost = [n for n in learned.texts if learned.read(n) is not None and learned.stored(n) is None]
    if not (names := [*damaged, *(f"learned/{name}" for name in lost)]):
        return {}
    more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return {"warnings": [f"{names[0]}{more} of the last run was damaged, and has been made again"]}


def _kept_files(learned: LearnedFiles) -> dict[str, Any]:
    """A section of the report on what was not learned. It is always told, since a cut looks like an edit."""
    kept = sorted(learned.kept)
    warnings = [f"learned/{name} was edited, so it is kept: pass --force to learn it afresh" for name in kept]
    return {"warnings": warnings} if warnings else {}


def _as_fused(claims: ClaimStore, trusted: ClaimStore, work: Path) -> ClaimStore:
    """The claims as fusion got them, and those of outdated versions as they were read."""
    if trusted.files == claims.files or not claims.superseded():
        return replace(claims, files=trusted.files)
    outdated = work / "outdated.parquet"
    with parquet_writer(outdated, CLAIM_SCHEMA) as writer:
        for rows in matching_rows(claims.files, "document", claims.superseded()):
            writer.write_table(rows)
    return replace(claims, files=[*trusted.files, outdated])


def _named(files: Sequence[Path]) -> dict[str, Path]:
    """By their content, so that what has not changed is not copied again."""
    named: dict[str, Path] = {}
    for file in files:
        name = content_digest(file)[:24]
        named[f"{name}-{len(named)}.parquet" if f"{name}.parquet" in named else f"{name}.parquet"] = file
    return named
