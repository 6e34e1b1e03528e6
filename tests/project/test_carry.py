"""What is worked out while a document is observed is not worked out again to extract from it."""

import pytest
from projects import write_texts

import factmill

PLUGIN = """
from pathlib import Path
from factmill import Learner

class Lengths(Learner):
    name = "lengths"
    accepts = ["text"]
    datasets = ["lengths"]

    def words(self, document):
        def count(document):
            with open(self.environment.folder / "worked.txt", "a") as log:
                print(document.id, file=log)
            return tuple(document.content.split())

        return document.carried("words", tuple[str, ...], count)

    def observe(self, document, context):
        if "unobserved" not in document.content:
            yield len(self.words(document))

    @classmethod
    def learn(cls, observed, previous):
        return f"longest = {max(n for source in observed for n in source.observations())}\\n"

    def use(self, learned, name):
        pass

    def extract(self, document, context):
        words = self.words(document)
        assert isinstance(words, tuple)
        yield "http://e.example/" + words[0], "http://e.example/length", len(words)
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_each_document_is_worked_on_once_and_damage_costs_only_the_work(tmp_path, workers):
    write_texts(tmp_path / "texts.jsonl", ["a b", "c d e", "f unobserved"])
    (tmp_path / "lengths.py").write_text(PLUGIN)
    project = tmp_path / "factmill.toml"
    project.write_text('[[source]]\ninputs = "texts.jsonl"\nextractors = ["lengths.py"]\n')

    def lengths():
        facts = factmill.run(project, workers=workers).facts().to_pylist()
        return {fact["subject"][-1]: fact["object"] for fact in facts}

    assert lengths() == {"a": "2", "c": "3", "f": "2"}
    assert sorted((tmp_path / "worked.txt").read_text().split()) == ["d0", "d1", "d2"]

    for path in [*tmp_path.rglob("*.1.items"), *tmp_path.rglob("shards/*/*.parquet")]:
        path.write_bytes(path.read_bytes()[:-3])
    assert lengths() == {"a": "2", "c": "3", "f": "2"}
    assert len((tmp_path / "worked.txt").read_text().split()) == 6
