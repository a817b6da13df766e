"""What every form shares: fields with their problems."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import ValidationError
from starlette.datastructures import FormData

from leakline.errors import InputError, storable
from leakline_api.routes import errors

__all__ = ["Form"]


@dataclass
class Form:
    values: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    """By field. Under the empty name is what belongs to none."""

    @classmethod
    def read(cls, data: FormData, names: Iterable[str]) -> "Form":
        given = {name: data.get(name) for name in names}
        return cls({n: storable(v).strip() if isinstance(v, str) else "" for n, v in given.items()})

    def filled(self, *names: str) -> dict[str, str]:
        return {name: self.values[name] for name in names if self.values[name]}

    def refuse(self, error: ValidationError | InputError) -> None:
        """Put each of the error's problems beside its field."""
        if isinstance(error, InputError):
            texts = [str(error)]
        else:
            texts = [errors.explain(problem) for problem in error.errors()]
        for text in texts:
            where, _, problem = text.partition(": ")
            if (name := where.partition(".")[0]) in self.values:
                self.problems.setdefault(name, storable(problem))
            else:
                self.problems.setdefault("", storable(text))
