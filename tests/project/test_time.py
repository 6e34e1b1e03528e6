"""The report says where a run's time went."""

import json

from projects import disputed_texts, words_project

import factmill


def test_time_is_charged_to_the_slow_extractor_and_not_again_when_shards_are_reused(tmp_path):
    project = words_project(tmp_path, disputed_texts(10, "slow"))

    def seconds():
        factmill.run(project, workers=1)
        return json.loads((tmp_path / "out" / "report.json").read_text())["seconds"]

    first = seconds()
    assert first["stages"]["extracting"] >= first["documents"]["words"] >= 30 * 0.01  # It sleeps that long.
    assert {"identity", "trust and fusion"} < set(first["stages"])
    page = (tmp_path / "out" / "report.html").read_text()
    assert "words" in page.partition("Seconds on the documents")[2]
    assert seconds()["documents"] == {}
