"""Gives Python the `cpdef` numbers of thresholds.pxd."""
