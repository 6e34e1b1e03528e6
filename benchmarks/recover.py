"""Hide a third of the KB's facts, and read them back from the T2D tables with a project of defaults."""

import tempfile
from pathlib import Path

import harness
import hidden
import t2d

import factmill
from factmill.fusion.trust.reporting import calibration_table


def recover(folder: Path, name: str, kb: Path, tables: list[dict], answers: hidden.Answers) -> list[object]:
    run, cpu = hidden.run_defaults(folder, name, kb, t2d.render(tables, folder / name, "th"))
    answered, right = answers.score(hidden.new_items(run))
    return [f"{name} ({len(tables)})", answered, right, right / max(answered, 1), round(cpu)]


def calibration(folder: Path, kb: Path, answers: hidden.Answers) -> list[dict]:
    """Of the hidden facts, with no threshold so that the weak ones are seen too."""
    run, _ = hidden.run_defaults(folder, "all", kb, folder / "all", "[fusion]\nthreshold = 0\n")
    return calibration_table(
        (fact["confidence"], answers.is_right(item, fact["object"], bool(fact["datatype"])), 1)
        for fact in factmill.Run(run).facts().to_pylist()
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
        folder = Path(temporary)
        kb = hidden.dbpedia_kb(arguments.data, (arguments.kbs or folder).resolve())
        answers = hidden.Answers(hidden.items_of(arguments.data / "tables" / "kb.nt.gz"))
        parts = {"all": tables, "held-out": list(filter(t2d.held_out, tables))}
        results = [recover(folder, name, kb, part, answers) for name, part in parts.items()]
        harness.print_table("Hidden items", ["tables", "answered", "right", "precision", "CPU s"], results)
        rows = calibration(folder, kb, answers)
    harness.print_table("Calibration", list(rows[0]), [list(row.values()) for row in rows])
    if arguments.plot:
        arguments.plot.write_text(plot(rows))


if __name__ == "__main__":
    main()
