"""Hide a third of the KB's facts, and read them back from the T2D tables with a project of defaults."""

import gzip
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import harness
import t2d
from pyoxigraph import Literal, RdfFormat, parse

import factmill
from factmill.fusion.trust.reporting import calibration_table
from factmill.model.vocab import RDF_TYPE, RDFS_LABEL, RDFS_SUBCLASS_OF, XSD

PROJECT = 'kb = "kb.sqlite"\n\n[[source]]\ninputs = ["{tables}/"]\n'
DATES = (XSD + "date", XSD + "gYear", XSD + "gYearMonth", XSD + "dateTime")


def hide(data: Path, folder: Path) -> None:
    """Writes `kb.sqlite` without the hidden facts, and `answers.nt` with those and all labels."""
    with (
        gzip.open(data / "tables" / "kb.nt.gz", "rt", encoding="utf-8", newline="\n") as lines,
        (folder / "visible.nt").open("w", encoding="utf-8") as visible,
        (folder / "answers.nt").open("w", encoding="utf-8") as answers,
    ):
        for line in lines:
            subject, predicate = (term[1:-1] for term in line.split(" ", 2)[:2])
            kept = predicate in (RDF_TYPE, RDFS_LABEL, RDFS_SUBCLASS_OF)
            hidden = not kept and t2d.in_third(f"{subject} {predicate}")
            (answers if hidden else visible).write(line)
            if predicate == RDFS_LABEL:
                answers.write(line)
    harness.factmill("kb", "build", folder / "visible.nt", "-o", folder / "kb.sqlite", "--workers", 1)


def items_of(path: Path) -> dict[tuple[str, str], list]:
    items = defaultdict(list)
    for triple in parse(path=path, format=RdfFormat.N_TRIPLES):
        items[triple.subject.value, triple.predicate.value].append(triple.object)
    return items


class Answers:
    """Judges values with none of factmill's own comparisons, so that a fault in those cannot hide."""

    def __init__(self, path: Path) -> None:
        self.hidden = items_of(path)
        self.labels = {s: self.hidden.pop((s, p))[0].value for s, p in list(self.hidden) if p == RDFS_LABEL}

    def is_right(self, item: tuple[str, str], text: str, is_literal: bool) -> bool:
        return any(self._matches(text, is_literal, hidden) for hidden in self.hidden[item])

    def _matches(self, text: str, is_literal: bool, hidden) -> bool:
        if not isinstance(hidden, Literal):
            return (
                bare(text) == bare(self.labels.get(hidden.value, "")) if is_literal else text == hidden.value
            )
        if hidden.datatype.value in DATES:
            return text[:1] + text[1:].split("-")[0] == hidden.value[:1] + hidden.value[1:].split("-")[0]
        if hidden.language or hidden.datatype.value == XSD + "string":
            return bare(text) == bare(hidden.value)
        try:
            return abs(float(text) - float(hidden.value)) <= 0.05 * abs(float(hidden.value))
        except ValueError:
            return text == hidden.value


def bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"\(.*\)$", "", text)).casefold()


def recover(folder: Path, name: str, tables: list[dict], answers: Answers) -> list[object]:
    t2d.render(tables, folder / name, "th")
    (project := folder / f"{name}.toml").write_text(f'output = "{name}-out"\n' + PROJECT.format(tables=name))
    run = harness.factmill("run", project, "--workers", 1)
    harness.factmill("export", folder / f"{name}-out", "--new", "-o", folder / f"{name}.nt")
    new = items_of(folder / f"{name}.nt")
    verdicts = [
        2 * sum(answers.is_right(item, term.value, isinstance(term, Literal)) for term in terms) >= len(terms)
        for item, terms in new.items()
        if item in answers.hidden
    ]
    precision = sum(verdicts) / max(len(verdicts), 1)
    return [f"{name} ({len(tables)})", len(verdicts), sum(verdicts), precision, round(run.cpu)]


def calibration(folder: Path, answers: Answers) -> list[dict]:
    """Of the hidden facts, with no threshold so that the weak ones are seen too."""
    project = folder / "all.toml"
    project.write_text(project.read_text() + "\n[fusion]\nthreshold = 0\n")
    harness.factmill("run", project, "--workers", 1)
    return calibration_table(
        (fact["confidence"], answers.is_right(item, fact["object"], bool(fact["datatype"])), 1)
        for fact in factmill.Run(folder / "all-out").facts().to_pylist()
        if (item := (fact["subject"], fact["predicate"])) in answers.hidden
    )


def plot(rows: list[dict]) -> str:
    """A reliability diagram. A dot's area shows how many facts it stands for."""

    def at(confidence: float, right: float) -> tuple[int, int]:
        return round(60 + 320 * confidence), round(340 - 320 * right)

    parts = ['<rect width="410" height="390" fill="white"/>']
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = at(tick, tick)
        parts += [
            f'<path d="M{x} 20V340M60 {y}H380" stroke="#e4e4e4"/>',
            f'<text x="{x}" y="358">{tick}</text><text x="44" y="{y + 4}">{tick}</text>',
        ]
    points = [at(row["confidence"], row["right"]) for row in rows]
    line = " ".join(f"{x},{y}" for x, y in points)
    parts += [
        '<path d="M60 340L380 20" stroke="#777" stroke-dasharray="4"/>',
        f'<polyline points="{line}" fill="none" stroke="#1f66a8"/>',
        *(
            f'<circle cx="{x}" cy="{y}" r="{max(row["claims"] ** 0.5 / 2.5, 2):.1f}" fill="#1f66a8"/>'
            for (x, y), row in zip(points, rows, strict=True)
        ),
        '<text x="220" y="380">confidence given</text>',
        '<text transform="translate(18 180) rotate(-90)">share of hidden facts that were right</text>',
    ]
    style = 'font-family="sans-serif" font-size="13" text-anchor="middle"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" width="410" height="390" {style}>', *parts, "</svg>\n"]
    )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--plot", type=Path, help="write the calibration as SVG to this file")
    arguments = parser.parse_args()
    tables = t2d.load(arguments.data, arguments.quick)
    with tempfile.TemporaryDirectory() as temporary:
        hide(arguments.data, folder := Path(temporary))
        answers = Answers(folder / "answers.nt")
        parts = {"all": tables, "held-out": list(filter(t2d.held_out, tables))}
        results = [recover(folder, name, part, answers) for name, part in parts.items()]
        harness.print_table("Hidden items", ["tables", "answered", "right", "precision", "CPU s"], results)
        rows = calibration(folder, answers)
    harness.print_table("Calibration", list(rows[0]), [list(row.values()) for row in rows])
    if arguments.plot:
        arguments.plot.write_text(plot(rows))


if __name__ == "__main__":
    main()
