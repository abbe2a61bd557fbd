"""Ward, k-means and HDBSCAN, each reduced to centres so that new players can be assigned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import fastcluster
import numpy as np
from pydantic import BaseModel
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from msdmt.profiles.designers.choices import Clustering, Method

KS = range(2, 9)
RESAMPLES = 5
SILHOUETTE_PLAYERS = 2_000
HDBSCAN_PLAYERS = 3_000
HDBSCAN_SHARE = 0.1
ELBOW = 0.035


class Solution(BaseModel):
    """The scores of one method with one number of clusters."""

    method: Method
    k: int
    unexplained: float
    """The share of variance left within clusters: the height of the elbow plot."""
    separation: float
    """Mean silhouette."""
    stability: float
    """Mean adjusted Rand index with the clusterings of random halves of the players."""
    largest: float
    unassigned: float


@dataclass(frozen=True)
class Partition:
    found: np.ndarray
    """The method's own label for each point; -1 for noise."""
    centres: np.ndarray
    reach: np.ndarray
    """How far from its centre a member may be; infinite unless the method left noise."""

    @classmethod
    def of(cls, points: np.ndarray, found: np.ndarray) -> "Partition":
        groups = [points[found == label] for label in range(found.max() + 1)]
        centres = np.array([group.mean(axis=0) for group in groups])
        reach = np.full(len(groups), np.inf)
        if (found < 0).any():
            reach[:] = [cdist(group, [group.mean(axis=0)]).max() for group in groups]
        return cls(found, centres.reshape(len(groups), points.shape[1]), reach)

    def label(self, points: np.ndarray) -> np.ndarray:
        return nearest(points, self.centres, self.reach)


def nearest(points: np.ndarray, centres: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The nearest centre that has each point within its reach, or -1."""
    distances = np.column_stack([np.full(len(points), np.inf), cdist(points, centres)])
    distances[:, 1:][distances[:, 1:] > reach] = np.inf
    return distances.argmin(axis=1) - 1


def compare_algorithms(points: np.ndarray, asked: int | None) -> list[tuple[Solution, Partition]]:
    """Every method and k that splits the points in two or more."""
    ks = sorted({*KS, asked or KS[0]})
    rng = np.random.default_rng(0)
    halves = [points[rng.permutation(len(points))[::2]] for _ in range(RESAMPLES)]
    few = rng.permutation(len(points))[:SILHOUETTE_PLAYERS]
    distances = cdist(points[few], points[few])
    results: list[tuple[Solution, Partition]] = []
    for method, cluster in _METHODS.items():
        resampled = [[Partition.of(half, found) for found in cluster(half, ks)] for half in halves]
        for found, *others in zip(cluster(points, ks), *resampled, strict=True):
            partition = Partition.of(points, found)
            labels = partition.label(points)
            if len(np.unique(labels[few])) < 2 or len(partition.centres) < 2:
                continue
            again = [other.label(points) for other in others]
            solution = Solution(
                method=method,
                k=len(partition.centres),
                unexplained=unexplained(points, labels),
                separation=silhouette_score(distances, labels[few], metric="precomputed"),
                stability=float(np.mean([adjusted_rand_score(labels, each) for each in again])),
                largest=np.bincount(labels[labels >= 0]).max() / len(labels),
                unassigned=float(np.mean(labels < 0)),
            )
            if all((method, solution.k) != (known.method, known.k) for known, _ in results):
                results.append((solution, partition))
    return results


def choose(solutions: Sequence[Solution], choice: Clustering) -> Solution | None:
    """The k asked for, or else the elbow: stop before a cluster that explains little more."""
    own = [solution for solution in solutions if solution.method == choice.method]
    if choice.k or not own:
        return closest(solutions, choice.method, choice.k or 0)
    for solution, following in pairwise(own):
        if solution.unexplained - following.unexplained < ELBOW:
            return solution
    return own[-1]


def closest(solutions: Sequence[Solution], method: Method, k: int) -> Solution | None:
    """The method's solution whose number of clusters is nearest to `k`."""
    own = [solution for solution in solutions if solution.method == method]
    return min(own, key=lambda solution: abs(solution.k - k), default=None)


def unexplained(points: np.ndarray, labels: np.ndarray) -> float:
    groups = [points[labels == label] for label in np.unique(labels)]
    within = sum(len(group) * group.var(axis=0).sum() for group in groups)
    return float(within / (len(points) * points.var(axis=0).sum()))


def _ward(points: np.ndarray, ks: list[int]) -> list[np.ndarray]:
    tree = fastcluster.linkage_vector(points, "ward")
    return [fcluster(tree, k, "maxclust") - 1 for k in _possible(points, ks)]


def _kmeans(points: np.ndarray, ks: list[int]) -> list[np.ndarray]:
    return [KMeans(k, n_init=3, random_state=0).fit_predict(points) for k in _possible(points, ks)]


def _hdbscan(points: np.ndarray, ks: list[int]) -> list[np.ndarray]:
    """Run on a subsample, since its time is quadratic. Other points are labelled noise."""
    stride, found = ceil(len(points) / HDBSCAN_PLAYERS), np.full(len(points), -1)
    size = max(2, ceil(HDBSCAN_SHARE * len(points[::stride])))
    found[::stride] = HDBSCAN(size, copy=True).fit_predict(points[::stride])
    return [found]


def _possible(points: np.ndarray, ks: list[int]) -> list[int]:
    distinct = len(np.unique(points.round(6), axis=0))
    return [min(k, distinct, len(points) - 1) for k in ks]


_METHODS: dict[Method, Callable[[np.ndarray, list[int]], list[np.ndarray]]] = {
    "ward": _ward,
    "kmeans": _kmeans,
    "hdbscan": _hdbscan,
}
