"""What every mapping of the manifest is built on."""

from pydantic import BaseModel, ConfigDict

__all__ = ["Section"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    def exactly_one(self, *keys: str) -> None:
        given = [key for key in keys if key in self.model_fields_set]
        if len(given) != 1:
            found = " and ".join(given) or "none of them"
            raise ValueError(f"expected one of {', '.join(keys)}; got {found}")
