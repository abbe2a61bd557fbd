"""An experiment whose fits run in this process, as in a notebook."""

from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache

from msdmt.data.features import snapshot_at
from msdmt.data.labels import training_labels
from msdmt.data.logs import Logs
from msdmt.features.table import with_history
from msdmt.forecast.experiment import Fold, Predictor
from msdmt.forecast.method import FitContext
from msdmt.forecast.plan import Experiment, FitPlan
from msdmt.forecast.predictions import Predictions
from msdmt.forecast.settings import FitSettings
from msdmt.forecast.training_set import Labelled


class LocalExperiment(Experiment):
    def __init__(
        self, logs: Logs, settings: FitSettings, cutoff: date | str | None, device: str = "cpu"
    ) -> None:
        super().__init__(logs, settings, cutoff)
        self.device = device
        self._cohort = cache(self._build_cohort)
        self._fold = lru_cache(maxsize=2)(self._build_fold)
        self._fits: dict[str, tuple[Predictor, Predictions]] = {}

    def predictions(self, names: Iterable[str], seed: int) -> dict[str, Predictions]:
        return {name: self.fit(name, seed)[1] for name in names}

    def fit(self, name: str, seed: int) -> tuple[Predictor, Predictions]:
        plan = self.plan(name, seed)
        if repr(plan) not in self._fits:
            builds_on = self.rows[name].builds_on
            base = self.fit(builds_on, seed)[0].method if builds_on else None
            fold = self._fold(tuple(plan.cutoffs), plan.recipe.history, seed)
            context = FitContext(plan.recipe, plan.settings, seed, self.device, base)
            predictor = Predictor.fit(fold.training, context)
            self._fits[repr(plan)] = predictor, fold.predict(predictor)
        return self._fits[repr(plan)]

    def cohorts(self, plan: FitPlan) -> list[Labelled]:
        return [self._cohort(day, plan.recipe.history) for day in plan.cutoffs]

    def _build_fold(self, cutoffs: tuple[date, ...], history: bool, seed: int) -> Fold:
        test, *training = (self._cohort(day, history) for day in (self.cutoff, *cutoffs))
        return Fold.of(test, self.split(seed), training)

    def _build_cohort(self, cutoff: date, history: bool) -> Labelled:
        if not history:
            return snapshot_at(self.logs, cutoff), training_labels(self.logs, cutoff)
        snapshot, labels = self._cohort(cutoff, False)
        return with_history(self.logs, cutoff, snapshot), labels
