"""An IRI that a run gave stays, whatever becomes of that run's files."""

import pytest
from identities import V, iri

import factmill
from factmill.model.vocab import OWL_SAME_AS

DAMAGES = {
    "deleted": lambda file: file.unlink(),
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
}


@pytest.mark.parametrize(
    ("patterns", "damage"),
    [
        (["manifest.json"], "deleted"),
        (["manifest.json", "iris.parquet"], "cut"),
        (["facts/*"], "zeroed"),
        (["facts/*", "manifest.json"], "cut"),
        (["claims/*", "iris.parquet"], "zeroed"),
    ],
    ids=str,
)
def test_iris_outlast_damage_to_the_last_run(tmp_path, patterns, damage):
    def run(*lines):
        (tmp_path / "in.nt").write_text("".join(f"{line} .\n" for line in lines))
        project = factmill.Project.from_settings(inputs=tmp_path / "in.nt", output=tmp_path / "out")
        return set(factmill.run(project, workers=0).facts()["subject"].to_pylist())

    def other_name(new, old):
        return f'<{iri(new)}> <{V}width> "2"', f"<{iri(new)}> <{OWL_SAME_AS}> <{iri(old)}>"

    first = [f'<{iri(name)}> <{V}height> "5"' for name in ("m1", "m2")]
    run(*first)
    assert run(*first, *other_name("a1", "m1")) == {iri("m1"), iri("m2")}
    for pattern in patterns:
        (file,) = (tmp_path / "out").glob(pattern)
        DAMAGES[damage](file)
    assert run(*first, *other_name("a1", "m1"), *other_name("a2", "m2")) == {iri("m1"), iri("m2")}
