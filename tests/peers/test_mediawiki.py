"""Against Debian's MediaWiki on SQLite, served by PHP's own server."""

import json
import os
import subprocess

import pytest
from peer_servers import free_port, running

pytestmark = pytest.mark.peers

HOME = "/usr/share/mediawiki"
TABLE = '{| class="wikitable"\n! Lake !! Depth\n|-\n| [[Orra]] || 412\n|-\n| [[Lake Vesna]] || 97\n|}'
PAGES = {
    "A long lake": "Water. " * 3000 + "[[Category:Lakes]]",
    "AC/DC? (100% lake)": "Loud. [[Category:Tarns]]",
    "Lake Orra": f"Deep.\n{TABLE}\n[[Category:Lakes]]",
    "Tarn Éske & Co+": "Small. [[Category:Tarns]]",
    "Orra": "#REDIRECT [[Lake Orra]]",
    "Category:Tarns": "[[Category:Lakes]]",
}
SETTINGS = """
$wgPingback = false;
$wgCacheDirectory = __DIR__ . '/cache';
$wgParsoidSettings['wt2htmlLimits'] = ['wikitextSize' => 10000];  // Past that, it answers 413.
"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("wiki"), free_port()
    root = f"http://127.0.0.1:{port}"

    def maintain(script, *arguments, **options):
        subprocess.run(
            ["php", f"{HOME}/maintenance/{script}", *arguments], check=True, capture_output=True, **options
        )

    places = [f"--dbpath={folder}", f"--confpath={folder}", f"--server={root}", "--scriptpath="]
    maintain(
        "install.php",
        "--dbtype=sqlite",
        *places,
        "--skins=Vector",
        "--pass=for-this-test-only",
        "Lakes",
        "Ada",
    )
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(SETTINGS)
    environment = {**os.environ, "MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    for title, text in PAGES.items():
        maintain("edit.php", "--user=Ada", title, input=text.encode(), env=environment)
    maintain("runJobs.php", env=environment)
    command = ["php", "-S", f"127.0.0.1:{port}", "-t", HOME]
    with running(command, folder, f"{root}/api.php?action=query&format=json", env=environment):
        yield f"{root}/api.php"


@pytest.fixture
def fetch(api, cli, tmp_path):
    def run(*arguments):
        usual = "--wiki", api, "--lang", "en", "--contact", "ada@lakes.example", "--delay", 0
        done = cli("fetch", *usual, "-o", tmp_path / "pages.jsonl", *arguments)
        pages = map(json.loads, (tmp_path / "pages.jsonl").read_text().splitlines())
        return done, {page["title"]: page for page in pages}

    return run


def test_a_category_comes_whole_and_only_the_page_too_large_for_parsoid_is_from_the_other_parser(fetch):
    done, pages = fetch("--category", "Lakes", "--depth", 1, "--edits")
    assert done.code == 0, done.err
    assert {title: "mw:pageId" in page["html"] for title, page in pages.items()} == {
        "A long lake": False,
        "Lake Orra": True,
        "AC/DC? (100% lake)": True,
        "Tarn Éske & Co+": True,
    }
    assert next(iter(pages)) == "A long lake"
    assert pages["Lake Orra"]["redirects"] == {"Orra": "Lake Orra"}
    assert [page["indicators"]["edits"] for page in pages.values()] == [1] * 4


def test_a_redirect_is_followed_and_its_table_can_be_read(fetch, cli, tmp_path):
    done, pages = fetch("--title", "orra", "--title", "No such lake")
    assert (done.code, list(pages)) == (3, ["Lake Orra"])
    assert "412" in cli("tables", "show", tmp_path / "pages.jsonl").out
