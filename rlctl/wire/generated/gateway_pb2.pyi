from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Lobby(_message.Message):
    __slots__ = ("games", "tables", "speeds", "max_tables", "web_port")
    GAMES_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    SPEEDS_FIELD_NUMBER: _ClassVar[int]
    MAX_TABLES_FIELD_NUMBER: _ClassVar[int]
    WEB_PORT_FIELD_NUMBER: _ClassVar[int]
    games: _containers.RepeatedCompositeFieldContainer[Game]
    tables: _containers.RepeatedCompositeFieldContainer[Table]
    speeds: _containers.RepeatedScalarFieldContainer[float]
    max_tables: int
    web_port: int
    def __init__(self, games: _Optional[_Iterable[_Union[Game, _Mapping]]] = ..., tables: _Optional[_Iterable[_Union[Table, _Mapping]]] = ..., speeds: _Optional[_Iterable[float]] = ..., max_tables: _Optional[int] = ..., web_port: _Optional[int] = ...) -> None: ...

class Game(_message.Message):
    __slots__ = ("name", "about", "seats", "tick_seconds", "heads", "opponents", "default_opponent", "leaderboard", "seat_names", "teams", "has_rivals")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    TICK_SECONDS_FIELD_NUMBER: _ClassVar[int]
    HEADS_FIELD_NUMBER: _ClassVar[int]
    OPPONENTS_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_OPPONENT_FIELD_NUMBER: _ClassVar[int]
    LEADERBOARD_FIELD_NUMBER: _ClassVar[int]
    SEAT_NAMES_FIELD_NUMBER: _ClassVar[int]
    TEAMS_FIELD_NUMBER: _ClassVar[int]
    HAS_RIVALS_FIELD_NUMBER: _ClassVar[int]
    name: str
    about: str
    seats: int
    tick_seconds: float
    heads: _containers.RepeatedCompositeFieldContainer[Head]
    opponents: _containers.RepeatedCompositeFieldContainer[Opponent]
    default_opponent: str
    leaderboard: _containers.RepeatedCompositeFieldContainer[Leader]
    seat_names: _containers.RepeatedScalarFieldContainer[str]
    teams: _containers.RepeatedCompositeFieldContainer[Team]
    has_rivals: bool
    def __init__(self, name: _Optional[str] = ..., about: _Optional[str] = ..., seats: _Optional[int] = ..., tick_seconds: _Optional[float] = ..., heads: _Optional[_Iterable[_Union[Head, _Mapping]]] = ..., opponents: _Optional[_Iterable[_Union[Opponent, _Mapping]]] = ..., default_opponent: _Optional[str] = ..., leaderboard: _Optional[_Iterable[_Union[Leader, _Mapping]]] = ..., seat_names: _Optional[_Iterable[str]] = ..., teams: _Optional[_Iterable[_Union[Team, _Mapping]]] = ..., has_rivals: bool = ...) -> None: ...

class Team(_message.Message):
    __slots__ = ("name", "seats")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    name: str
    seats: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., seats: _Optional[_Iterable[int]] = ...) -> None: ...

class Head(_message.Message):
    __slots__ = ("name", "size", "idle", "axis", "seats")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    IDLE_FIELD_NUMBER: _ClassVar[int]
    AXIS_FIELD_NUMBER: _ClassVar[int]
    SEATS_FIELD_NUMBER: _ClassVar[int]
    name: str
    size: int
    idle: int
    axis: Axis
    seats: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., size: _Optional[int] = ..., idle: _Optional[int] = ..., axis: _Optional[_Union[Axis, _Mapping]] = ..., seats: _Optional[_Iterable[int]] = ...) -> None: ...

class Axis(_message.Message):
    __slots__ = ("low", "high", "rest")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    REST_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    rest: float
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ..., rest: _Optional[float] = ...) -> None: ...

class Opponent(_message.Message):
    __slots__ = ("name", "group", "about", "elo", "latency_ms")
    NAME_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    ELO_FIELD_NUMBER: _ClassVar[int]
    LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    name: str
    group: str
    about: str
    elo: float
    latency_ms: float
    def __init__(self, name: _Optional[str] = ..., group: _Optional[str] = ..., about: _Optional[str] = ..., elo: _Optional[float] = ..., latency_ms: _Optional[float] = ...) -> None: ...

class Leader(_message.Message):
    __slots__ = ("person", "games", "wins", "draws", "losses", "elo", "ci95", "best_score", "elo_floor")
    PERSON_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    WINS_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    LOSSES_FIELD_NUMBER: _ClassVar[int]
    ELO_FIELD_NUMBER: _ClassVar[int]
    CI95_FIELD_NUMBER: _ClassVar[int]
    BEST_SCORE_FIELD_NUMBER: _ClassVar[int]
    ELO_FLOOR_FIELD_NUMBER: _ClassVar[int]
    person: str
    games: int
    wins: int
    draws: int
    losses: int
    elo: float
    ci95: float
    best_score: float
    elo_floor: float
    def __init__(self, person: _Optional[str] = ..., games: _Optional[int] = ..., wins: _Optional[int] = ..., draws: _Optional[int] = ..., losses: _Optional[int] = ..., elo: _Optional[float] = ..., ci95: _Optional[float] = ..., best_score: _Optional[float] = ..., elo_floor: _Optional[float] = ...) -> None: ...

class Command(_message.Message):
    __slots__ = ("start", "join", "rejoin", "spectate", "action", "key", "click", "analog", "sit", "proceed", "resign", "leave")
    START_FIELD_NUMBER: _ClassVar[int]
    JOIN_FIELD_NUMBER: _ClassVar[int]
    REJOIN_FIELD_NUMBER: _ClassVar[int]
    SPECTATE_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    CLICK_FIELD_NUMBER: _ClassVar[int]
    ANALOG_FIELD_NUMBER: _ClassVar[int]
    SIT_FIELD_NUMBER: _ClassVar[int]
    PROCEED_FIELD_NUMBER: _ClassVar[int]
    RESIGN_FIELD_NUMBER: _ClassVar[int]
    LEAVE_FIELD_NUMBER: _ClassVar[int]
    start: Start
    join: Join
    rejoin: str
    spectate: str
    action: Action
    key: Key
    click: Point
    analog: Analog
    sit: int
    proceed: Empty
    resign: Empty
    leave: Empty
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., join: _Optional[_Union[Join, _Mapping]] = ..., rejoin: _Optional[str] = ..., spectate: _Optional[str] = ..., action: _Optional[_Union[Action, _Mapping]] = ..., key: _Optional[_Union[Key, _Mapping]] = ..., click: _Optional[_Union[Point, _Mapping]] = ..., analog: _Optional[_Union[Analog, _Mapping]] = ..., sit: _Optional[int] = ..., proceed: _Optional[_Union[Empty, _Mapping]] = ..., resign: _Optional[_Union[Empty, _Mapping]] = ..., leave: _Optional[_Union[Empty, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("game", "opponent", "person", "seat", "best_of", "speed", "shared", "place")
    GAME_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    BEST_OF_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    game: str
    opponent: str
    person: str
    seat: int
    best_of: int
    speed: float
    shared: bool
    place: str
    def __init__(self, game: _Optional[str] = ..., opponent: _Optional[str] = ..., person: _Optional[str] = ..., seat: _Optional[int] = ..., best_of: _Optional[int] = ..., speed: _Optional[float] = ..., shared: bool = ..., place: _Optional[str] = ...) -> None: ...

class Join(_message.Message):
    __slots__ = ("token", "person", "place")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    token: str
    person: str
    place: str
    def __init__(self, token: _Optional[str] = ..., person: _Optional[str] = ..., place: _Optional[str] = ...) -> None: ...

class Action(_message.Message):
    __slots__ = ("options", "values")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    options: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, options: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class Key(_message.Message):
    __slots__ = ("name", "down")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DOWN_FIELD_NUMBER: _ClassVar[int]
    name: str
    down: bool
    def __init__(self, name: _Optional[str] = ..., down: bool = ...) -> None: ...

class Analog(_message.Message):
    __slots__ = ("sticks", "drag")
    STICKS_FIELD_NUMBER: _ClassVar[int]
    DRAG_FIELD_NUMBER: _ClassVar[int]
    sticks: _containers.RepeatedScalarFieldContainer[float]
    drag: Drag
    def __init__(self, sticks: _Optional[_Iterable[float]] = ..., drag: _Optional[_Union[Drag, _Mapping]] = ...) -> None: ...

class Drag(_message.Message):
    __slots__ = ("start", "end")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    start: Point
    end: Point
    def __init__(self, start: _Optional[_Union[Point, _Mapping]] = ..., end: _Optional[_Union[Point, _Mapping]] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ("id", "game", "person", "opponent", "phase", "seat", "best_of", "results", "spectators", "dropped", "opponent_latency_ms", "shared", "people", "notice")
    class Phase(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        LOADING: _ClassVar[Table.Phase]
        READY: _ClassVar[Table.Phase]
        COUNTDOWN: _ClassVar[Table.Phase]
        PLAYING: _ClassVar[Table.Phase]
        BETWEEN: _ClassVar[Table.Phase]
        OVER: _ClassVar[Table.Phase]
        WAITING: _ClassVar[Table.Phase]
    LOADING: Table.Phase
    READY: Table.Phase
    COUNTDOWN: Table.Phase
    PLAYING: Table.Phase
    BETWEEN: Table.Phase
    OVER: Table.Phase
    WAITING: Table.Phase
    ID_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    BEST_OF_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    SPECTATORS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_LATENCY_MS_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    id: str
    game: str
    person: str
    opponent: str
    phase: Table.Phase
    seat: int
    best_of: int
    results: _containers.RepeatedCompositeFieldContainer[Result]
    spectators: int
    dropped: bool
    opponent_latency_ms: float
    shared: bool
    people: _containers.RepeatedCompositeFieldContainer[Person]
    notice: str
    def __init__(self, id: _Optional[str] = ..., game: _Optional[str] = ..., person: _Optional[str] = ..., opponent: _Optional[str] = ..., phase: _Optional[_Union[Table.Phase, str]] = ..., seat: _Optional[int] = ..., best_of: _Optional[int] = ..., results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., spectators: _Optional[int] = ..., dropped: bool = ..., opponent_latency_ms: _Optional[float] = ..., shared: bool = ..., people: _Optional[_Iterable[_Union[Person, _Mapping]]] = ..., notice: _Optional[str] = ...) -> None: ...

class Person(_message.Message):
    __slots__ = ("name", "seat", "host", "dropped", "replaced")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    REPLACED_FIELD_NUMBER: _ClassVar[int]
    name: str
    seat: int
    host: bool
    dropped: bool
    replaced: bool
    def __init__(self, name: _Optional[str] = ..., seat: _Optional[int] = ..., host: bool = ..., dropped: bool = ..., replaced: bool = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("outcome", "score", "ticks", "seat", "resigned", "rank")
    class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        SOLO: _ClassVar[Result.Outcome]
        WIN: _ClassVar[Result.Outcome]
        DRAW: _ClassVar[Result.Outcome]
        LOSS: _ClassVar[Result.Outcome]
    SOLO: Result.Outcome
    WIN: Result.Outcome
    DRAW: Result.Outcome
    LOSS: Result.Outcome
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    RESIGNED_FIELD_NUMBER: _ClassVar[int]
    RANK_FIELD_NUMBER: _ClassVar[int]
    outcome: Result.Outcome
    score: float
    ticks: int
    seat: int
    resigned: bool
    rank: int
    def __init__(self, outcome: _Optional[_Union[Result.Outcome, str]] = ..., score: _Optional[float] = ..., ticks: _Optional[int] = ..., seat: _Optional[int] = ..., resigned: bool = ..., rank: _Optional[int] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("table", "ticket", "link", "refusal", "tick", "your_turn", "mask", "due", "canvas", "stack", "shifts", "layers", "pointing", "glide_seconds", "analog_seconds")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    TICK_FIELD_NUMBER: _ClassVar[int]
    YOUR_TURN_FIELD_NUMBER: _ClassVar[int]
    MASK_FIELD_NUMBER: _ClassVar[int]
    DUE_FIELD_NUMBER: _ClassVar[int]
    CANVAS_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    SHIFTS_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    POINTING_FIELD_NUMBER: _ClassVar[int]
    GLIDE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    ANALOG_SECONDS_FIELD_NUMBER: _ClassVar[int]
    table: Table
    ticket: str
    link: str
    refusal: str
    tick: int
    your_turn: bool
    mask: bytes
    due: float
    canvas: Canvas
    stack: _containers.RepeatedScalarFieldContainer[str]
    shifts: _containers.RepeatedScalarFieldContainer[float]
    layers: _containers.RepeatedCompositeFieldContainer[Layer]
    pointing: Pointing
    glide_seconds: float
    analog_seconds: float
    def __init__(self, table: _Optional[_Union[Table, _Mapping]] = ..., ticket: _Optional[str] = ..., link: _Optional[str] = ..., refusal: _Optional[str] = ..., tick: _Optional[int] = ..., your_turn: bool = ..., mask: _Optional[bytes] = ..., due: _Optional[float] = ..., canvas: _Optional[_Union[Canvas, _Mapping]] = ..., stack: _Optional[_Iterable[str]] = ..., shifts: _Optional[_Iterable[float]] = ..., layers: _Optional[_Iterable[_Union[Layer, _Mapping]]] = ..., pointing: _Optional[_Union[Pointing, _Mapping]] = ..., glide_seconds: _Optional[float] = ..., analog_seconds: _Optional[float] = ...) -> None: ...

class Canvas(_message.Message):
    __slots__ = ("width", "height", "background")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    width: int
    height: int
    background: str
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., background: _Optional[str] = ...) -> None: ...

class Layer(_message.Message):
    __slots__ = ("name", "shapes", "glides")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    GLIDES_FIELD_NUMBER: _ClassVar[int]
    name: str
    shapes: _containers.RepeatedCompositeFieldContainer[Shape]
    glides: bool
    def __init__(self, name: _Optional[str] = ..., shapes: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ..., glides: bool = ...) -> None: ...

class Shape(_message.Message):
    __slots__ = ("kind", "points", "size", "colour", "stroke", "text", "align", "bold", "max_width", "png")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RECTANGLE: _ClassVar[Shape.Kind]
        CIRCLE: _ClassVar[Shape.Kind]
        POLYGON: _ClassVar[Shape.Kind]
        LINE: _ClassVar[Shape.Kind]
        TEXT: _ClassVar[Shape.Kind]
        PICTURE: _ClassVar[Shape.Kind]
    RECTANGLE: Shape.Kind
    CIRCLE: Shape.Kind
    POLYGON: Shape.Kind
    LINE: Shape.Kind
    TEXT: Shape.Kind
    PICTURE: Shape.Kind
    class Align(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CENTER: _ClassVar[Shape.Align]
        LEFT: _ClassVar[Shape.Align]
        RIGHT: _ClassVar[Shape.Align]
    CENTER: Shape.Align
    LEFT: Shape.Align
    RIGHT: Shape.Align
    KIND_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    STROKE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ALIGN_FIELD_NUMBER: _ClassVar[int]
    BOLD_FIELD_NUMBER: _ClassVar[int]
    MAX_WIDTH_FIELD_NUMBER: _ClassVar[int]
    PNG_FIELD_NUMBER: _ClassVar[int]
    kind: Shape.Kind
    points: _containers.RepeatedScalarFieldContainer[float]
    size: float
    colour: str
    stroke: float
    text: str
    align: Shape.Align
    bold: bool
    max_width: float
    png: bytes
    def __init__(self, kind: _Optional[_Union[Shape.Kind, str]] = ..., points: _Optional[_Iterable[float]] = ..., size: _Optional[float] = ..., colour: _Optional[str] = ..., stroke: _Optional[float] = ..., text: _Optional[str] = ..., align: _Optional[_Union[Shape.Align, str]] = ..., bold: bool = ..., max_width: _Optional[float] = ..., png: _Optional[bytes] = ...) -> None: ...

class Pointing(_message.Message):
    __slots__ = ("targets",)
    class Targets(_message.Message):
        __slots__ = ("areas", "preview")
        AREAS_FIELD_NUMBER: _ClassVar[int]
        PREVIEW_FIELD_NUMBER: _ClassVar[int]
        areas: _containers.RepeatedScalarFieldContainer[float]
        preview: _containers.RepeatedCompositeFieldContainer[Shape]
        def __init__(self, areas: _Optional[_Iterable[float]] = ..., preview: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ...) -> None: ...
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    targets: _containers.RepeatedCompositeFieldContainer[Pointing.Targets]
    def __init__(self, targets: _Optional[_Iterable[_Union[Pointing.Targets, _Mapping]]] = ...) -> None: ...
