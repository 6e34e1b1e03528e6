"""Run all the benchmarks: uv run --group bench --extra spark benchmarks/run.py"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

BENCHMARKS = (
    *("default_run", "scale", "kb", "linking", "tables", "annotate", "audit", "articles", "new_entities"),
    *("sites", "sites_sheet", "records", "prose", "wikidata", "identity", "fusion", "fusion_sweep"),
    *("fusion_scale", "recover", "review", "workbench"),
)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    arguments = parser.parse_args()
    flags = [f"--{name}" for name in ("quick", "large") if getattr(arguments, name)]
    failed = []
    with tempfile.TemporaryDirectory(prefix="factmill-") as temporary:
        kbs = arguments.kbs or Path(temporary)
        kbs.mkdir(parents=True, exist_ok=True)
        for name in arguments.only:
            print(f"\n## {name}", flush=True)
            script, start = Path(__file__).with_name(f"{name}.py"), time.monotonic()
            if subprocess.run(
                [sys.executable, script, "--data", arguments.data, "--kbs", kbs, *flags]
            ).returncode:
                failed.append(name)
            print(f"\n{name} took {time.monotonic() - start:.0f} s", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
