"""Flags made from each setting's own help and range, and the values that they were given."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from tta_core.methods.base import Method
from tta_core.methods.roster import flat_names, group_of
from tta_core.run.recipe import GROUPS, Recipe, flat_name
from tta_core.settings import Spec


def add_specs(parser: argparse._ActionsContainer, specs: Mapping[str, Spec], default: str = "") -> None:
    for name, spec in specs.items():
        switch: dict[str, Any] = {"nargs": "?", "const": "on"} if spec.choices and "on" in spec.choices else {}
        kind = "N" if spec.is_number else "TEXT"
        parser.add_argument(
            "--" + name.replace("_", "-"),
            choices=spec.choices,
            metavar=None if spec.choices else spec.symbol or kind,
            help=f"{spec.help} (default: {default or spec.show(spec.default) or 'none'})".replace("%", "%%"),
            **switch,
        )


def add_groups(parser: argparse.ArgumentParser, groups: Iterable[str], default: str = "") -> None:
    for group in groups:
        specs = {flat_name(group, name): spec for name, spec in GROUPS[group].specs().items()}
        add_specs(parser.add_argument_group(f"{group} settings"), specs, default)


def add_methods(parser: argparse.ArgumentParser, methods: Iterable[Method], default: str = "") -> None:
    for method in methods:
        flags = parser.add_argument_group(f"{method.name} settings")
        if presets := method.PRESETS:
            flags.add_argument(
                f"--{method.name}-preset",
                dest=_preset_of(method),
                choices=presets,
                help=f"(default: {next(iter(presets))})",
            )
        add_specs(flags, {flat: method.specs()[name] for name, flat in flat_names(method).items()}, default)


def _preset_of(method: Method) -> str:
    return f"{group_of(method)}_preset"


def given(options: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    """A preset's values, under those that have flags of their own."""
    recipe: Recipe = options.offered
    preset = {
        flat_names(method)[name]: value
        for method in recipe.methods.owners
        for name, value in method.PRESETS.get(getattr(options, _preset_of(method), ""), {}).items()
    }
    return preset | given(options, recipe.flat().keys() - recipe.paths.flat().keys())
