"""Wikimedia's language codes and site ids."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from factmill.model.iri import language_tag

# Wikis whose code is not the tag of their language.
_TAGS = {
    "als": "gsw",
    "bat-smg": "sgs",
    "be-x-old": "be-tarask",
    "bh": "bho",
    "cbk-zam": "cbk-x-zam",
    "crh": "crh-Latn",
    "eml": "egl",
    "fiu-vro": "vro",
    "map-bms": "jv-x-bms",
    "nds-nl": "nds-NL",
    "no": "nb",
    "nrm": "fr-x-nrm",
    "roa-rup": "rup",
    "roa-tara": "it-x-tara",
    "simple": "en-simple",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}
_MULTILINGUAL = {
    "commonswiki": "commons.wikimedia.org",
    "foundationwiki": "foundation.wikimedia.org",
    "incubatorwiki": "incubator.wikimedia.org",
    "mediawikiwiki": "www.mediawiki.org",
    "metawiki": "meta.wikimedia.org",
    "outreachwiki": "outreach.wikimedia.org",
    "sourceswiki": "wikisource.org",
    "specieswiki": "species.wikimedia.org",
    "wikidatawiki": "www.wikidata.org",
    "wikifunctionswiki": "www.wikifunctions.org",
    "wikimaniawiki": "wikimania.wikimedia.org",
}
_SITE_ID = re.compile(
    r"([a-z]{2,3}(?:_[a-z]{1,9})*|simple)(wiki(?:quote|source|books|news|versity|voyage)?|wiktionary)"
)
_TITLE_BYTES = ["_" if byte == ord(" ") else quote(bytes([byte]), safe=";@$!*(),/~:") for byte in range(256)]
_FILE_BYTES = [quote(bytes([byte]), safe="") for byte in range(256)]


class WikiSite(NamedTuple):
    root: str
    group: str
    code: str
    """The language as the wiki's address spells it."""
    tag: str


@lru_cache(maxsize=4096)
def site(site_id: str) -> WikiSite | None:
    """The wiki that a sitelink's key names, or None for one that is not Wikimedia's."""
    if host := _MULTILINGUAL.get(site_id):
        return WikiSite(f"https://{host}/", site_id.removesuffix("wiki"), "en", "en")
    match = _SITE_ID.fullmatch(site_id)
    if not match:
        return None
    code = "be-tarask" if match[1] == "be_x_old" else match[1].replace("_", "-")
    group = "wikipedia" if match[2] == "wiki" else match[2]
    return WikiSite(f"https://{code}.{group}.org/", group, code, _TAGS.get(code) or term_tag(code))


def encode_title(title: str) -> str:
    """A page title as MediaWiki writes it in an address."""
    return title.encode().decode("latin-1").translate(_TITLE_BYTES)


def encode_file_name(name: str) -> str:
    """As `quote` does with nothing safe, but sooner."""
    return name.encode().decode("latin-1").translate(_FILE_BYTES)


@lru_cache(maxsize=4096)
def term_tag(code: str) -> str:
    """A term's language code as it is, unless a strict parser would refuse it."""
    code = code.lower() or "und"
    tag = language_tag(code)
    if tag == code or code in _TAGS:
        return tag if tag == code else _TAGS[code]
    # What does not fit becomes private use, so that two codes do not end up with one tag.
    rest = re.findall("[a-z0-9]{1,8}", code[len(tag) :].removeprefix("-x-"))
    return language_tag("-".join([tag or "und", *([] if "-x-" in tag else ["x"]), *rest]))
