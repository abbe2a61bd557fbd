"""The stage that clusters players by their patterns."""

from pathlib import Path

from msdmt.profiles.catalogue import Catalogue
from msdmt.profiles.designers.choices import Clustering, Selection
from tasks.stage import stage


@stage()
def clusters(
    out: Path, game: str, catalogue: Path, selection: Selection, clustering: Clustering
) -> None:
    from msdmt.profiles.fitting import fit_profiles

    fit_profiles(game, Catalogue.load(catalogue), selection, clustering).save(out)
