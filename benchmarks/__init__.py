"""Speed against peers and a plain build. Importing this package first holds every library to one thread."""

import os

for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "PARLAY"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
