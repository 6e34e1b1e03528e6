"""The labels that tell apart values of one form, which no likeness can: a fax number looks like any other."""

from collections.abc import Sequence

_FAMILIES = (
    (
        "phone tel telephone telefon telefono telephone telefono telefone telefoon",
        "fax telefax facsimile telecopie",
    ),
    (
        "price preis prix prezzo precio preco prijs",
        "saving savings save discount sparen ersparnis rabatt economisez remise risparmi sconto ahorras "
        "descuento desconto korting",
        "shipping postage versand versandkosten livraison spedizione envio frete verzendkosten",
    ),
)
"""Each line is one sense of its family, in the languages whose dates `kinds` reads, without accents."""


def senses(name: Sequence[str]) -> tuple[list[str], list[str]]:
    """For an attribute's name in words: its other words, if it has just one, and its lookalikes' words."""
    for family in _FAMILIES:
        lines = [line.split() for line in family]
        if own := [line for line in lines if not {*line}.isdisjoint(name)]:
            others = [word for line in lines if line not in own for word in line]
            return own[0] if len(name) == 1 else [], others
    return [], []
