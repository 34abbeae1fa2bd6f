"""Flags made from each setting's own help and range, and the values that they were given."""

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from tta_core.run.recipe import GROUPS, SPECS, flat_name
from tta_core.settings import Spec


def add_specs(parser: argparse._ActionsContainer, specs: Mapping[str, Spec], default: str = "") -> None:
    for name, spec in specs.items():
        switch: dict[str, Any] = {"nargs": "?", "const": "on"} if spec.choices and "on" in spec.choices else {}
        parser.add_argument(
            "--" + name.replace("_", "-"),
            choices=spec.choices,
            metavar=None if spec.choices else spec.symbol or ("N" if spec.limits else "TEXT"),
            help=f"{spec.help} (default: {default or spec.show(spec.default) or 'none'})",
            **switch,
        )


def add_groups(parser: argparse.ArgumentParser, groups: Iterable[str], default: str = "") -> None:
    for group in groups:
        kind, flags = GROUPS[group], parser.add_argument_group(f"{group} settings")
        if kind.PRESETS:
            flags.add_argument(f"--{group}-preset", choices=kind.PRESETS, help=f"(default: {next(iter(kind.PRESETS))})")
        add_specs(flags, {flat_name(group, name): spec for name, spec in kind.specs().items()}, default)


def given(options: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def given_settings(options: argparse.Namespace) -> dict[str, Any]:
    """A preset's values, under those that have flags of their own."""
    preset = {
        flat_name(group, name): value
        for group, kind in GROUPS.items()
        for name, value in kind.PRESETS.get(getattr(options, f"{group}_preset", ""), {}).items()
    }
    return preset | given(options, SPECS)
