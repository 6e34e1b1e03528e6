"""Small projects for the tests that run the whole program."""

import json
import os
import random
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from factmill.pipeline.results import Run

E = "http://e.example/"

PLUGIN = '''
import os, signal, time
from factmill import Extractor

class Words(Extractor):
    """Each text is `subject value`, and then any trouble that it should cause."""
    name = "words"
    accepts = ["text"]
    datasets = ["words"]

    def extract(self, document, context):
        subject, value, *trouble = document.content.split()
        if "raise" in trouble:
            raise ValueError("no good")
        if "crash" in trouble:
            os.kill(os.getpid(), signal.SIGSEGV)
        if "hang" in trouble:
            time.sleep(600)
        if "slow" in trouble:
            time.sleep(0.01)
        if "once" in trouble and not os.path.exists(trouble[-1]):
            open(trouble[-1], "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        yield "http://e.example/" + subject, "http://e.example/value", int(value)
'''


def write_texts(path, texts, padding=0):
    """JSON lines from three hosts. Padding makes a file large enough to be cut into shards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for number, text in enumerate(texts):
            url = f"https://host{number % 3}.example/{path.stem}/{number}"
            print(json.dumps({"id": f"d{number}", "url": url, "text": text, "pad": "x" * padding}), file=file)


def disputed_texts(subjects, trouble=""):
    generator = random.Random(7)
    return [f"s{n // 3} {n // 3 + (generator.random() < 0.2)} {trouble}" for n in range(subjects * 3)]


def words_project(folder, texts, padding=0, settings=""):
    write_texts(folder / "in" / "texts.jsonl", texts, padding)
    (folder / "words.py").write_text(PLUGIN)
    (folder / "factmill.toml").write_text(
        f'{settings}\n[[source]]\ninputs = ["in"]\nextractors = ["words.py"]\n'
    )
    return folder / "factmill.toml"


def exported(run_folder, scratch):
    Run(run_folder).export(scratch / "export.nq", provenance=True)
    data = (scratch / "export.nq").read_bytes()
    assert data
    return data


def start(*arguments, **options):
    command = [sys.executable, "-m", "factmill", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    """Standard error closes only when every worker has gone too, so an orphan makes this time out."""
    _, err = process.communicate(timeout=300)
    return process.returncode, err


def finished_shards(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.done")}


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def visible_files(folder):
    return {
        os.path.relpath(path, folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and ".work" not in path.parts
    }


@contextmanager
def served(*arguments, cache):
    """Starts the real `serve`, and gives a client for it."""
    with start(
        "serve", "--port", "0", *arguments, env={**os.environ, "FACTMILL_CACHE": str(cache)}
    ) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\S+", line)))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
        # Standard error closes only when every child has gone too.
        assert "Traceback" not in server.communicate(timeout=120)[1]
        assert server.returncode == 0
