"""JSON, YAML and Python literals, as one kind of tree. Nothing in them is ever run."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import yaml

from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_SOURCE_BYTES, too_large

# Calls that leave their argument as it is, as in a pasted repr.
_WRAPPERS = re.compile("OrderedDict|Counter|dict|dict_keys|dict_values|list|tuple|array|str_|Index|ClassLabel")


@dataclass(frozen=True)
class Pairs:
    """A mapping that keeps a repeated key, since two classes can have one name."""

    items: list[tuple[str, object]]


def tree_of(value: object) -> object:
    """A Python value, as its JSON would be read."""
    if isinstance(value, Mapping):
        return Pairs([(str(key), tree_of(each)) for key, each in value.items()])
    if hasattr(value, "tolist"):  # an array or a tensor
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(map(tree_of, value))
    return value


def parse_document(lines: list[str], suffix: str) -> Pairs | list[object] | None:
    """None if the text is in none of these languages, and does not claim to be."""
    text, first = "\n".join(lines), lines[0].strip()
    is_json = suffix in (".json", ".jsonl") or re.match(
        r"""[\[{]\s*(["'{\[].*["']|[\]}])""", "".join(lines[:2]).strip()
    )
    is_yaml = suffix in (".yaml", ".yml")
    parsers: list[Callable[[str], object]] = []
    if is_json or first[0] in "[{":
        parsers += [_json, _json_lines]
    if (
        is_json
        or re.match(r"[\w.]*[\[{(]", first)
        or suffix == ".py"
        or any(re.match(r"\w[^=]*=\s*[\w.]*[\[({]", x) for x in lines)
    ):
        parsers += [_python]
    if re.search(r"""(^|: ?)["']""", first) and all(re.search(r",\s*(#.*)?$", line) for line in lines[:-1]):
        parsers += [lambda inside: _python(f"[{inside}\n]"), lambda inside: _python(f"{{{inside}\n}}")]
    if is_yaml or (not is_json and any(re.match(r"\s*[\w -]+:\s*($|[\[{])|- \w+: |[\[{].*[\]}]$", x) for x in lines)):
        parsers += [_yaml]
    failures = []
    for parse in parsers:
        try:
            if isinstance(tree := parse(text), Pairs | list):
                return tree
        except InputError:
            raise
        except (ValueError, SyntaxError, RecursionError, MemoryError, yaml.YAMLError) as error:
            failures.append(" ".join(str(error).split())[:200])
    if failures and (is_json or is_yaml or suffix == ".py"):
        if is_yaml:
            raise InputError(f"The list is not valid YAML: {failures[-1]}.")
        language = "Python" if suffix == ".py" else "JSON"
        raise InputError(f"The list is not valid {language}: {failures[0]}.")
    return None


def _json(text: str) -> object:
    return json.loads(text, object_pairs_hook=Pairs)


def _json_lines(text: str) -> object:
    return list(map(_json, text.split("\n")))


def _python(text: str) -> object:
    """The one literal that the text is, or its variables that are literals."""
    _check_size(text)
    with warnings.catch_warnings(action="ignore"):  # about escapes, in somebody else's code
        body = ast.parse(text.strip()).body
    if len(body) == 1 and isinstance(body[0], ast.Expr):
        return _literal(body[0].value)
    variables = []
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                try:
                    variables.append((name, _literal(value)))
                except ValueError:
                    continue
    return Pairs(variables) if variables else None


def _literal(node: ast.expr | None) -> object:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return list(map(_literal, items))
        case ast.Dict(keys, values):
            return Pairs([(str(_literal(key)), _literal(value)) for key, value in zip(keys, values, strict=True)])
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments, keywords) if _WRAPPERS.fullmatch(name):
            return _literal(next(iter([*arguments, *(each.value for each in keywords if each.arg == "names")]), None))
        case ast.Constant() | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("it holds something other than text and numbers")


def _yaml(text: str) -> object:
    """Every scalar stays text, so that a class may be called "no" or "007"."""
    _check_size(text)
    seen: set[int] = set()

    def tree(node: yaml.Node) -> object:
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if id(node) in seen:  # an alias, which could multiply without end
            return None
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            return list(map(tree, node.value))
        return Pairs([(str(tree(key)), tree(value)) for key, value in node.value])

    root = yaml.compose(text, Loader=yaml.BaseLoader)
    return root and tree(root)


def _check_size(text: str) -> None:
    if len(text) > MAX_SOURCE_BYTES:
        raise too_large("A list in Python or YAML", MAX_SOURCE_BYTES)
