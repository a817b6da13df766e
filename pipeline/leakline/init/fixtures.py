"""What every kind of design has: clocks, resets, constants and fresh bits."""

from collections.abc import Mapping, Sequence

from leakline.init.draft import Draft
from leakline.init.roles import Roles
from leakline.init.signals import Signal

__all__ = ["draft"]


def draft(
    roles: Roles,
    ties: Mapping[Signal, int],
    random: Sequence[Signal],
    other_polarity: bool = False,
) -> Draft:
    """``other_polarity`` takes a reset whose name has no mark for active low after all."""
    made, clocks = Draft(), [clock.name for clock in roles.clocks]
    resets = {port.name: 0 if other_polarity else level for port, level in roles.resets.items()}
    tied = {port.name: port.spell(level) for port, level in (roles.ties | dict(ties)).items()}
    drive: dict[str, object] = {
        "clock": clocks[0] if len(clocks) == 1 else dict.fromkeys(clocks, 10),
        "reset": resets,
        "tie": tied,
        "random": [port.name for port in random],
    }
    made.drive = {key: value for key, value in drive.items() if value}
    levels = (f"{name}, active {'high' if level else 'low'}" for name, level in resets.items())
    guessed = {
        "clock": ", ".join(clocks) or "none, so the design is taken as combinational",
        "reset": "; ".join(levels) or "none",
        "tied": ", ".join(f"{name} = {level}" for name, level in tied.items()),
        "random": ", ".join(port.name for port in random),
    }
    made.guessed = {topic: text for topic, text in guessed.items() if text}
    if len(clocks) > 1:
        made.confirm.append("the periods of the clocks, which are taken as equal")
    return made
