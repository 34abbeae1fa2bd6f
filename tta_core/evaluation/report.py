"""An evaluation's numbers: each row's accuracy, calibration and time, and its paired gain over a baseline."""

from functools import cached_property
from typing import Any

import numpy as np

from tta_core.errors import InputError
from tta_core.evaluation.folder import ResultsFolder
from tta_core.evaluation.outcomes import Outcome, Pairing, agrees, outcomes_of, pairing_of
from tta_core.evaluation.statistics import calibration_error, holm, mcnemar, paired_interval, wilson_interval
from tta_core.methods.built_in import BUILT_IN

Report = dict[str, Any]


def percent(*shares: float) -> Any:
    values = [round(100 * float(share), 2) for share in shares]
    return values if len(values) > 1 else values[0]


class Analysis:
    """All that the tables, the figures and the page draw from."""

    def __init__(self, results: ResultsFolder, baseline: str | None = None) -> None:
        self.results, self.baseline = results, baseline or results.manifest.get("baseline")
        self.outcomes = {outcome.key: outcome for outcome in outcomes_of(results)}
        self.unreadable = results.unreadable()
        if not self.outcomes:
            raise InputError(f"No image has a result. {' '.join(list(self.unreadable.values())[:1])}".strip())
        outcomes = list(self.outcomes.values())
        pairings = {key: pairing_of(outcome, outcomes, self.baseline) for key, outcome in self.outcomes.items()}
        self.pairings = {key: pairing for key, pairing in pairings.items() if pairing}
        if baseline and not self.pairings:
            raise InputError(f"No row can be paired with {baseline!r}. Choose from {', '.join(self.outcomes)}.")

    @cached_property
    def report(self) -> Report:
        manifest, outcomes = self.results.manifest, self.outcomes
        rows = {key: _summary(outcome, self.pairings.get(key)) for key, outcome in outcomes.items()}
        for key, corrected in zip(self.pairings, holm([rows[key]["p"] for key in self.pairings]), strict=True):
            rows[key]["p_corrected"] = corrected
        latest = [outcome for outcome in outcomes.values() if outcome.row.is_latest]
        count = min((len(outcome.images) for outcome in latest), default=0)
        listed = self.results.listing(next(row.listing for row in self.results.rows if row.is_latest)).images
        unreadable = {image: reason for image, reason in self.unreadable.items() if image in listed}
        return {
            "settings": manifest["settings"],
            "layout": manifest["layout"],
            "images": count,
            "images_left": max(0, manifest["image_count"] - count - len(unreadable)),
            "class_count": len(manifest["class_names"]),
            "unreadable": unreadable,
            "encoding_seconds": round(self._encoding_seconds(latest), 4),
            "results": rows,
            "labels": {key: outcome.label() for key, outcome in outcomes.items()},
            "differences": {key: outcome.named.differences for key, outcome in outcomes.items()},
            "varied": manifest.get("varied", {}),
            "curves": {name: self._curve(name) for name in self.titles},
            "sweeps": {key: _sweep(each) for key, each in outcomes.items() if each.swept and not self._is_point(each)},
        }

    def _encoding_seconds(self, latest: list[Outcome]) -> float:
        views = max(self.results.manifest.get("varied", {}).get("views", [self.results.settings["views"]]))
        return views * float(np.median(latest[0]["view_seconds"])) if latest else 0

    def _is_point(self, outcome: Outcome) -> bool:
        return any(name in outcome.named.differences for name in outcome.row.titles)

    @cached_property
    def titles(self) -> dict[str, str]:
        """Of the settings that any call has varied."""
        return {name: title for outcome in self.outcomes.values() for name, title in outcome.row.titles.items()}

    def _curve(self, name: str) -> list[Report]:
        """A line for the rows that differ only in that setting, and a level one for each row that it cannot change."""
        groups: dict[object, list[Outcome]] = {}
        for each in self.outcomes.values():
            if name in each.row.settings:
                # With no corruption there is no severity, and that row belongs on the line of the others.
                others = {"severity": self.results.settings["severity"]} | each.row.settings | {name: None}
                groups.setdefault((each.row.method, each.is_control, *sorted(others.items())), []).append(each)
        lines = [group for group in groups.values() if len(group) > 1]
        curve: list[Report] = []
        for each in self.outcomes.values():
            if name not in each.row.settings and any(agrees(each, line[0]) for line in lines):
                curve.append({"label": each.label(), "values": None, "rows": [each.key]})
            for line in (line for line in lines if line[0] is each):
                if not isinstance(each.row.settings[name], str):
                    line = sorted(line, key=lambda point: point.row.settings[name])
                values, keys = [point.row.settings[name] for point in line], [point.key for point in line]
                curve.append({"label": each.label(name), "values": values, "rows": keys})
        return curve


def report(results: ResultsFolder) -> Report:
    return Analysis(results).report


def _summary(outcome: Outcome, pairing: Pairing | None) -> Report:
    right = outcome.right
    by_seed = {
        "top1": right.mean(1),
        "top5": outcome["in_five"].mean(1),
        "ece": np.array(list(map(calibration_error, outcome["confidence"], right))),
    }
    gains = pairing.gains if pairing else np.zeros(1)
    fixed, broke = int((gains > 0).sum()), int((gains < 0).sum())
    return {
        **{key: percent(values.mean()) for key, values in by_seed.items()},
        **{f"{key}_std": percent(values.std(ddof=1)) if len(values) > 1 else None for key, values in by_seed.items()},
        "top1_interval": percent(*wilson_interval(right.mean(), len(outcome.images))),
        "gain": percent(gains.mean()),
        "gain_interval": percent(*paired_interval(gains)) if pairing else None,
        "fixed": fixed,
        "broke": broke,
        "seconds": round(float(np.median(outcome["seconds"])), 4),
        "baseline": pairing.theirs.key if pairing else None,
        "p": mcnemar(fixed, broke) if pairing else None,
        "p_corrected": None,
        "images": len(outcome.images),
        "stream": outcome.row.streams,
    }


def _sweep(outcome: Outcome) -> Report:
    sweep = BUILT_IN[outcome.row.method].sweep
    assert sweep is not None
    top1 = (100 * np.asarray(outcome.hits) / outcome.swept).round(2).reshape(len(sweep.rows), -1).tolist()
    rows = sweep.rows_with(int(outcome.row.settings["views"]))
    return {
        "row_name": sweep.row_name,
        "rows": rows,
        "column_name": sweep.column_name,
        "columns": list(sweep.columns),
        "top1": top1[: len(rows)],
    }
