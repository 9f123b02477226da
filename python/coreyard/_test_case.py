"""`test.TestCase`."""

import unittest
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
        """Assert equal shapes, and `abs(a - b) <= atol + rtol * abs(b)` for every element."""
        (a_shape, left), (b_shape, right) = flatten(a), flatten(b)
        self.assertEqual(a_shape, b_shape, msg or "The shapes differ.")
        for position, (x, y) in enumerate(zip(left, right, strict=True)):
            both_nan = x != x and y != y
            if not (x == y or both_nan or abs(x - y) <= atol + rtol * abs(y) < float("inf")):
                self.fail(f"{x!r} != {y!r} at element {position}. {msg or ''}".rstrip())
