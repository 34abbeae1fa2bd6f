"""The fonts that figures are printed in, and how much room text takes in them."""

import html
import re
import unicodedata
from dataclasses import dataclass

from tta_core.figures.theme import SMALL_SIZE, escaped

LINE = 1.3  # Plotly's distance between lines, as a share of the text's size
# TrueType faces only: a browser embeds OpenType and variable fonts as Type 3, which publishers refuse.
_OTHER_SCRIPTS = "'DejaVu Sans', 'Microsoft YaHei', 'Arial Unicode MS', 'WenQuanYi Micro Hei', 'Droid Sans Fallback'"
_WIDTHS = {  # Helvetica's, as shares of the text's size
    letter: width
    for letters, width in (("ijl'|", 0.23), (" .,:;!ftI/[]", 0.28), ("r()-“”", 0.34), ("cksvxyz", 0.5), ("mwMW%", 0.86))
    for letter in letters
}


@dataclass(frozen=True)
class Font:
    label: str
    family: str
    breadth: float = 1  # against Helvetica's
    is_fixed: bool = False

    def width(self, text: str, size: float = SMALL_SIZE) -> float:
        """In pixels, and close enough to lay out a key without a browser. The text may have Plotly's markup."""
        letters = html.unescape(re.sub("<[^>]*>", "", text))
        return size * (1.08 if "<b>" in text else 1) * sum(map(self._width_of, letters))

    def _width_of(self, letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "→✓✗":
            return 1
        return 0.6 if self.is_fixed else self.breadth * _WIDTHS.get(letter, 0.7 if letter.isupper() else 0.56)

    def wrap(self, text: str, pixels: float, size: float = SMALL_SIZE) -> list[str]:
        """A user's text as lines for Plotly, with nothing left out. Only a word that is too long by itself is split."""
        lines = [""]
        for word in filter(None, text.split(" ")):
            if lines[-1] and self.width(escaped(f"{lines[-1]} {word}"), size) > pixels:
                lines.append("")
            for letter in f" {word}" if lines[-1] else word:
                if lines[-1] and self.width(escaped(lines[-1] + letter), size) > pixels:
                    lines.append("")
                lines[-1] += letter
        return list(map(escaped, lines))


FONTS = {
    "sans": Font("Sans, like Helvetica", f"Arial, 'Liberation Sans', Helvetica, {_OTHER_SCRIPTS}, sans-serif"),
    "serif": Font("Serif, like Times", f"'Times New Roman', 'Liberation Serif', Times, {_OTHER_SCRIPTS}, serif", 0.92),
    "mono": Font("Monospaced", f"'Courier New', 'Liberation Mono', {_OTHER_SCRIPTS}, monospace", is_fixed=True),
}
