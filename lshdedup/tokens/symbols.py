"""The flags of symbols.pxd, for the kernels that numba still compiles."""

BLOCK_END, CODE, TELLING, ENDS_BLOCK = 1, 0xFFF, 1 << 12, 1 << 13
