"""Taking the material back out of a knowledge base, to build it again with more."""

from factmill.kb.building.material import Anchor, LinkCount, Material
from factmill.kb.interface import KnowledgeBase


def restore(kb: KnowledgeBase, material: Material) -> None:
    for standing, claims in kb.stored_facts():
        material.add_claims(claims, standing)
    if kb.info.counts.get("anchors") or kb.info.counts.get("link counts"):
        for name in kb.all_names():
            spelled = (
                Anchor(text, c.iri, n) for c in name.candidates for text, n in c.spellings.items() if n
            )
            material.add_anchors(spelled)
            material.add_link_counts(LinkCount(text, *counts) for text, counts in name.link_counts.items())
    material.workbooks += kb.workbooks()
    material.senses += (sense for _, senses in kb.all_slang() for sense in senses)
