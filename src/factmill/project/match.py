"""`factmill match`: which subjects of some RDF are one thing."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import msgspec

from factmill.engine.core import Engine
from factmill.engine.summary import Summary
from factmill.extractors.base import Environment
from factmill.extractors.rdf import RdfExtractor
from factmill.identity.settings import IdentitySettings
from factmill.kb.open import GivenKb, open_kb
from factmill.model.errors import FactmillError, UsageError
from factmill.model.lists import as_list
from factmill.model.vocab import OWL_SAME_AS
from factmill.pipeline.identity import link_statements, merge_lines
from factmill.project.command import OWN_ENGINE, command
from factmill.sources.files import Inputs
from factmill.store.files import Location, scratch_folder
from factmill.store.output import check_not_input, open_output, output_format
from factmill.store.rdf_out import SYNTAXES, Quad

_SHOWN_REFUSALS = 5


def match_settings(keys: str | Sequence[str] = (), **settings: Any) -> IdentitySettings:
    """The defaults of `match`, which gives the likeliest links where a run makes only the sure ones."""
    try:
        given = {"keys": as_list(keys), "threshold": 0.5, "corroborate": False, **settings}
        return msgspec.convert(given, IdentitySettings)
    except msgspec.ValidationError as error:
        raise UsageError(str(error)) from None


@command
def match(
    inputs: Inputs,
    output: Location | None = None,
    engine: Engine = OWN_ENGINE,
    settings: IdentitySettings | None = None,
    *,
    kb: GivenKb | None = None,
    merges: Location | None = None,
) -> Summary:
    """Write owl:sameAs for every two subjects of the RDF that are one thing, and to `merges` the reasons."""
    from factmill.identity.resolve import resolve
    from factmill.pipeline.extraction import extract_claims

    settings, base = settings or match_settings(), engine.options.base
    kb = open_kb(kb) if kb else None
    syntax = SYNTAXES[output_format(output, SYNTAXES)]
    output_format(merges, ["jsonl"])
    check_not_input(output, settings.links)
    with scratch_folder() as folder:
        reader = RdfExtractor(environment=Environment(base, for_fusion=True))
        claims, summary = extract_claims(inputs, [reader], folder, engine, output=output)
        if not claims.count():
            raise FactmillError("the inputs hold no RDF statements: match reads N-Quads, N-Triples or Turtle")
        stated = link_statements(settings.links)
        with resolve(claims, settings, stated, kb, base, engine=engine, folder=folder) as resolution:
            with open_output(output, syntax.layout) as write:
                links = (Quad(one, OWL_SAME_AS, other) for one, other in resolution.pairs())
                while batch := list(islice(links, 10_000)):
                    write(syntax.serialise(batch))
            if merges:
                with open_output(merges) as write:
                    for line in merge_lines(resolution):
                        write(line)
            _summarise(resolution.report(), summary, alone=not kb and not settings.keys)
    return summary


def _summarise(report: dict[str, Any], summary: Summary, *, alone: bool) -> None:
    summary.details["identity"] = report
    summary.counts |= {f"identity.{name}": report[name] for name in ("subjects", "clusters")}
    summary.counts |= {f"merged.by {ground}": count for ground, count in report["merged"].items()}
    report["warnings"] += [
        f"not merged ({refusal['outcome']}): {refusal['subject']} and {refusal['other']}"
        for refusal in report["refusals"][:_SHOWN_REFUSALS]
    ]
    if alone and report["sources"] == 1:
        report["warnings"].append(
            "all subjects come from one source, and similarity merges only across sources: "
            "give each source as its own argument or in graphs of its own host, or name a --key"
        )
