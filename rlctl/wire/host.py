"""What every listening service has: a gRPC server with health and reflection, a metrics page, and lasting ports."""

import hmac
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc
import prometheus_client
import zmq
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rlctl.storage.files import read_json, write_json
from rlctl.storage.run import RunFolder
from rlctl.wire.client import SIZE_OPTIONS, credentials

LOOPBACK = "127.0.0.1"

Figures = Callable[[], Mapping[str, float]]  # Names that end in `_total` are counters.


class _RequireSecret(grpc.ServerInterceptor):
    """Health checks are exempt: probes cannot send a secret, and learn nothing of the run."""

    def __init__(self, secret: str) -> None:
        self._key, self._value = credentials(secret)

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        given = str(dict(details.invocation_metadata).get(self._key, ""))
        if details.method == f"/{health.SERVICE_NAME}/Check" or hmac.compare_digest(
            given.encode(), self._value.encode()
        ):
            return continuation(details)
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    @staticmethod
    def _refuse(_: Any, context: grpc.ServicerContext) -> Any:
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "wrong secret for this run")


class _Collector(Collector):
    def __init__(self, figures: Figures) -> None:
        self._figures = figures

    def collect(self) -> Iterator[Metric]:
        for name, value in self._figures().items():
            family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            yield family(f"rlctl_{name}", name.removesuffix("_total").replace("_", " "), value)


def serve_metrics(figures: Figures, port: int = 0) -> int:
    """On loopback, from a thread. Returns the port that it got."""
    registry = prometheus_client.CollectorRegistry()
    registry.register(_Collector(figures))
    prometheus_client.ProcessCollector(registry=registry)
    return prometheus_client.start_http_server(port, LOOPBACK, registry)[0].server_port


class Host:
    def __init__(self, role: str, run: RunFolder) -> None:
        self.addresses: dict[str, str] = {}
        self._lock = run.lock(role)
        self._ports_file = run.path / "locks" / f"{role}.ports.json"
        self._ports: dict[str, int] = read_json(self._ports_file) if self._ports_file.exists() else {}
        self.secret = run.secret()
        options = [("grpc.so_reuseport", 0), *SIZE_OPTIONS]
        self.grpc = grpc.server(ThreadPoolExecutor(4), interceptors=[_RequireSecret(self.secret)], options=options)

    def listen(self, name: str, bind: Callable[[int], int]) -> None:
        """Bind the port that this service had before, or else any. `bind` returns the port that it got."""
        port = 0
        if name in self._ports:
            with suppress(OSError, RuntimeError, zmq.ZMQError):
                port = bind(self._ports[name])
        self._ports[name] = port or bind(0)
        self.addresses[name] = f"{LOOPBACK}:{self._ports[name]}"

    def start(self, figures: Figures, *services: str) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), self.grpc)
        reflection.enable_server_reflection((*services, health.SERVICE_NAME, reflection.SERVICE_NAME), self.grpc)
        self.listen("grpc", lambda port: self.grpc.add_insecure_port(f"{LOOPBACK}:{port}"))
        self.grpc.start()
        self.listen("metrics", lambda port: serve_metrics(figures, port))
        write_json(self._ports_file, self._ports)

    def close(self) -> None:
        self.grpc.stop(grace=0.5).wait()
        self._lock.close()
