"""Every Prometheus metric. No label holds a post's text, an author or a secret."""

from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_counter = partial(Counter, namespace="elek", registry=REGISTRY)
_gauge = partial(Gauge, namespace="elek", registry=REGISTRY)
_histogram = partial(Histogram, namespace="elek", registry=REGISTRY)
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600)

VERDICTS = _counter("verdicts", "Verdicts given.", ["outcome", "scored_by"])
BATCH_POSTS = _histogram("batch_posts", "Posts in a batch.", buckets=(1, 4, 16, 64, 256, 1024))
BATCH_SECONDS = _histogram("batch_seconds", "Time to score a batch.", buckets=_SECONDS)
CACHE = _counter("cache_lookups", "Distinct texts looked up in the cache.", ["result"])
MODEL = Info("model", "The version that is scoring.", namespace="elek", registry=REGISTRY)

LAG = _gauge("lag_records", "Unread records in this process's partitions.", ["group"])
LATENCY = _histogram(
    "latency_seconds",
    "Age of a batch's oldest record once it is handled.",
    ["group"],
    buckets=_SECONDS,
)
DEAD_LETTERS = _counter("dead_letters", "Records that could not be handled.")

DELIVERIES = _counter("deliveries", "Tries to deliver an alert or act.", ["outlet", "outcome"])
WAITING = _gauge("deliveries_waiting", "Alerts in the outbox.", ["outlet"])

SOURCE_HEALTHY = _gauge(
    "source_healthy", "0 if it has stopped, or is long failing or silent.", ["source"]
)
QUOTA_LEFT = _gauge("quota_left_ratio", "The share of a budget that is unspent.", ["budget"])
RETRAININGS = _counter("retrainings", "Scheduled cycles that have ended.", ["outcome"])
READY = _gauge("ready", "Whether a part of this process can do its work.", ["part"])
