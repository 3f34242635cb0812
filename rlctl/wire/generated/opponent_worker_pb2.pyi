from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PlayRequest(_message.Message):
    __slots__ = ("setup", "views")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    VIEWS_FIELD_NUMBER: _ClassVar[int]
    setup: Setup
    views: Views
    def __init__(self, setup: _Optional[_Union[Setup, _Mapping]] = ..., views: _Optional[_Union[Views, _Mapping]] = ...) -> None: ...

class Setup(_message.Message):
    __slots__ = ("player", "agent", "spec_json", "search_seconds", "simulations", "game_config_json", "network_module")
    PLAYER_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    SPEC_JSON_FIELD_NUMBER: _ClassVar[int]
    SEARCH_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SIMULATIONS_FIELD_NUMBER: _ClassVar[int]
    GAME_CONFIG_JSON_FIELD_NUMBER: _ClassVar[int]
    NETWORK_MODULE_FIELD_NUMBER: _ClassVar[int]
    player: str
    agent: bytes
    spec_json: str
    search_seconds: float
    simulations: int
    game_config_json: str
    network_module: str
    def __init__(self, player: _Optional[str] = ..., agent: _Optional[bytes] = ..., spec_json: _Optional[str] = ..., search_seconds: _Optional[float] = ..., simulations: _Optional[int] = ..., game_config_json: _Optional[str] = ..., network_module: _Optional[str] = ...) -> None: ...

class Views(_message.Message):
    __slots__ = ("observation", "mask", "acting", "seats")
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    ACTING_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    observation: bytes
    mask: bytes
    acting: bytes
    seats: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, observation: _Optional[bytes] = ..., mask: _Optional[bytes] = ..., acting: _Optional[bytes] = ..., seats: _Optional[_Iterable[int]] = ...) -> None: ...

class Actions(_message.Message):
    __slots__ = ("by_seat",)
    class BySeatEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: Action
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[Action, _Mapping]] = ...) -> None: ...
    BY_SEAT_FIELD_NUMBER: _ClassVar[int]
    by_seat: _containers.MessageMap[int, Action]
    def __init__(self, by_seat: _Optional[_Mapping[int, Action]] = ...) -> None: ...

class Action(_message.Message):
    __slots__ = ("options", "values")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    options: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, options: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...
