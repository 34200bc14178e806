"""The server's Prometheus metrics. No label takes its value from a request's own text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "soundalike_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self.durations = Histogram(
            "soundalike_request_duration_seconds",
            "From a request's headers to the end of its answer.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.searches = Gauge("soundalike_searches_under_way", "Places taken in the search queue.", registry=registry)
        self.jobs = Gauge("soundalike_jobs_unfinished", "Jobs queued or running, on any server.", registry=registry)
        self.database_up = Gauge("soundalike_database_up", "1 if the database answers.", registry=registry)
        self.dropped_lines = Counter(
            "soundalike_log_lines_dropped", "Request log lines that nothing was reading.", registry=registry
        )
