"""The base class and constrained number types of configuration files."""

from typing import Annotated, Any

import msgspec

PositiveInt = Annotated[int, msgspec.Meta(gt=0)]
PositiveFloat = Annotated[float, msgspec.Meta(gt=0)]
NonNegativeFloat = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An immutable, typed configuration. Unknown keys are rejected, so a typo is an error."""


def merge_settings(base: Any, overrides: Any) -> Any:
    """Merge two parsed files. Mappings merge by key, and any other value replaces the base's."""
    if not (isinstance(base, dict) and isinstance(overrides, dict)):
        return overrides
    return base | {key: merge_settings(base.get(key), value) for key, value in overrides.items()}
