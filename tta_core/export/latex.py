"""Any text as LaTeX that prints it."""

import re
import unicodedata

_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθκμνξπρστφχψω"} | {"λ": "lambda"}
_SYMBOL = re.compile(rf"(?<!\w)([{''.join(_GREEK)}]|K(?=′| =))(_[a-z]|′)?(?!\w)")
_ESCAPES = {mark: "\\" + mark for mark in "&%$#_{}"} | {"“": "``", "”": "''", "‘": "`", "’": "'", "…": r"\dots{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": r"\textasciigrave{}", "-": "-{}"}
_ESCAPES |= {"±": r"$\pm$", "×": r"$\times$", "−": "$-$", "†": r"$^\dagger$"}
_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœšž"


def latex_text(text: str) -> str:
    """A lone Greek letter is set as a symbol. pdfLaTeX, which has no other scripts, prints their code points."""
    parts, done = [], 0
    for symbol in _SYMBOL.finditer(text):
        letter, mark = symbol[1], (symbol[2] or "").replace("′", "'")
        name = "\\" + _GREEK[letter] if letter in _GREEK else letter
        parts += [*map(_escaped, text[done : symbol.start()]), f"${name}{mark}$"]
        done = symbol.end()
    escaped = re.sub(r"-\{\}(?!-)", "-", "".join([*parts, *map(_escaped, text[done:])]))
    return "{}" + escaped if escaped.startswith(("[", "*")) else escaped  # after a row's \\, these would be its options


def _escaped(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if " " <= character <= "~" or character.lower() in _ACCENTED:
        return character
    return " " if character < " " else rf"\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi{{}}"
