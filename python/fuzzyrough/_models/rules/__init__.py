"""If-then rules: short ordered lists, and the cuts and certain rules of crisp rough sets."""

from fuzzyrough._base.checks import check_choice, check_count, spell

KINDS = ("short", "lem2")


def kind_of_rules(
    option: str, kind: str | None, max_cuts: int | None, max_rules: int | None
) -> str:
    """The kind that the options ask for. `option` is what the caller's users name it by."""
    if kind is None:
        if max_cuts is not None and max_rules is not None:
            raise ValueError(
                f"give {spell('max_rules')} for short rules or {spell('max_cuts')} for LEM2's, "
                "not both"
            )
        kind = "short" if max_cuts is None else "lem2"
    check_choice(spell(option), kind, KINDS)
    for name, value, owner in (("max_cuts", max_cuts, "lem2"), ("max_rules", max_rules, "short")):
        if value is not None and kind != owner:
            raise ValueError(
                f"{spell(name)} does not apply to {spell(option, kind)}, "
                f"only to {spell(option, owner)}"
            )
    if max_rules is not None:
        check_count(spell("max_rules"), max_rules, least=2)
    return kind


def no_rule_found(option: str) -> str:
    return (
        "No rule stands out from chance, so every row gets the commonest class. "
        f"{spell(option, 'lem2')} describes the rows without asking for evidence."
    )
