"""The methods that a run can ask for, each under its own name and with its settings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from tta_core.errors import InputError, MethodError
from tta_core.methods.base import MAX_NAME, Method
from tta_core.methods.built_in import AT_PAPERS_SETTINGS, BUILT_IN, REFERENCE, STREAMS
from tta_core.methods.stored import Description, StoredMethod
from tta_core.settings import Spec, Value

Asked = str | Method | type[Method]
CONTROL_SUFFIX = "-control"  # of the row that an evaluation gives a trace's control
NO_METHOD = "none"


def needs_other_images(method: Method) -> InputError:
    return InputError(f"{method.label} learns from a stream of other images, so only `evaluate` can run it.")


def _is_follower(method: Method) -> bool:
    """Under another name, it has settings of its own."""
    return method.follows is not None and method.name in BUILT_IN


def group_of(method: Method) -> str:
    """What its settings' flat names start with."""
    return str(method.follows) if _is_follower(method) else re.sub(r"\W", "_", method.name)


def flat_names(method: Method) -> dict[str, str]:
    """Each setting's name in a flag, a form, a link and JSON, such as `mta_preset`."""
    return {name: f"{group_of(method)}_{name}" for name in method.specs()}


@dataclass(frozen=True)
class Roster:
    methods: tuple[Method, ...] = tuple(BUILT_IN.values())

    @cached_property
    def _by_name(self) -> dict[str, Method]:
        return {method.name: method for method in self.methods}

    def __iter__(self) -> Iterator[Method]:
        return iter(self.methods)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Method:
        if name not in self:
            if name in STREAMS:
                raise needs_other_images(STREAMS[name])
            raise InputError(f"Unknown method {name!r}. Choose from {', '.join(self._by_name)}.")
        return self._by_name[name]

    @property
    def built_in(self) -> tuple[Method, ...]:
        return self.methods[: len(BUILT_IN)]

    @property
    def added(self) -> tuple[Method, ...]:
        return self.methods[len(BUILT_IN) :]

    @property
    def quick(self) -> list[str]:
        return [method.name for method in self if method.is_quick]

    @property
    def owners(self) -> list[Method]:
        """Those that have settings of their own."""
        return [method for method in self if method.specs() and not _is_follower(method)]

    @cached_property
    def specs(self) -> dict[str, Spec]:
        return {flat: each.specs()[name] for each in self.owners for name, flat in flat_names(each).items()}

    def flat(self) -> dict[str, Value]:
        return {flat: getattr(each, name) for each in self.owners for name, flat in flat_names(each).items()}

    def added_settings(self) -> dict[str, Value]:
        """Unlike `flat`, this has those of a method whose code is absent."""
        return {f"{group_of(each)}_{name}": x for each in self.added for name, x in each.flat().items()}

    def changed(self, values: Mapping[str, object]) -> "Roster":
        """Takes its own from the flat settings, and leaves the rest."""

        def changed(method: Method) -> Method:
            own = {name: values[flat] for name, flat in flat_names(method).items() if flat in values}
            return method.changed(**own) if own else method

        return Roster(tuple(map(changed, self)))

    def at_papers_settings(self) -> "Roster":
        return self.changed(Roster(AT_PAPERS_SETTINGS).flat())

    def label(self, name: str) -> str:
        """A second use of a method, unless it was named, is known by the settings that differ from the first's."""
        method = self[name]
        kind = type(method)
        if name == kind.name or method.label != kind.label or kind.name not in self:
            return method.label
        stated = [method.specs()[key].stated(value) for key, value in _differences(method, self[kind.name]).items()]
        return f"{method.label} ({', '.join(stated) or 'the same settings'})"

    def with_baselines(self, names: Iterable[str]) -> tuple[str, ...]:
        """The named methods, zero-shot and their other baselines, in the roster's order."""
        wanted: set[str | None] = {REFERENCE}
        for name in names:
            if self[name].streams:
                raise needs_other_images(self[name])
            wanted |= {name, self[name].baseline}
        return tuple(method.name for method in self if method.name in wanted)

    def asking(self, asked: Iterable[Asked] | Asked, settings: Mapping[str, object]) -> tuple["Roster", list[str]]:
        """The roster with the methods that are given as values, under the flat settings, and each one's name in it.

        A bare name, or else the first value, keeps that name. Any other use of it gets a name from its settings.
        """
        given = list(map(_checked, asked if isinstance(asked, Iterable) and not isinstance(asked, str) else [asked]))
        taken = {each for each in given if isinstance(each, str)}
        values = [(place, each) for place, each in enumerate(given) if isinstance(each, Method)]
        roster, seconds = self, []
        for place, method in sorted(values, key=lambda pair: _is_follower(pair[1])):
            sharers = {each.name for each in self if _is_follower(method) and group_of(each) == group_of(method)}
            if taken & {method.name, *sharers}:
                seconds.append((place, method))
            else:
                roster = roster._with(method)
                taken.add(method.name)
        roster = roster.changed(settings)
        for place, method in seconds:
            given[place] = second = roster._second(method)
            roster = roster if second.name in roster else roster._with(second)
        names = [each if isinstance(each, str) else each.name for each in given]
        new = [roster[name] for name in dict.fromkeys(names) if name in roster and name not in self]
        return Roster((*(roster[each.name] for each in self), *new)).changed(settings), names

    def _with(self, method: Method) -> "Roster":
        if method.name not in self:
            return Roster((*self, method))
        values = {flat: getattr(method, name) for name, flat in flat_names(method).items()}
        return Roster(tuple(method if each.name == method.name else each for each in self)).changed(values)

    def _second(self, method: Method) -> Method:
        first = self[method.name]
        if first == method:
            return first
        if type(first) is not type(method) or method.name != type(method).name:
            raise MethodError(f"Two different methods are named {method.name}. Give one another name=.")
        twins = [each for each in self if type(each) is type(method) and each == method.changed(name=each.name)]
        if twins:
            return twins[0]
        parts = [f"{name}-{method.specs()[name].show(value)}" for name, value in _differences(method, first).items()]
        stem = re.sub(r"[^A-Za-z0-9.]", "-", "-".join([method.name, *parts]))[: MAX_NAME - 4]
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return method.changed(name=next(name for name in names if name not in self))

    def describe(self, names: Iterable[str]) -> dict[str, Description]:
        """Of those that are not built in."""
        wanted = set(names)
        return {each.name: Description.of(each, self.label(each.name)) for each in self.added if each.name in wanted}

    @classmethod
    def described(cls, descriptions: Mapping[str, Description]) -> "Roster":
        return cls().joined(each.method(name) for name, each in descriptions.items())

    def joined(self, others: Iterable[Method]) -> "Roster":
        """With those of the others whose names are free."""
        return Roster((*self, *(method for method in others if method.name not in self)))


FOR_EVALUATION = Roster().joined(STREAMS.values())


def _differences(method: Method, first: Method) -> dict[str, Value]:
    before = first.flat()
    return {name: value for name, value in method.flat().items() if value != before.get(name)}


def _checked(asked: object) -> str | Method:
    if isinstance(asked, type) and issubclass(asked, Method):
        asked = asked()
    if isinstance(asked, str):
        return asked
    if not isinstance(asked, Method):
        raise InputError(f"A method is a name such as 'mta', or a Method such as MTA(); got {asked!r:.80}.")
    kind = type(asked)
    for name in (asked.name, kind.name):
        if name.removesuffix(CONTROL_SUFFIX) != name or name == NO_METHOD:
            raise MethodError(f"The method {kind.__name__} cannot be named {name}, which is reserved.")
        if name in BUILT_IN and type(BUILT_IN[name]) is not kind:
            raise MethodError(
                f"The method {kind.__name__} is named {name}, as a built-in one is. Give it its own name."
            )
    if asked.streams and (asked.is_quick or asked.tunes):
        raise MethodError(f"The method {asked.name} defines stream, so it cannot define solve or tune too.")
    if not (asked.is_quick or asked.tunes or asked.streams or isinstance(asked, StoredMethod)):
        raise MethodError(
            f"The method {asked.name} must define solve(self, embeddings) or tune(self, embeddings, encoder)."
        )
    return asked
