"""One guess at how a design is driven."""

from dataclasses import dataclass, field

__all__ = ["Draft", "Step", "Value"]

Step = dict[str, object]


@dataclass(frozen=True)
class Value:
    width: int
    shares: int = 1
    keys: tuple[tuple[str, object], ...] = ()
    """Others that the manifest gives it, such as ``layout``."""

    @property
    def in_bytes(self) -> bool:
        return self.width % 8 == 0 and 64 <= self.width <= 256


@dataclass
class Draft:
    inputs: dict[str, Value] = field(default_factory=dict)
    seeds: dict[str, Value] = field(default_factory=dict)
    outputs: dict[str, Value] = field(default_factory=dict)
    drive: dict[str, object] = field(default_factory=dict)
    reference: str | None = None
    firmware: dict[str, object] | None = None
    vector: dict[str, str] | None = None
    timed: bool = False
    """No port tells when the operation ends, so a number of cycles does."""
    doubtful_shares: bool = False
    """Ports that are merely alike were taken for shares."""
    skeleton: bool = False
    """The ports cannot tell the steps, so it is no use to try them."""
    on_netlist: bool = False
    """Its tests observe every gate, and not only the signals that have names."""
    guessed: dict[str, str] = field(default_factory=dict)
    """For the user, by topic."""
    confirm: list[str] = field(default_factory=list)
    """What no trial can settle."""

    @property
    def secrets(self) -> dict[str, Value]:
        """What a test fixes: the inputs in shares, or else all."""
        return {n: value for n, value in self.inputs.items() if value.shares > 1} or self.inputs

    @property
    def masked(self) -> bool:
        return any(value.shares > 1 for value in self.inputs.values())
