"""Names for the array and path types in Onward's signatures."""

from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[np.uint8]  # (height, width, 3), RGB
FilePath: TypeAlias = str | PathLike[str]
