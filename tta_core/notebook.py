"""How a value shows in a notebook, without its module importing whatever draws it. The package's root joins the two."""

from collections.abc import Callable
from typing import Any, ClassVar


class ShownInNotebook:
    draw: ClassVar[Callable[[Any], str]]

    def _repr_html_(self) -> str:
        return ShownInNotebook.draw(self)
