"""The methods that come with the package, in the order of every table, and those that are used by default."""

from tta_core.methods.base import Method
from tta_core.methods.mean import Mean
from tta_core.methods.meanshift import MeanShift
from tta_core.methods.mta import MTA
from tta_core.methods.rlcf import RLCF
from tta_core.methods.tda import TDA
from tta_core.methods.threshold import Threshold
from tta_core.methods.tnt import TNT
from tta_core.methods.tpt import TPT
from tta_core.methods.vpt import VPT
from tta_core.methods.zero import Zero
from tta_core.methods.zero_shot import ZeroShot

_KINDS: tuple[type[Method], ...] = ZeroShot, Mean, MeanShift, Threshold, Zero, MTA, TNT, TPT, RLCF, VPT
BUILT_IN = {kind.name: kind() for kind in _KINDS}
STREAMS: dict[str, Method] = {TDA.name: TDA()}  # they need other images, so only an evaluation has them
TRACE_KINDS = {each.trace.KIND: each.trace for each in BUILT_IN.values()}

REFERENCE = ZeroShot.name  # in every run, and what gains are measured from
DEFAULT_METHOD = MTA.name
DEFAULT_METHODS = (DEFAULT_METHOD,)
AT_PAPERS_SETTINGS = (MTA(), TNT())  # in the page's comparison, whatever their own tabs are set to
