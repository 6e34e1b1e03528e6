"""IRIs are plain strings, built and checked here. A blank node is a string that starts with `_:`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from urllib.parse import quote, unquote, urlsplit

from factmill.model.errors import suggest
from factmill.model.vocab import DBR, PREFIXES

# What may not stand in a path. Listing what may would take four times as long to compile, at every start.
_UNFIT = r'\x00-\x20"#<>\[\\\]^`{|}\x7f-\x9f\ud800-\uf8ff\ufdd0-\ufdef\ufff0-\uffff'
_UNFIT += r"\U0001fffe\U0001ffff\U0002fffe-\U0010ffff"
_SURELY_VALID = re.compile(r"https?://[A-Za-z0-9.\-]+/[A-Za-z0-9\-._~!$&'()*+,;=:@/]*(?:#[\w\-]*)?", re.A)
_PLAIN_HOST = re.compile(r"https?://([a-z0-9.\-]+)/")
_BLANK = re.compile(r"_:\w[\w\-]*", re.A)
_NOT_IN_PATH = re.compile(rf"[{_UNFIT}?%]")
_NOT_IN_SEGMENT = re.compile(rf"[{_UNFIT}/?%]")
_NOT_IN_URL = re.compile(rf"[{_UNFIT}]|%(?![0-9A-Fa-f]{{2}})")
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.\-]*:)(?://(?:[^/?#]*@)?([^/?#]*))?([^#]*)(?:#(.*))?", re.S)
_SECRET = re.compile(
    r"(?i)[?&;](?:access_?token|api_?key|auth_?token|client_secret|jsessionid|pass(?:wd|word)|phpsessid"
    r"|secret|signature|token|x-amz-[a-z\-]+)=[^&#?]*"
)
_MAYBE_SECRET = re.compile(r"(?i)([?&;](?:auth|key|session_?id|session|sid|sig)=)(?!hidden-)([^&#?]{16,})")
_TITLE_SPACES = re.compile("[ _\u00a0\u200e\u200f\u2028\u202a-\u202c\u3000]+")
_DBPEDIA = re.compile(r"https?://(?:([a-z\-]+)\.)?dbpedia\.org/resource/(.+)")
_LANGUAGE = re.compile(r"[A-Za-z]{2,8}(?:-[A-Za-z0-9]{1,8})*")


def _escape(match: re.Match[str]) -> str:
    return quote(match[0], safe="", errors="surrogatepass")


def is_iri(text: str) -> bool:
    """Whether a strict RDF parser takes this as an absolute IRI."""
    if _SURELY_VALID.fullmatch(text):
        return True
    from pyoxigraph import NamedNode

    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def is_resource(text: str) -> bool:
    """Whether this is an IRI or a blank node."""
    return is_iri(text) or _BLANK.fullmatch(text) is not None


@lru_cache(maxsize=2048)
def language_tag(text: str) -> str:
    """A well-formed lower-case tag for a stated language (`en_US` is `en-us`), or "" if there is none."""
    from pyoxigraph import Literal

    parts = text.strip().replace("_", "-").lower().split("-")
    while parts:
        tag = "-".join(parts)
        try:
            if _LANGUAGE.fullmatch(tag) and Literal("", language=tag):
                return tag
        except ValueError:
            pass
        parts.pop()
    return ""


def from_url(url: str) -> str | None:
    """A URL as found in the wild as a valid IRI without user name and password, or None."""
    match = _URL.fullmatch(url.strip())
    if not match:
        return None
    scheme, authority, path, fragment = match.groups()
    iri = scheme.lower() + ("" if authority is None else "//" + authority) + _NOT_IN_URL.sub(_escape, path)
    if fragment is not None:
        iri += "#" + _NOT_IN_URL.sub(_escape, fragment)
    return iri if is_iri(iri) else None


def page_url(url: str) -> str:
    """A document's address as it may be published: no credentials or session keys. "" if unusable."""
    iri = from_url(url) or ""
    if iri.startswith("file:"):
        return ""
    # A long `key` may be a credential or may name the page, so it is hidden but still tells pages apart.
    public = _MAYBE_SECRET.sub(
        lambda m: f"{m[1]}hidden-{sha256(m[2].encode()).hexdigest()[:12]}", _SECRET.sub("", iri)
    )
    return public.replace("&", "?", 1) if "?" in iri and "?" not in public else public


@lru_cache(maxsize=4096)
def host(iri: str) -> str:
    """The lower-case host without `www.`, or "" if there is none."""
    if plain := _PLAIN_HOST.match(iri):
        return plain[1].removeprefix("www.")
    try:
        return (urlsplit(iri).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def segment(text: str) -> str:
    """Any text as one path segment. Different texts give different segments."""
    return text.replace(".", "%2E") if text in (".", "..") else _NOT_IN_SEGMENT.sub(_escape, text)


def mint(base: str, *parts: str | int) -> str:
    """An IRI under `base`, with one path segment for each part."""
    return base + ("" if base.endswith(("/", "#", ":")) else "/") + "/".join(segment(str(p)) for p in parts)


def wiki_title(title: str) -> str:
    """A decoded page title in MediaWiki's normal form, with spaces."""
    title = _TITLE_SPACES.sub(" ", title).strip(" ")
    first = title[:1].upper()
    return first + title[1:] if len(first) == 1 else title


def dbpedia_iri(title: str, lang: str = "en") -> str:
    """The DBpedia resource of a decoded page title in one language edition."""
    namespace = DBR if lang in ("", "en") else f"http://{lang}.dbpedia.org/resource/"
    return namespace + _NOT_IN_PATH.sub(_escape, wiki_title(title).replace(" ", "_"))


def dbpedia_title(iri: str) -> str:
    """The page title that a DBpedia resource is named by, or "" for any other IRI."""
    return unquote(iri.partition("dbpedia.org/resource/")[2]).replace("_", " ")


def normalise(iri: str) -> str:
    """One spelling for DBpedia resources, which some data sets percent-encode more than others."""
    match = _DBPEDIA.fullmatch(iri) if "%" in iri else None
    return dbpedia_iri(unquote(match[2]), match[1] or "en") if match else iri


def expand(name: str, prefixes: Mapping[str, str] | None = None) -> str:
    """A typed name (`dbo:party`, `<http://…>` or a bare IRI) as an IRI. Raises ValueError with the fix."""
    known = {**PREFIXES, **(prefixes or {})}
    iri = name.strip()
    prefix, colon, local = iri.partition(":")
    if iri.startswith("<") and iri.endswith(">"):
        iri = iri[1:-1]
    elif colon and prefix in known and not local.startswith("//"):
        iri = known[prefix] + local
    elif colon and not local.startswith("//") and prefix not in ("urn", "mailto", "tag", "info"):
        raise ValueError(f"unknown prefix {prefix!r} in {name!r}: {suggest(prefix, known)}")
    if not is_iri(iri):
        raise ValueError(f"{name!r} is not an IRI: write a full IRI or a prefixed name such as dbo:party")
    return iri


def compact(iri: str, prefixes: Mapping[str, str] = PREFIXES) -> str:
    """The prefixed name where there is one. `expand` undoes it."""
    for prefix, namespace in prefixes.items():
        if iri.startswith(namespace) and "/" not in (local := iri[len(namespace) :]) and local:
            return f"{prefix}:{local}"
    return iri


def local_name(iri: str) -> str:
    """The decoded last part of an IRI."""
    last = re.split(r"[/#]", iri.rstrip("/#"))[-1]
    return unquote(last if "/" in iri else last.rpartition(":")[2])
