import pytest
from kb.graphs import SLANG, WORLD, turtle

from factmill.engine.core import Engine
from factmill.engine.options import Options
from factmill.pipeline.kb.build import KbOptions
from factmill.project.kb import build_knowledge_base


@pytest.fixture(scope="session")
def build():
    def built(inputs, output, **options):
        with Engine(Options(workers=0)) as engine:
            return build_knowledge_base(inputs, output, engine, KbOptions(**options))[0]

    return built


@pytest.fixture(scope="session")
def world_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    turtle(folder / "world.ttl", WORLD)
    (folder / "slang.csv").write_text(SLANG)
    (folder / "anchors.tsv").write_text(
        "Harrowgate\thttp://example.org/band\t7\nharrowgate\thttp://example.org/band\t1\n"
        '"the" Grey\thttp://example.org/Vellin_Town\t2\nNowhere\thttp://example.org/absent\t9\n'
    )
    (folder / "counts.tsv").write_text("Harrowgate\t3\t12\n")
    return folder


@pytest.fixture(scope="session")
def build_world(build, world_files):
    lists = {"anchors": "anchors.tsv", "link_counts": "counts.tsv", "slang": "slang.csv"}
    options = {option: [world_files / name] for option, name in lists.items()}
    return lambda output: build([world_files / "world.ttl"], output, **options)


@pytest.fixture(scope="session")
def world(build_world, world_files):
    return build_world(world_files / "kb.sqlite")
