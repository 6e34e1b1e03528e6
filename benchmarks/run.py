"""Reproduce every figure of the manual: uv run --group bench --extra spark benchmarks/run.py"""

import subprocess
import sys
from pathlib import Path

import harness

BENCHMARKS = (
    *("default_run", "scale", "kb", "linking", "tables", "annotate", "audit", "articles", "new_entities"),
    *("sites", "sites_sheet", "records", "prose", "wikidata", "identity", "fusion", "recover", "review"),
    "workbench",
)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    arguments = parser.parse_args()
    passed = ["--data", str(arguments.data), *(["--quick"] if arguments.quick else [])]
    failed = []
    for name in arguments.only:
        print(f"\n## {name}", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *passed]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
