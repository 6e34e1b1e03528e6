"""A place that something is only said to be near: who was born near Lyon was not born in it."""

import re
from functools import cache

from factmill.kb.names import readable, words

_COMPASS = r"(?:(?:north|south|east|west)\W*){1,3}"
_BEFORE_A_NAME = {
    "en": rf"""near(?:\ to)?|nr\W*|close\ to|next\ to|adjacent\ to|beside|opposite|outside(?:\ of)?|beyond
        |off(?:\ the\ (?:\w+\W+){{0,2}}(?:coasts?|shores?)\ of)?|offshore\ (?:of|from)
        |(?:up|down)stream\ (?:of|from)
        |(?:vicinity|environs)\ of|(?:far|away|across|km|kilomet\w+|miles?|mi\W*|length>)\ from
        |{_COMPASS}of""",
    "de": r"""nahe|unweit|außerhalb|in\ der\ nähe|vor\ der\ küste|(?:nord|süd)?(?:nörd|süd|öst|west)lich""",
    "fr": r"""(?:près|proche|à\ proximité|non\ loin|aux\ environs|au\ large|à\ côté|en\ dehors|km
        |(?:au|à\ l\W+)\ ?(?:(?:nord|sud|est|ouest)\W*){1,2})\ ?d(?:e|u|es|\W+)""",
    "es": r"""(?:cerca|fuera|cercanías|km|al\ (?:nor|sur|sud)?(?:te|o?este)?)\ del?|junto\ al?
        |frente\ a\ las?\ costas?\ de""",
    "it": r"""vicino\ a\w*|(?:nei\ pressi|nelle\ vicinanze|al\ largo|a\ (?:(?:nord|sud|est|ovest)\W*){1,2})
        \ ?d(?:i|el\w*)|fuori|km\ da\w*""",
    "pt": r"""(?:perto|fora|ao\ largo|km|ao?\ (?:norte|sul|leste|\w*o?este))\ d[eoa]
        |próxim[oa]\ (?:de|ao?)""",
    "nl": r"""nabij|vlakbij|buiten
        |(?:in\ de\ buurt|voor\ de\ kust|ten\ \w*(?:noord|zuid|oost|west)en)\ van""",
    "ru": r"""близ|вблизи|около|возле
        |(?:недалеко|неподал[её]ку|км|к\ [\w -]*(?:северу|югу|востоку|западу))\ от""",
}
_FILLING = {
    "en": r"(?:the\ )?(?:(?:\w+\ )?(?:city|town|village|island|port|capital)\ (?:of\ )?)?",
    "de": r"(?:(?:von|bei|der|des|dem)\ )?(?:stadt\ )?",
    "fr": r"(?:l(?:a|e|es|\W+)\ ?)?(?:ville\ de\ )?",
    "es": r"(?:la\ )?(?:ciudad\ de\ )?",
}
"""What may stand between those words and the name."""
_PART = rf"(?:(?:far|very|extreme|deep|rural|industrial|upper|lower|mid|cent\w+|{_COMPASS}and)\W*)?"
_WITHIN = re.compile(rf"(?<!\bto )\bthe {_PART}{_COMPASS}of {_FILLING['en']}$")
"""`The north of England` is in England."""
_NEAR_WORDS = re.compile(
    r"near|close|next|adjac|adjoin|neighb|border|serv|north|south|east|west|nächst|nahe|nachbar|grenz|proch"
    r"|voisin|limitro|cerca|vecin|vicin|confin|proxim"
)
_REACH = 60


@cache
def _pattern(language: str) -> re.Pattern[str] | None:
    if language not in _BEFORE_A_NAME:
        return None
    return re.compile(rf"\b(?:{_BEFORE_A_NAME[language]})\ ?{_FILLING.get(language, '')}$", re.X)


def is_only_near(before: str, lang: str) -> bool:
    """Whether the text before a name says `near`, `off the coast of`, `ten miles north of` or the like."""
    pattern = _pattern(lang.partition("-")[0] or "en")
    text = before[-_REACH:].lower()
    return bool(text and pattern and pattern.search(text) and not _WITHIN.search(text))


def speaks_of_nearness(name: str) -> bool:
    """Whether it is the name of a property such as `nearest city`, which those words do state."""
    return any(map(_NEAR_WORDS.match, words(readable(name))))
