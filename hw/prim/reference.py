"""What the gadgets compute, on unshared values."""


def masked_and(a: int, b: int) -> dict[str, int]:
    """The output of prim_dom_and."""
    return {"q": a & b}
