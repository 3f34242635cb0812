from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Options(_message.Message):
    __slots__ = ("values",)
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.ScalarMap[str, str]
    def __init__(self, values: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("version", "seats", "action_sizes", "observation_shape", "observation_is_bytes", "low", "high", "tick_seconds", "idle_action", "draws", "axes", "seat_names", "teams", "roles")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    ACTION_SIZES_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_SHAPE_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_IS_BYTES_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    TICK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    IDLE_ACTION_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    AXES_FIELD_NUMBER: _ClassVar[int]
    SEAT_NAMES_FIELD_NUMBER: _ClassVar[int]
    TEAMS_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    version: int
    seats: int
    action_sizes: _containers.RepeatedScalarFieldContainer[int]
    observation_shape: _containers.RepeatedScalarFieldContainer[int]
    observation_is_bytes: bool
    low: float
    high: float
    tick_seconds: float
    idle_action: _containers.RepeatedScalarFieldContainer[int]
    draws: bool
    axes: _containers.RepeatedCompositeFieldContainer[Axis]
    seat_names: _containers.RepeatedScalarFieldContainer[str]
    teams: _containers.RepeatedScalarFieldContainer[str]
    roles: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, version: _Optional[int] = ..., seats: _Optional[int] = ..., action_sizes: _Optional[_Iterable[int]] = ..., observation_shape: _Optional[_Iterable[int]] = ..., observation_is_bytes: bool = ..., low: _Optional[float] = ..., high: _Optional[float] = ..., tick_seconds: _Optional[float] = ..., idle_action: _Optional[_Iterable[int]] = ..., draws: bool = ..., axes: _Optional[_Iterable[_Union[Axis, _Mapping]]] = ..., seat_names: _Optional[_Iterable[str]] = ..., teams: _Optional[_Iterable[str]] = ..., roles: _Optional[_Iterable[str]] = ...) -> None: ...

class Axis(_message.Message):
    __slots__ = ("low", "high", "rest")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    REST_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    rest: float
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ..., rest: _Optional[float] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("open", "reset", "step", "draw")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    RESET_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    DRAW_FIELD_NUMBER: _ClassVar[int]
    open: Open
    reset: Reset
    step: Step
    draw: Draw
    def __init__(self, open: _Optional[_Union[Open, _Mapping]] = ..., reset: _Optional[_Union[Reset, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., draw: _Optional[_Union[Draw, _Mapping]] = ...) -> None: ...

class Open(_message.Message):
    __slots__ = ("options", "count")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    options: Options
    count: int
    def __init__(self, options: _Optional[_Union[Options, _Mapping]] = ..., count: _Optional[int] = ...) -> None: ...

class Reset(_message.Message):
    __slots__ = ("instances", "seeds")
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    instances: _containers.RepeatedScalarFieldContainer[int]
    seeds: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, instances: _Optional[_Iterable[int]] = ..., seeds: _Optional[_Iterable[int]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("instances", "actions", "axis_values")
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    AXIS_VALUES_FIELD_NUMBER: _ClassVar[int]
    instances: _containers.RepeatedScalarFieldContainer[int]
    actions: _containers.RepeatedScalarFieldContainer[int]
    axis_values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, instances: _Optional[_Iterable[int]] = ..., actions: _Optional[_Iterable[int]] = ..., axis_values: _Optional[_Iterable[float]] = ...) -> None: ...

class Draw(_message.Message):
    __slots__ = ("instance", "seat")
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    instance: int
    seat: int
    def __init__(self, instance: _Optional[int] = ..., seat: _Optional[int] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("observations", "rewards", "endings", "acting", "masks", "eliminated", "picture")
    class Ending(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RUNNING: _ClassVar[Reply.Ending]
        TERMINATED: _ClassVar[Reply.Ending]
        TRUNCATED: _ClassVar[Reply.Ending]
    RUNNING: Reply.Ending
    TERMINATED: Reply.Ending
    TRUNCATED: Reply.Ending
    OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    ENDINGS_FIELD_NUMBER: _ClassVar[int]
    ACTING_FIELD_NUMBER: _ClassVar[int]
    MASKS_FIELD_NUMBER: _ClassVar[int]
    ELIMINATED_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    observations: bytes
    rewards: _containers.RepeatedScalarFieldContainer[float]
    endings: _containers.RepeatedScalarFieldContainer[Reply.Ending]
    acting: _containers.RepeatedScalarFieldContainer[bool]
    masks: bytes
    eliminated: _containers.RepeatedScalarFieldContainer[bool]
    picture: Picture
    def __init__(self, observations: _Optional[bytes] = ..., rewards: _Optional[_Iterable[float]] = ..., endings: _Optional[_Iterable[_Union[Reply.Ending, str]]] = ..., acting: _Optional[_Iterable[bool]] = ..., masks: _Optional[bytes] = ..., eliminated: _Optional[_Iterable[bool]] = ..., picture: _Optional[_Union[Picture, _Mapping]] = ...) -> None: ...

class Picture(_message.Message):
    __slots__ = ("width", "height", "rgb", "text")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    RGB_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    rgb: bytes
    text: str
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., rgb: _Optional[bytes] = ..., text: _Optional[str] = ...) -> None: ...
