"""Files and arrays that last as long as one job."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

IN_MEMORY_BYTES = 32 * 2**20


class Scratch:
    """A folder under `parent`, or the system's temporary folder, that is removed on exit."""

    def __init__(self, parent: str | Path | None = None) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="lshdedup-", dir=parent))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Zeros. A large array is backed by a nameless file, so the system can page it out."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        if size <= IN_MEMORY_BYTES:
            return np.zeros(shape, dtype)
        with tempfile.TemporaryFile(dir=self.path) as file:
            # Writing the zeros claims the space: a full disk is an error here, and would be a crash later.
            zeros = bytes(2**20)
            for start in range(0, size, len(zeros)):
                file.write(zeros[: size - start])
            file.flush()
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))
