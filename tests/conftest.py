import os

# Servers, workers and exported scripts run in other processes, which pytest's own filters do not reach.
os.environ["PYTHONWARNINGS"] = "error::DeprecationWarning,error::FutureWarning"
# The tests already run in parallel, and idle BLAS and OpenMP threads would spin on the same cores.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
