"""The owl:sameAs links of a graph that the rules for merging refuse."""

from itertools import groupby
from operator import itemgetter

from factmill.kb import roles
from factmill.kb.building.workspace import Workspace
from factmill.kb.clusters import MERGED, MOST_IRIS, SAME_AS, Clusters, Member, Merge
from factmill.model.iri import host
from factmill.model.values import loose_key

# A core is an IRI with its redirects, sitelinks and other spellings, which are never in doubt.
_CORES = """
    SELECT core, any_value(component) AS component, first(iri ORDER BY redirect, target DESC, iri) AS head
    FROM joined GROUP BY core"""
_NAMED = """
    SELECT core, object AS name FROM claim JOIN joined ON iri = subject
    WHERE predicate IN $names AND datatype <> ''"""
_APART = """
    WITH stated AS (SELECT subject, object FROM claim WHERE predicate = $different AND datatype = '')
    SELECT x.component, x.core, head AS other
    FROM (FROM stated UNION SELECT object, subject FROM stated)
    JOIN joined x ON x.iri = subject JOIN joined y ON y.iri = object JOIN core ON core.core = y.core
    WHERE x.component = y.component AND x.core <> y.core"""
# No rule can refuse a link of any other component, and those are nearly all.
_DOUBTED = """
    SELECT component FROM apart
    UNION SELECT component FROM core GROUP BY component HAVING count(*) > $most
    UNION SELECT component FROM core SEMI JOIN named USING (core)
    GROUP BY component, regexp_extract(head, '^[^/]*//[^/]*') HAVING count(*) > 1"""
_MEMBERS = """
    SELECT component, head, coalesce(others, []), coalesce(names, [])
    FROM core SEMI JOIN doubted USING (component)
    LEFT JOIN (SELECT core, list(other) AS others FROM apart GROUP BY core) USING (core)
    LEFT JOIN (SELECT core, list(name) AS names FROM named GROUP BY core) USING (core) ORDER BY component"""
_LINKS = """
    SELECT x.component, p.head, q.head, list(DISTINCT [a, b])
    FROM pair JOIN joined x ON x.iri = a JOIN joined y ON y.iri = b
    JOIN core p ON p.core = x.core JOIN core q ON q.core = y.core
    WHERE x.core <> y.core AND x.component IN (FROM doubted) GROUP BY ALL ORDER BY ALL"""


def refused_links(workspace: Workspace) -> list[Merge]:
    """Needs the views `pair` and `joined`. The host of an IRI counts as its source."""
    workspace.save("core", _CORES)
    workspace.save("named", _NAMED, names=list(roles.NAMES))
    workspace.save("apart", _APART, different=roles.DIFFERENT_FROM)
    workspace.save("doubted", _DOUBTED, most=MOST_IRIS)
    refused = []
    members, links = (groupby(workspace.rows(query), itemgetter(0)) for query in (_MEMBERS, _LINKS))
    for (_, cores), (_, joining) in zip(members, links, strict=True):
        clusters = Clusters(
            Member(iri, [host(iri)] if names else [], False, (), others, set(map(loose_key, names)))
            for _, iri, others, names in cores
        )
        stated = {(one, other): pairs for _, one, other, pairs in joining}
        for merge in clusters.decide(Merge(one, other, SAME_AS) for one, other in stated):
            if merge.outcome != MERGED:
                pairs = stated[merge.subject, merge.other]
                refused += [Merge(a, b, SAME_AS, outcome=merge.outcome) for a, b in pairs]
    return sorted(refused, key=lambda merge: (merge.subject, merge.other))
