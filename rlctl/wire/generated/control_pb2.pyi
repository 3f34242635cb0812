from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Run(_message.Message):
    __slots__ = ("folder", "plan_json", "listen_host", "listen_port", "id")
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    PLAN_JSON_FIELD_NUMBER: _ClassVar[int]
    LISTEN_HOST_FIELD_NUMBER: _ClassVar[int]
    LISTEN_PORT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    folder: str
    plan_json: str
    listen_host: str
    listen_port: int
    id: str
    def __init__(self, folder: _Optional[str] = ..., plan_json: _Optional[str] = ..., listen_host: _Optional[str] = ..., listen_port: _Optional[int] = ..., id: _Optional[str] = ...) -> None: ...

class Member(_message.Message):
    __slots__ = ("id", "role", "host", "pid", "version", "addresses", "pid_space", "run_id")
    class AddressesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ADDRESSES_FIELD_NUMBER: _ClassVar[int]
    PID_SPACE_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    role: str
    host: str
    pid: int
    version: str
    addresses: _containers.ScalarMap[str, str]
    pid_space: str
    run_id: str
    def __init__(self, id: _Optional[str] = ..., role: _Optional[str] = ..., host: _Optional[str] = ..., pid: _Optional[int] = ..., version: _Optional[str] = ..., addresses: _Optional[_Mapping[str, str]] = ..., pid_space: _Optional[str] = ..., run_id: _Optional[str] = ...) -> None: ...

class JoinResponse(_message.Message):
    __slots__ = ("id", "seed", "instructions")
    ID_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    seed: _containers.RepeatedScalarFieldContainer[int]
    instructions: HeartbeatResponse
    def __init__(self, id: _Optional[str] = ..., seed: _Optional[_Iterable[int]] = ..., instructions: _Optional[_Union[HeartbeatResponse, _Mapping]] = ...) -> None: ...

class HeartbeatRequest(_message.Message):
    __slots__ = ("member", "counts", "gauges")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class GaugesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    GAUGES_FIELD_NUMBER: _ClassVar[int]
    member: Member
    counts: _containers.ScalarMap[str, float]
    gauges: _containers.ScalarMap[str, float]
    def __init__(self, member: _Optional[_Union[Member, _Mapping]] = ..., counts: _Optional[_Mapping[str, float]] = ..., gauges: _Optional[_Mapping[str, float]] = ...) -> None: ...

class HeartbeatResponse(_message.Message):
    __slots__ = ("finishing", "replay_address", "heartbeat_seconds", "evaluator_address")
    FINISHING_FIELD_NUMBER: _ClassVar[int]
    REPLAY_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    EVALUATOR_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    finishing: bool
    replay_address: str
    heartbeat_seconds: float
    evaluator_address: str
    def __init__(self, finishing: bool = ..., replay_address: _Optional[str] = ..., heartbeat_seconds: _Optional[float] = ..., evaluator_address: _Optional[str] = ...) -> None: ...

class Status(_message.Message):
    __slots__ = ("folder", "game", "algo", "device", "finishing", "steps", "updates", "replay_size", "seconds", "score", "best_score", "services", "ratings", "missed_ticks", "policies")
    class RatingsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    ALGO_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    FINISHING_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    REPLAY_SIZE_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    BEST_SCORE_FIELD_NUMBER: _ClassVar[int]
    SERVICES_FIELD_NUMBER: _ClassVar[int]
    RATINGS_FIELD_NUMBER: _ClassVar[int]
    MISSED_TICKS_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    folder: str
    game: str
    algo: str
    device: str
    finishing: bool
    steps: int
    updates: int
    replay_size: int
    seconds: float
    score: float
    best_score: float
    services: _containers.RepeatedCompositeFieldContainer[Member]
    ratings: _containers.ScalarMap[str, float]
    missed_ticks: int
    policies: _containers.RepeatedCompositeFieldContainer[PolicyStatus]
    def __init__(self, folder: _Optional[str] = ..., game: _Optional[str] = ..., algo: _Optional[str] = ..., device: _Optional[str] = ..., finishing: bool = ..., steps: _Optional[int] = ..., updates: _Optional[int] = ..., replay_size: _Optional[int] = ..., seconds: _Optional[float] = ..., score: _Optional[float] = ..., best_score: _Optional[float] = ..., services: _Optional[_Iterable[_Union[Member, _Mapping]]] = ..., ratings: _Optional[_Mapping[str, float]] = ..., missed_ticks: _Optional[int] = ..., policies: _Optional[_Iterable[_Union[PolicyStatus, _Mapping]]] = ...) -> None: ...

class PolicyStatus(_message.Message):
    __slots__ = ("name", "steps", "forks", "win_rate")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    FORKS_FIELD_NUMBER: _ClassVar[int]
    WIN_RATE_FIELD_NUMBER: _ClassVar[int]
    name: str
    steps: int
    forks: int
    win_rate: float
    def __init__(self, name: _Optional[str] = ..., steps: _Optional[int] = ..., forks: _Optional[int] = ..., win_rate: _Optional[float] = ...) -> None: ...

class TrainingState(_message.Message):
    __slots__ = ("finishing", "steps", "seconds", "best_score", "target_score", "target_reached", "pool", "finishing_seconds", "updates", "protected_snapshots", "settled_steps")
    FINISHING_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    BEST_SCORE_FIELD_NUMBER: _ClassVar[int]
    TARGET_SCORE_FIELD_NUMBER: _ClassVar[int]
    TARGET_REACHED_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    FINISHING_SECONDS_FIELD_NUMBER: _ClassVar[int]
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    PROTECTED_SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    SETTLED_STEPS_FIELD_NUMBER: _ClassVar[int]
    finishing: bool
    steps: int
    seconds: float
    best_score: float
    target_score: float
    target_reached: bool
    pool: _containers.RepeatedCompositeFieldContainer[PoolEntry]
    finishing_seconds: float
    updates: int
    protected_snapshots: _containers.RepeatedScalarFieldContainer[str]
    settled_steps: int
    def __init__(self, finishing: bool = ..., steps: _Optional[int] = ..., seconds: _Optional[float] = ..., best_score: _Optional[float] = ..., target_score: _Optional[float] = ..., target_reached: bool = ..., pool: _Optional[_Iterable[_Union[PoolEntry, _Mapping]]] = ..., finishing_seconds: _Optional[float] = ..., updates: _Optional[int] = ..., protected_snapshots: _Optional[_Iterable[str]] = ..., settled_steps: _Optional[int] = ...) -> None: ...

class PoolEntry(_message.Message):
    __slots__ = ("name", "policy", "steps", "seconds")
    NAME_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    policy: str
    steps: int
    seconds: float
    def __init__(self, name: _Optional[str] = ..., policy: _Optional[str] = ..., steps: _Optional[int] = ..., seconds: _Optional[float] = ...) -> None: ...

class SnapshotName(_message.Message):
    __slots__ = ("name", "policy")
    NAME_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    name: str
    policy: str
    def __init__(self, name: _Optional[str] = ..., policy: _Optional[str] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("name", "agent", "steps", "keep_seconds")
    NAME_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    KEEP_SECONDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    agent: bytes
    steps: int
    keep_seconds: float
    def __init__(self, name: _Optional[str] = ..., agent: _Optional[bytes] = ..., steps: _Optional[int] = ..., keep_seconds: _Optional[float] = ...) -> None: ...

class Evaluation(_message.Message):
    __slots__ = ("verdict", "snapshot", "score", "ci95", "games", "metrics", "baseline")
    class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NOT_BEST: _ClassVar[Evaluation.Verdict]
        BEST: _ClassVar[Evaluation.Verdict]
        TARGET_REACHED: _ClassVar[Evaluation.Verdict]
        FINAL: _ClassVar[Evaluation.Verdict]
    NOT_BEST: Evaluation.Verdict
    BEST: Evaluation.Verdict
    TARGET_REACHED: Evaluation.Verdict
    FINAL: Evaluation.Verdict
    class MetricsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    CI95_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    verdict: Evaluation.Verdict
    snapshot: Snapshot
    score: float
    ci95: float
    games: int
    metrics: _containers.ScalarMap[str, float]
    baseline: Baseline
    def __init__(self, verdict: _Optional[_Union[Evaluation.Verdict, str]] = ..., snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., score: _Optional[float] = ..., ci95: _Optional[float] = ..., games: _Optional[int] = ..., metrics: _Optional[_Mapping[str, float]] = ..., baseline: _Optional[_Union[Baseline, _Mapping]] = ...) -> None: ...

class Baseline(_message.Message):
    __slots__ = ("score", "ci95", "games", "improved", "head_to_head")
    SCORE_FIELD_NUMBER: _ClassVar[int]
    CI95_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    IMPROVED_FIELD_NUMBER: _ClassVar[int]
    HEAD_TO_HEAD_FIELD_NUMBER: _ClassVar[int]
    score: float
    ci95: float
    games: int
    improved: bool
    head_to_head: HeadToHead
    def __init__(self, score: _Optional[float] = ..., ci95: _Optional[float] = ..., games: _Optional[int] = ..., improved: bool = ..., head_to_head: _Optional[_Union[HeadToHead, _Mapping]] = ...) -> None: ...

class HeadToHead(_message.Message):
    __slots__ = ("margin", "ci95", "games")
    MARGIN_FIELD_NUMBER: _ClassVar[int]
    CI95_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    margin: float
    ci95: float
    games: int
    def __init__(self, margin: _Optional[float] = ..., ci95: _Optional[float] = ..., games: _Optional[int] = ...) -> None: ...

class Leaders(_message.Message):
    __slots__ = ("leaders", "outdated")
    class Leader(_message.Message):
        __slots__ = ("name", "policy", "elo", "score")
        NAME_FIELD_NUMBER: _ClassVar[int]
        POLICY_FIELD_NUMBER: _ClassVar[int]
        ELO_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        name: str
        policy: str
        elo: float
        score: float
        def __init__(self, name: _Optional[str] = ..., policy: _Optional[str] = ..., elo: _Optional[float] = ..., score: _Optional[float] = ...) -> None: ...
    LEADERS_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_FIELD_NUMBER: _ClassVar[int]
    leaders: _containers.RepeatedCompositeFieldContainer[Leaders.Leader]
    outdated: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, leaders: _Optional[_Iterable[_Union[Leaders.Leader, _Mapping]]] = ..., outdated: _Optional[_Iterable[str]] = ...) -> None: ...

class OpponentRequest(_message.Message):
    __slots__ = ("policy", "results", "exploiters")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    EXPLOITERS_FIELD_NUMBER: _ClassVar[int]
    policy: str
    results: _containers.RepeatedCompositeFieldContainer[OpponentResult]
    exploiters: bool
    def __init__(self, policy: _Optional[str] = ..., results: _Optional[_Iterable[_Union[OpponentResult, _Mapping]]] = ..., exploiters: bool = ...) -> None: ...

class OpponentResult(_message.Message):
    __slots__ = ("name", "games", "points")
    NAME_FIELD_NUMBER: _ClassVar[int]
    GAMES_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    name: str
    games: int
    points: float
    def __init__(self, name: _Optional[str] = ..., games: _Optional[int] = ..., points: _Optional[float] = ...) -> None: ...

class HumanGame(_message.Message):
    __slots__ = ("id", "game", "person", "opponent", "opponent_elo", "seat", "outcome", "score", "ticks", "blind", "time", "other_people")
    ID_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_FIELD_NUMBER: _ClassVar[int]
    OPPONENT_ELO_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    BLIND_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    OTHER_PEOPLE_FIELD_NUMBER: _ClassVar[int]
    id: str
    game: str
    person: str
    opponent: str
    opponent_elo: float
    seat: int
    outcome: int
    score: float
    ticks: int
    blind: bool
    time: float
    other_people: int
    def __init__(self, id: _Optional[str] = ..., game: _Optional[str] = ..., person: _Optional[str] = ..., opponent: _Optional[str] = ..., opponent_elo: _Optional[float] = ..., seat: _Optional[int] = ..., outcome: _Optional[int] = ..., score: _Optional[float] = ..., ticks: _Optional[int] = ..., blind: bool = ..., time: _Optional[float] = ..., other_people: _Optional[int] = ...) -> None: ...

class HumanGames(_message.Message):
    __slots__ = ("games",)
    GAMES_FIELD_NUMBER: _ClassVar[int]
    games: _containers.RepeatedCompositeFieldContainer[HumanGame]
    def __init__(self, games: _Optional[_Iterable[_Union[HumanGame, _Mapping]]] = ...) -> None: ...
