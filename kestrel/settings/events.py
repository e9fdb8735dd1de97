"""Events, workers and logging. See docs/reference/bus.md and docs/reference/monitoring.md."""

from .environment import env

# How many workers can serve one subscriber at once. It applies to subscribers that are new.
KESTREL_BUS_PARTITIONS = env.int("KESTREL_BUS_PARTITIONS", default=4)
# How often an event is tried before it becomes a dead letter.
KESTREL_BUS_ATTEMPTS = env.int("KESTREL_BUS_ATTEMPTS", default=10)
# The wait after a first failure. It doubles with each one after that, up to ten minutes.
KESTREL_BUS_BACKOFF_SECONDS = env.float("KESTREL_BUS_BACKOFF_SECONDS", default=1)
# A handler that takes longer over one batch counts as hung, unless it sets its own `timeout`. An
# outside subscriber has 60 seconds, on top of any deadline.
KESTREL_BUS_TIMEOUT_SECONDS = env.float("KESTREL_BUS_TIMEOUT_SECONDS", default=300)
# The freshness objective: how long an event may wait for one of Kestrel's own subscribers.
# The alert rules follow it.
KESTREL_FRESHNESS_MINUTES = env.float("KESTREL_FRESHNESS_MINUTES", default=30)
# How long handled events stay, for the feed, for replay and for tracing. Undelivered ones stay on.
KESTREL_KEEP_EVENTS_DAYS = env.int("KESTREL_KEEP_EVENTS_DAYS", default=7)
# How long the source and id of an incoming CloudEvent are remembered.
KESTREL_KEEP_SEEN_DAYS = env.int("KESTREL_KEEP_SEEN_DAYS", default=30)

# What wakes the workers. The default reaches only the one inside `kestrel serve`; others need
# `redis://…` or `amqp://…`.
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="memory://localhost")
_in_memory = CELERY_BROKER_URL.startswith("memory:")
# Short timeouts and no retries: the sweep makes up for a wake-up that is lost.
CELERY_BROKER_CONNECTION_TIMEOUT = 1
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, float] = (
    {"polling_interval": 0.02}
    if _in_memory
    else {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5, "write_timeout": 1}
    # Putting messages back on a Redis that has just gone would end the worker.
    | {"ack_emulation": False}
)
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# A slow subscriber occupies one thread per partition at most, which leaves plenty for the rest.
CELERY_WORKER_POOL = "threads"
# The threads in each worker.
CELERY_WORKER_CONCURRENCY = env.int("KESTREL_WORKER_THREADS", default=16)
CELERY_WORKER_PREFETCH_MULTIPLIER = 0 if _in_memory else 1
# Beat keeps no state: the sweep asks the database what is due.
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "kestrel.sweep", "schedule": 1, "options": {"expires": 10}},
}
# Celery would otherwise reconnect to the database for every task.
CELERY_DB_REUSE_MAX = 10**12

# Whether webhooks may go to loopback, link-local and other private addresses.
KESTREL_WEBHOOKS_ALLOW_PRIVATE = env.bool("KESTREL_WEBHOOKS_ALLOW_PRIVATE", default=False)
# How long a webhook's receiver, or the relay's broker, gets for one event, all told.
KESTREL_OUTBOUND_TIMEOUT_SECONDS = env.float("KESTREL_OUTBOUND_TIMEOUT_SECONDS", default=10)
# The RabbitMQ that relays publish to: `amqp://user:password@host/vhost`.
KESTREL_RELAY_URL = env.str("KESTREL_RELAY_URL", default="")
# The Kafka that relays produce to: `kafka://host:port`. For TLS and SASL, see
# docs/reference/connecting.md.
KESTREL_KAFKA_URL = env.str("KESTREL_KAFKA_URL", default="")

# OpenTelemetry's collector, such as `http://127.0.0.1:4318`. Without one, no spans are made.
_collector = env.str("OTEL_EXPORTER_OTLP_ENDPOINT", default="").rstrip("/")
# The whole address for spans, if it is not that collector's `/v1/traces`.
_traces = env.str("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", default="")
KESTREL_TRACES_URL = _traces or (_collector and f"{_collector}/v1/traces")

# The least that is logged. At `INFO`, every batch that is handled gets a line.
_level = env.str("KESTREL_LOG_LEVEL", default="WARNING").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"correlation": {"()": "kestrel.events.monitoring.causes.CorrelationFilter"}},
    "formatters": {
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "message"],
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        },
        "text": {"format": "%(asctime)s %(levelname)s %(name)s [%(correlation_id)s] %(message)s"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "filters": ["correlation"],
            # One JSON object a line, or `text`.
            "formatter": env.str("KESTREL_LOG_FORMAT", default="json"),
        }
    },
    "root": {"handlers": ["stderr"], "level": _level},
    "loggers": {
        "django": {"handlers": [], "level": "NOTSET"},
        "celery": {"level": "WARNING"},
    },
}
