"""An evaluation's numbers, from its records: accuracy, calibration, time, and the paired gain over zero-shot."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tta_core.errors import InputError
from tta_core.evaluation.folder import ResultsFolder
from tta_core.methods.built_in import REFERENCE

Z = 1.959964  # for 95% intervals
CALIBRATION_BINS = 15
Floats = NDArray[np.float64]


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    middle = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * np.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return middle - reach, middle + reach


def paired_interval(differences: Floats) -> tuple[float, float]:
    """Agresti and Min's: half an image is added to each outcome, so that few disagreements do not mean certainty."""
    count = len(differences) + 2
    mean = differences.sum() / count
    reach = Z * np.sqrt(((differences**2).sum() + 1) / count - mean**2) / np.sqrt(count)
    return max(-1, mean - reach), min(1, mean + reach)


def calibration_error(confidence: Floats, right: Floats) -> float:
    bins = np.ceil(confidence * CALIBRATION_BINS).astype(int).clip(1, CALIBRATION_BINS)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _percent(*shares: float) -> Any:
    values = [round(100 * float(share), 2) for share in shares]
    return values if len(values) > 1 else values[0]


def report(results: ResultsFolder) -> dict[str, Any]:
    """An image counts once all its seeds are done."""
    settings = results.manifest["settings"]
    rows: dict[str, dict[str, list[tuple[float, ...]]]] = defaultdict(lambda: defaultdict(list))
    unreadable, encoding = {}, []
    hits: dict[str, Any] = defaultdict(int)
    for record in results.records():
        if "error" in record:
            unreadable[record["image"]] = record["error"]
            continue
        encoding.append(record["encoding_seconds"])
        for name, answer in record["methods"].items():
            outcome = answer["top"][0] == record["label"], record["label"] in answer["top"]
            rows[name][record["image"]].append((*outcome, answer["confidence"], answer["seconds"]))
        for name, cells in record["sweeps"].items():
            hits[name] += np.array(list(cells), dtype=int)
    tables = {  # images × seeds × (top-1, top-5, confidence, seconds)
        name: np.array([seeds for seeds in images.values() if len(seeds) == settings["seeds"]], dtype=float)
        for name, images in rows.items()
    }
    if not (count := len(tables.get(REFERENCE, ()))):
        raise InputError(f"No image has a result. {' '.join(list(unreadable.values())[:1])}".strip())

    def summary(table: Floats) -> dict[str, Any]:
        right, in_five, confidence, seconds = table.transpose(2, 1, 0)  # each seeds × images
        gains = (right - tables[REFERENCE][:, :, 0].T).mean(0)
        by_seed = {
            "top1": right.mean(1),
            "top5": in_five.mean(1),
            "ece": np.array(list(map(calibration_error, confidence, right))),
        }
        return {
            **{key: _percent(values.mean()) for key, values in by_seed.items()},
            **{
                f"{key}_std": _percent(values.std(ddof=1)) if len(values) > 1 else None
                for key, values in by_seed.items()
            },
            "top1_interval": _percent(*wilson_interval(right.mean(), count)),
            "gain": _percent(gains.mean()),
            "gain_interval": _percent(*paired_interval(gains)) if table is not tables[REFERENCE] else None,
            "fixed": int((gains > 0).sum()),
            "broke": int((gains < 0).sum()),
            "seconds": round(float(np.median(seconds)), 4),
        }

    def sweep(name: str) -> dict[str, Any]:
        each = results.methods[name].sweep
        assert each is not None
        top1 = (100 * hits[name] / len(encoding)).round(2).reshape(len(each.rows), -1).tolist()
        rows = each.rows_with(settings["views"])
        return {
            "row_name": each.row_name,
            "rows": rows,
            "column_name": each.column_name,
            "columns": list(each.columns),
            "top1": top1[: len(rows)],
        }

    labels = {name: label for name, label in results.labels.items() if name in tables}
    return {
        "settings": settings,
        "layout": results.manifest["layout"],
        "images": count,
        "images_left": results.manifest["image_count"] - count - len(unreadable),
        "class_count": len(results.manifest["class_names"]),
        "unreadable": unreadable,
        "encoding_seconds": round(float(np.median(encoding)), 4),
        "results": {name: summary(tables[name]) for name in labels},
        "labels": labels,
        "sweeps": {name: sweep(name) for name in hits},
    }
