# Prometheus alert rules for Kestrel. how-to/runbooks.md says what to do about each.
# Every web process reports the same figures, hence `without (instance)`.
groups:
  - name: kestrel
    rules:
      - record: kestrel:freshness_used:ratio
        # Mail, webhooks and relays depend on other systems, and are not held to the objective.
        expr: |
          max without (instance) (
            (kestrel_oldest_pending_seconds unless kestrel_subscriber_outside == 1)
            / ignoring (subscriber) group_left kestrel_freshness_objective_seconds
          )

      - alert: KestrelFreshnessBreached
        expr: kestrel:freshness_used:ratio > 1
        labels: {severity: critical}
        annotations:
          summary: "An event has waited for {{ $labels.subscriber }} longer than the objective allows."

      - alert: KestrelFreshnessAtRisk
        expr: kestrel:freshness_used:ratio > 0.5 <= 1
        labels: {severity: warning}
        annotations:
          summary: "An event has waited for {{ $labels.subscriber }} over half of the time allowed."

      - alert: KestrelNoWorker
        expr: time() - max without (instance) (kestrel_sweep_timestamp_seconds) > 120
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No worker has swept for five minutes. A worker, beat or the broker is down.

      - alert: KestrelNotScraped
        expr: absent(kestrel_sweep_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Kestrel's metrics do not arrive, so no other alert can fire.

      - alert: KestrelDeadLetters
        expr: max without (instance) (kestrel_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subscriber }} has dead letters: {{ $value }}."

      - alert: KestrelSubscriberFailing
        expr: max without (instance) (kestrel_subscriber_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subscriber }} has been backing off for ten minutes."

      - alert: KestrelSubscriberPaused
        expr: max without (instance) (kestrel_subscriber_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subscriber }} has been paused for an hour."

      - alert: KestrelPeriodicTaskFailing
        expr: max without (instance) (kestrel_failing_periodic_tasks) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A periodic task has been failing for half an hour.

      - alert: KestrelSagaStuck
        expr: max without (instance) (kestrel_sagas_stuck) > 0
        labels: {severity: warning}
        annotations:
          summary: A move cannot be undone by itself, and waits for staff.

      - alert: KestrelP4Trouble
        expr: max without (instance) (kestrel_p4_trouble) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The link to the P4 hub has had trouble for an hour: {{ $labels.kind }}."

      # Each machine has disks of its own, so these keep their instance.
      - alert: KestrelDiskLow
        expr: |
          kestrel_disk_free_ratio < 0.1
          or predict_linear(kestrel_disk_free_bytes[6h], 24 * 3600) < 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A disk of {{ $labels.instance }} is nine tenths full, or will be full within a day."

      - alert: KestrelSlotStalled
        expr: >
          kestrel_replication_slot_bytes > 5 * 2^30
          or kestrel_replication_slot_bytes > kestrel_disk_free_bytes / 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A replication slot keeps {{ $value | humanize1024 }}B of write-ahead log on disk."

      - alert: KestrelDiskFull
        expr: kestrel_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: "A disk of {{ $labels.instance }} is full, and uploads are refused."
