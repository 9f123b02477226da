"""From numbers, nested lists and arrays to the flat buffer that a tensor is made from."""

import math
from array import array
from typing import Any

from ._dtypes import DType, as_dtype, float32, int32, int64

Shape = tuple[int, ...]


def flatten(value: Any) -> tuple[Shape, list[Any]]:
    """The shape and the elements, in row-major order. Raises ValueError if it is ragged."""
    if hasattr(value, "tolist") and hasattr(value, "shape"):
        return tuple(value.shape), flatten(value.tolist())[1]
    if not isinstance(value, list | tuple | range):
        return (), [value]
    if all(type(item) in (int, float) for item in value):
        return (len(value),), list(value)
    shapes, parts = zip(*map(flatten, value), strict=True)
    if len(set(shapes)) > 1:
        raise ValueError("Can't convert non-rectangular Python sequence to Tensor.")
    return (len(value), *shapes[0]), [element for part in parts for element in part]


def nest(elements: list[Any], shape: Shape) -> Any:
    """The reverse of `flatten`."""
    if len(shape) <= 1:
        return elements if len(shape) == 1 else elements[0]
    step = math.prod(shape[1:])
    return [nest(elements[row * step : (row + 1) * step], shape[1:]) for row in range(shape[0])]


def _infer_dtype(value: Any, elements: list[Any]) -> DType:
    first = value
    while isinstance(first, list | tuple) and first:
        first = first[0]
    has_floats = any(isinstance(element, float) for element in elements)
    if hasattr(first, "dtype") and (as_dtype(first.dtype).is_floating or not has_floats):
        return as_dtype(first.dtype)
    if has_floats or not elements:
        return float32
    return int32 if min(elements) >= -(1 << 31) and max(elements) < 1 << 31 else int64


def to_buffer(value: Any, dtype: DType | None) -> tuple[Shape, Any]:
    """The shape, and a contiguous buffer of `dtype`, or of the type that TensorFlow would infer."""
    if hasattr(value, "__array__") and not isinstance(value, list | tuple):
        import numpy

        found = numpy.asarray(value)
        dtype = dtype or as_dtype(found.dtype)
        if dtype.is_integer and found.size > 0 and not numpy.can_cast(found.dtype, dtype.name):
            limit = 1 << (8 * dtype.size - 1)
            if not -limit <= found.min().item() <= found.max().item() < limit:
                raise ValueError(f"A value is out of range for {dtype.name}.")
        return found.shape, numpy.ascontiguousarray(found, dtype=dtype.name).reshape(-1)

    shape, elements = flatten(value)
    for element in elements:
        if isinstance(element, bool | str | bytes | complex):
            as_dtype(type(element))
        if not isinstance(element, int | float):
            raise ValueError(f"Cannot convert {element!r} to a tensor: it is not a number.")
    dtype = dtype or _infer_dtype(value, elements)
    try:
        values = array(dtype._code, elements)
    except TypeError:
        raise TypeError(f"Cannot convert floats to a tensor of dtype {dtype.name}.") from None
    except OverflowError:
        raise ValueError(f"An integer is out of range for {dtype.name}.") from None
    if dtype is float32 and not math.isfinite(sum(values)):
        for element, stored in zip(elements, values, strict=True):
            if math.isinf(stored) and not math.isinf(element):
                raise ValueError(f"{element} is out of range for float32. Ask for float64.")
    return shape, values
