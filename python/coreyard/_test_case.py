"""`test.TestCase`."""

import unittest
from collections.abc import Mapping
from typing import Any
from unittest import main

from ._tensor import evaluate
from ._values import flatten

__all__ = ["TestCase", "main"]


class TestCase(unittest.TestCase):
    """A unittest case with TensorFlow's comparisons of tensors, arrays and nested lists."""

    def evaluate(self, tensors: Any) -> Any:
        """`tensors` with every tensor in it, also inside lists and dicts, as a NumPy value."""
        return evaluate(tensors)

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        """Assert equal shapes and elements. NaN equals NaN."""
        self.assertAllClose(a, b, rtol=0, atol=0, msg=msg)

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None
    ) -> None:
        """Assert equal shapes, and `abs(a - b) <= atol + rtol * abs(b)` for every element.

        Dicts, and lists of arrays of several shapes, are compared item by item.
        """
        if isinstance(a, Mapping) and isinstance(b, Mapping):
            self.assertEqual(set(a), set(b), msg or "The keys differ.")
            pairs = [(a[key], b[key]) for key in a]
        elif _is_ragged(a) and _is_ragged(b):
            self.assertEqual(len(a), len(b), msg or "The lengths differ.")
            pairs = list(zip(a, b, strict=True))
        else:
            return self._compare_elements(a, b, rtol, atol, msg)
        for x, y in pairs:
            self.assertAllClose(x, y, rtol, atol, msg)

    def _compare_elements(self, a: Any, b: Any, rtol: float, atol: float, msg: str | None) -> None:
        (a_shape, left), (b_shape, right) = flatten(a), flatten(b)
        self.assertEqual(a_shape, b_shape, msg or "The shapes differ.")
        for position, (x, y) in enumerate(zip(left, right, strict=True)):
            if not _is_close(x, y, rtol, atol):
                self.fail(f"{x!r} != {y!r} at element {position}. {msg or ''}".rstrip())


def _is_ragged(value: Any) -> bool:
    try:
        flatten(value)
    except ValueError:
        return True
    return False


def _is_close(x: Any, y: Any, rtol: float, atol: float) -> bool:
    if x == y or (x != x and y != y):
        return True
    if not (isinstance(x, int | float | complex) and isinstance(y, int | float | complex)):
        return False
    return abs(x - y) <= atol + rtol * abs(y) < float("inf")
