"""The shapes of a run's stored JSON, for the parts that no pydantic model checks."""

from typing import Any

from rlctl.storage.shapes import Shape, check, require

DTYPES = ("bool", "float16", "float32", "float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)))


def _dtype(value: Any, path: str) -> None:
    require(value in DTYPES, value, "the name of a numpy type", path)


def _integer(value: Any, path: str) -> None:
    require(type(value) is int, value, "a whole number", path)


def _key(value: Any, path: str) -> None:
    require(not isinstance(value, dict | list), value, "text or a number", path)


def _non_empty(shape: Shape) -> Shape:
    def check_non_empty(value: Any, path: str) -> None:
        check(value, [shape], path)
        require(len(value) > 0, value, "a list that is not empty", path)

    return check_non_empty


def _observation_space(value: Any, path: str) -> None:
    """A description from `rlctl.core.spaces`."""
    optional = {"shape?": [int], "dtype?": str, "bounds?": _non_empty(float), "key?": _key, "options?": dict}
    check(value, {"kind": str, "size": int, "parts?": [_observation_space], **optional}, path)
    by_kind = {
        "one-hot": {"start": _integer},
        "counts": {"ranges": [_non_empty(_integer)], "ascending": int},
        "keyed": {"parts": [{"key": object}]},
        "array": {"parts": [{"key": int}]},
        "by seat": {"parts": _non_empty(dict), "part_by_seat?": [int]},
    }
    check(value, by_kind.get(value["kind"], object), path)


NAMED = {"name": str}
SPEC = {
    "name": str,
    "seats?": int,
    "heads": _non_empty({"size": int}),
    "observation_shape": _non_empty(int),
    "observation_dtype?": _dtype,
    "observation_space?": (_observation_space, None),
    "action_space?": ({"kind": str, "sizes?": [int], "shape?": [int], "dtype?": _dtype, "starts?": [_integer]}, None),
}
MANIFEST = {"config": {"game": NAMED, "algo": NAMED}, "spec": SPEC, "code?": {str: {str: str}}, "release?": str}
RESULT_KEYS = {
    "run?": str,
    "agent?": str,
    "steps?": int,
    "updates?": int,
    "seconds?": float,
    "stop?": ({str: float}, None),
    "stopped_by?": str,
    "score?": (float, None),
    "ci95?": (float, None),
    "games?": int,
    "against_anchor?": {str: float},
}
AGENT = {
    "game": NAMED,
    "algo": NAMED,
    "spec": SPEC,
    "steps": int,
    "seconds": float,
    "score": (float, None),
    "snapshot?": (str, None),
}
FORK = {"count": int, "weights_steps": int, "trainer_updates": int}
POLICY_COUNTERS = {"steps": int, "updates": int, "episodes": int, "fork?": FORK}  # `fork` is absent if there was none.
CHECKPOINT = {"policies": {str: POLICY_COUNTERS}, "seconds": float, "starts": int}
REPLAY_SNAPSHOT = {"inserted": [int], "capacity": int}


def result(value: Any, path: str) -> None:
    """A score comes with its interval and its number of games."""
    check(value, RESULT_KEYS, path)
    if value.get("score") is not None:
        check(value, {"ci95": float, "games": int}, path)
