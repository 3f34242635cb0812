"""A service's Prometheus page."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rlctl.wire.addresses import LOOPBACK, check_free, join, nearby, split


class By(NamedTuple):
    """A figure with one label."""

    label: str
    values: Mapping[str, float]


Figures = Callable[[], Mapping[str, float | By]]  # Names that end in `_total` are counters.


class _Collector(Collector):
    def __init__(self, figures: Figures) -> None:
        self._figures = figures

    def collect(self) -> Iterator[Metric]:
        for name, figure in self._figures().items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            title = f"rlctl_{name}", name.removesuffix("_total").replace("_", " ")
            if isinstance(figure, By):
                family = kind(*title, labels=[figure.label])
                for label, value in figure.values.items():
                    family.add_metric([label], value)
                yield family
            else:
                yield kind(*title, figure)


def serve_metrics(figures: Figures, address: str | None = None) -> str:
    """From a thread, on any port of loopback unless told where. Returns the page's address on this machine."""
    host, port = split(address, "--metrics") if address else (LOOPBACK, 0)
    check_free(host, port)
    registry = prometheus_client.CollectorRegistry()
    registry.register(_Collector(figures))
    prometheus_client.ProcessCollector(registry=registry)
    return join(nearby(host), prometheus_client.start_http_server(port, host, registry)[0].server_port)
