"""The panels and words that only MTA has."""

from tta_core.methods.mta import MTA
from tta_core.methods.mta_trace import MTATrace
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Need
from tta_core.viewpoint import MAP_TAB

# A subclass may change the updates, and then MTA's equations would not be true of it.
MTA_RESULT = Need("an MTA result", lambda focus: type(focus.method) is MTA, MAP_TAB)


def mta_of(focus: Focus) -> tuple[MTA, MTATrace]:
    assert isinstance(focus.method, MTA)
    assert isinstance(focus.trace, MTATrace)
    return focus.method, focus.trace
