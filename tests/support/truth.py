"""Estimates and corrections, set against the planted truth."""


def wrong(frame):
    """The true share of wrong labels."""
    return (frame["label"] != frame["truth"]).mean()


def holds(rate, frame):
    """Whether the interval of `rate`, a result or its JSON, covers the true share."""
    rate = rate if isinstance(rate, dict) else vars(rate)
    return rate["low"] <= wrong(frame) <= rate["high"]


def corrected(frame, rows, how):
    """The frame after its unsupported rows are dropped (`how` is "delete") or given their true label."""
    flagged = rows.index[rows["verdict"] == "unsupported"]
    assert len(flagged)
    return (
        frame.drop(flagged)
        if how == "delete"
        else frame.assign(label=frame["label"].mask(frame.index.isin(flagged), frame["truth"]))
    )
