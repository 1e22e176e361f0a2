"""The parameters `scoring` and `pos_label`, in the core's terms."""

from typing import Any

#: scikit-learn's names, where they differ from the core's.
_METRICS = {
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "f1_macro": "f1",
    "neg_log_loss": "log_loss",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


def metric_name(scoring: Any) -> str | None:
    """The core's name for a metric, which the core checks."""
    if scoring is None:
        return None
    if not isinstance(scoring, str):
        raise ValueError(f"scoring must be the name of a metric, such as 'auc' or 'mae', not {scoring!r}")
    return _METRICS.get(scoring, scoring)


def class_name(label: Any) -> str | None:
    """A label as the core knows it."""
    return None if label is None else str(label)
