"""What schema.org says of its terms, by their local names."""

from importlib.resources import files

import msgspec

_FILE = msgspec.toml.decode((files(__package__) / "schema_org.toml").read_bytes())
_LISTS = {name: frozenset(terms.split()) for table in _FILE.values() for name, terms in table.items()}

LINKS = _LISTS["links"]
LINKS_OR_TEXT = _LISTS["links_or_text"]
ENUMERATED = _LISTS["enumerated"]
DATES = _LISTS["dates"]
INTEGERS = _LISTS["integers"] | {"position"}
DURATIONS = _LISTS["durations"]
BOOLEANS = _LISTS["booleans"]
PRICES = frozenset(
    ("price", "lowPrice", "highPrice", "minPrice", "maxPrice", "price:amount", "sale_price:amount")
)
CURRENCIES = ("priceCurrency", "price:currency", "currency")
# These may be text too, but a number is what they mean.
DECIMALS = _LISTS["decimals"] | PRICES | {"latitude", "longitude", "ratingValue", "bestRating", "worstRating"}

NODE_CLASSES = _LISTS["nodes"]
FURNITURE_CLASSES = _LISTS["furniture"] | {"Document"}
