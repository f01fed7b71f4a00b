#!/bin/bash
# Runs a command in what install.sh has installed: docker/run.sh marine-perception doctor
set -e
installed="$(dirname "$(dirname "$(readlink -f "$0")")")/.vessel"
# shellcheck source=/dev/null
source "$installed/install/setup.bash"
# The nodes run on the first python3 of the PATH.
export PATH="$installed/venv/bin:$PATH" NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$installed/kernels}"
exec "$@"
