"""`marine_perception.dbscan` against the `dbscan` package and scikit-learn, on raw scans."""

import dbscan as dbscan_package
import numpy as np
from sklearn.cluster import DBSCAN

from benchmarks.scenes import outing_of, scans_of
from benchmarks.tables import print_table, timed
from marine_perception import dbscan
from marine_perception.arrays import Array

MIN_POINTS = 5
CASES = ((3_000, 0.8, 60), (30_000, 0.5, 12), (200_000, 0.5, 4))
"""Returns, eps, and how many scans are timed."""
FLOORS = {"`dbscan` package": 3, "scikit-learn": 15}


def scikit_learn(points: Array, eps: float, min_points: int) -> Array:
    return DBSCAN(eps=eps, min_samples=min_points).fit_predict(points).astype(np.int32)


CONTENDERS = {"Ours": dbscan, "`dbscan` package": dbscan_package.DBSCAN, "scikit-learn": scikit_learn}


def measure(clouds: list[Array], eps: float) -> tuple[dict[str, float], int]:
    """Each contender's median ms, and on how many clouds our labels equal scikit-learn's."""
    times: dict[str, list[float]] = {name: [] for name in CONTENDERS}
    for function in CONTENDERS.values():
        function(clouds[0][:1000], eps, MIN_POINTS)
    equal = 0
    for cloud in clouds:
        labels = {}
        for name, function in CONTENDERS.items():
            labels[name], spent_ms = timed(function, cloud, eps, MIN_POINTS)
            times[name].append(spent_ms)
        equal += np.array_equal(labels["Ours"], labels["scikit-learn"])
    return {name: float(np.median(spent)) for name, spent in times.items()}, equal


def run(quick: bool) -> list[str]:
    rows, unmet = [], []
    for returns, eps, count in CASES[:1] if quick else CASES:
        scans = scans_of(outing_of(returns))
        # float64 is what the peers work in, so no conversion is charged to them.
        clouds = [scans[index].xyz.astype(float) for index in np.linspace(0, len(scans) - 1, count, dtype=int)]
        ms, equal = measure(clouds, eps)
        row = {"Points": f"{np.median([len(cloud) for cloud in clouds]):,.0f}", "eps, m": f"{eps}"}
        row["Ours"] = f"{ms['Ours']:.2f}"
        for peer, floor in FLOORS.items():
            row[peer] = f"{ms[peer]:.1f} ({ms[peer] / ms['Ours']:.1f}x)"
            unmet += [f"{floor}x {peer} at {returns:,} points"] * (ms[peer] < floor * ms["Ours"])
        unmet += [f"labels equal to scikit-learn's at {returns:,} points"] * (equal < count)
        rows.append(row | {"Same labels as scikit-learn": f"{equal} of {count} scans"})
    print_table("DBSCAN, median ms", rows)
    return unmet
