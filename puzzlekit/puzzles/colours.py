"""Picks the colour in which a named ball or block is drawn."""

_NAMES = ("red", "green", "blue", "yellow", "orange", "purple")


def colour_of(name: str, *, initials: bool = True) -> int | str:
    """The colour that it names, in full or by its initial; or else one of the palette."""
    named = (colour for colour in _NAMES if name.lower() == colour or (initials and name == colour[0].upper()))
    # A number picks from the palette, so that the names A, B, C get successive colours.
    return next(named, sum(map(ord, name)) - ord("A"))
