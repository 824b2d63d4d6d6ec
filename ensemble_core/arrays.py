"""Type aliases for arrays in signatures. Docstrings give the shapes."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Bools = NDArray[np.bool_]
# `Ints` holds indices, which have only 32 bits on some platforms. Exact sums need 64 bits.
type Int64s = NDArray[np.int64]
