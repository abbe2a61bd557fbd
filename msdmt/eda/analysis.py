"""How churners, stayers and payers differed before the cutoff: the MSDMT paper's Section IV."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.metrics import roc_auc_score

from msdmt.data.days import within
from msdmt.data.logs import Logs
from msdmt.data.snapshot import Snapshot, latest

_TOTALLED = ("events", "sessions", "minutes", "active_hours", "purchases", "spend")
_MAX_CORRELATION = 0.8
_TYPICAL = 1.2
Spans = list[tuple[float, float]]
"""The lowest and highest value of each bin."""


@dataclass(frozen=True)
class Cohort:
    """A cohort's snapshot beside its labels."""

    logs: Logs
    cutoff: date
    snapshot: Snapshot
    labels: pl.DataFrame

    @cached_property
    def churned(self) -> np.ndarray:
        return self.labels["churned"].to_numpy()

    @cached_property
    def payment(self) -> np.ndarray:
        return self.labels["payment"].fill_null(0).to_numpy()

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Masks of the paper's three groups, or of two with no payments. Some may be empty."""
        paid = self.payment > 0
        if not self.logs.game.payments:
            return {"Churned": self.churned, "Stayed": ~self.churned}
        return {"Churned": self.churned, "Stayed, not paying": ~self.churned & ~paid, "Paid": paid}

    @cached_property
    def outcomes(self) -> dict[str, np.ndarray]:
        """Masks of those who churned and, if the game has payments, of those who paid."""
        paid = {"paid": self.payment > 0} if self.logs.game.payments else {}
        return {"churned": self.churned} | paid

    @cached_property
    def activity_measure(self) -> str:
        """The column of `label_activity` to use. Logs of lone events show no time online."""
        online = self.label_activity["minutes"].to_numpy()[~self.churned] > 0
        return "minutes" if len(online) and online.mean() > 0.75 else "days"

    @cached_property
    def label_activity(self) -> pl.DataFrame:
        """Each player's active days and minutes in the label window."""
        window = within(self.cutoff, self.cutoff + timedelta(self.logs.game.windows.label))
        totals = self.logs.daily.filter(window).group_by("player")
        played = totals.agg(days=pl.len(), minutes=pl.sum("minutes")).collect()
        return self.labels.join(played, on="player", how="left", maintain_order="left").fill_null(0)

    @cached_property
    def features(self) -> dict[str, np.ndarray]:
        """One number a player for each feature: a count's total, or else the last known value."""
        portrait, played = self.snapshot.portrait, self.snapshot.day_lengths > 0
        derived = len(self.snapshot.features) - len(self.logs.portrait_features)
        features = {"active days": played.sum(axis=1).astype(float)}
        for number, name in enumerate(self.snapshot.features):
            values = portrait[:, :, number]
            if number >= derived:
                features[f"{name} (latest)"] = latest(values)
            elif name in _TOTALLED:
                features[f"{name} (total)"] = values.sum(axis=1)
            else:
                features[f"{name} (latest)"] = latest(np.where(played, values, np.nan))
        return features

    def auc(self, values: np.ndarray, group: np.ndarray) -> float | None:
        """The AUC of a feature for one group against the rest, where the feature is known."""
        known = np.isfinite(values)
        inside = group[known]
        return roc_auc_score(inside, values[known]) if inside.any() and not inside.all() else None

    def top_features(self, count: int) -> list[str]:
        """The features of best AUC for churn and for paying, in turn, less correlated ones."""
        varied = {
            name: values
            for name, values in self.features.items()
            if len(np.unique(values[np.isfinite(values)])) > 1
        }

        def ranked(group: np.ndarray) -> list[str]:
            found = {name: self.auc(values, group) for name, values in varied.items()}
            return sorted(varied, key=lambda n: -abs(0.5 - (0.5 if (a := found[n]) is None else a)))

        orders = [ranked(group) for group in (self.churned, self.payment > 0) if group.any()]
        chosen: dict[str, np.ndarray] = {}
        for name in (name for names in zip(*orders, strict=True) for name in names):
            ranks = pl.Series(np.nan_to_num(varied[name], nan=-np.inf)).rank().to_numpy()
            if all(
                abs(np.corrcoef(ranks, other)[0, 1]) < _MAX_CORRELATION for other in chosen.values()
            ):
                chosen[name] = ranks
            if len(chosen) == count:
                break
        return list(chosen)

    @cached_property
    def event_counts(self) -> sparse.csr_array:
        """[players, event types] over the observation window."""
        types, rows = len(self.snapshot.event_names), []
        for events in self.sequences:
            counts = np.bincount(events, minlength=types)
            rows.append((np.flatnonzero(counts), counts[counts > 0]))
        starts = np.cumsum([0, *(len(columns) for columns, _ in rows)])
        columns, counts = map(np.concatenate, zip(*rows, strict=True))
        return sparse.csr_array((counts, columns, starts), (len(rows), types))

    @cached_property
    def sequences(self) -> list[np.ndarray]:
        return np.split(self.snapshot.events, self.snapshot.day_lengths.sum(axis=1).cumsum()[:-1])

    def top_events(self, group: np.ndarray, count: int) -> pl.DataFrame:
        """The events whose share of a player's play is furthest above the other players'.

        Every player has the same weight, so that one bot cannot dominate a group.
        """
        counts = self.event_counts
        totals = counts.sum(axis=1)
        inside, outside = (
            (mask / totals.clip(1)) @ counts / max(1, (mask & (totals > 0)).sum())
            for mask in (group, ~group)
        )
        events = pl.DataFrame(
            {"event": self.snapshot.event_names, "inside": inside, "outside": outside}
        )
        # Square roots let a large change in a rare event match a small one in a common event.
        excess = pl.col("inside").sqrt() - pl.col("outside").sqrt()
        return events.filter(excess > 0).sort(-excess, "event").head(count)


def typical_events(top: pl.DataFrame) -> pl.Series:
    """Those of `Cohort.top_events` that the group does at least a fifth more often."""
    return top.filter(pl.col("inside") > _TYPICAL * pl.col("outside"))["event"]


def quantile_levels(values: np.ndarray, some: np.ndarray) -> tuple[np.ndarray, Spans]:
    """Level 0 outside the mask `some`, and up to six equal-frequency bins within it."""
    if not some.any():
        return np.zeros(len(values), int), []
    tops = np.unique(np.quantile(values[some], np.arange(1, 7) / 6, method="lower"))
    level = np.where(some, np.searchsorted(tops, values) + 1, 0)
    return level, [(values[level == n].min(), top) for n, top in enumerate(tops, 1)]
