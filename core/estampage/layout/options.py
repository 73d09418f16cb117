"""The page layouts that a user can force."""

from typing import Literal, get_args

# "single-column" joins each row into one line, "multi-column" reads one column after another, and
# "table" keeps cells apart and reads them row by row. Where a layout is None, it is inferred.
Layout = Literal["single-column", "multi-column", "table"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)
