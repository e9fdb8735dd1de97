# For `promtool test rules`.
rule_files: [../../docs/alerts.yml]

tests:
  - name: billing stands still, as two web processes report, and mail is as far behind
    interval: 1m
    input_series:
      - {series: 'kestrel_oldest_pending_seconds{instance="1", subscriber="billing"}', values: 0+60x35 0x5}
      - {series: 'kestrel_oldest_pending_seconds{instance="2", subscriber="billing"}', values: 0+60x35 0x5}
      - {series: 'kestrel_oldest_pending_seconds{instance="1", subscriber="mail"}', values: 0+60x40}
      - {series: 'kestrel_subscriber_outside{instance="1", subscriber="billing"}', values: 0x40}
      - {series: 'kestrel_subscriber_outside{instance="1", subscriber="mail"}', values: 1x40}
      - {series: 'kestrel_freshness_objective_seconds{instance="1"}', values: 1800x40}
      - {series: 'kestrel_freshness_objective_seconds{instance="2"}', values: 1800x40}
      - {series: kestrel_sweep_timestamp_seconds, values: 0+60x40}
    promql_expr_test:
      - &quiet {expr: 'ALERTS{alertstate="firing"}', eval_time: 15m, exp_samples: []}
      - expr: &firing sum by (alertname, subscriber) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="KestrelFreshnessAtRisk", subscriber="billing"}', value: 1}]
      - expr: *firing
        eval_time: 31m
        exp_samples: [{labels: '{alertname="KestrelFreshnessBreached", subscriber="billing"}', value: 1}]
      - {<<: *quiet, eval_time: 37m}
    alert_rule_test:
      - alertname: KestrelFreshnessBreached
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: critical, subscriber: billing}
            exp_annotations:
              summary: An event has waited for billing longer than the objective allows.

  - name: the sweep stops after ten minutes, and the scrapes after twenty
    interval: 1m
    input_series:
      - {series: kestrel_sweep_timestamp_seconds, values: 0+60x10 600x9 stale}
    promql_expr_test:
      - *quiet
      - {expr: *firing, eval_time: 16m, exp_samples: [{labels: '{alertname="KestrelNoWorker"}', value: 1}]}
      - {expr: *firing, eval_time: 26m, exp_samples: [{labels: '{alertname="KestrelNotScraped"}', value: 1}]}

  - name: short troubles pass, and lasting ones call for staff
    interval: 1m
    input_series:
      - {series: kestrel_sweep_timestamp_seconds, values: 0+60x90}
      - {series: 'kestrel_subscriber_failing{subscriber="mail"}', values: 0x9 1x80}
      - {series: 'kestrel_subscriber_paused{subscriber="portal"}', values: 1x90}
      - {series: kestrel_failing_periodic_tasks, values: 1x90}
      - {series: 'kestrel_dead_letters{subscriber="billing"}', values: 0x59 2x30}
      - {series: kestrel_sagas_stuck, values: 0x59 1x30}
    promql_expr_test:
      - *quiet
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="KestrelSubscriberFailing", subscriber="mail"}', value: 1}
          - {labels: '{alertname="KestrelSubscriberPaused", subscriber="portal"}', value: 1}
          - {labels: '{alertname="KestrelPeriodicTaskFailing"}', value: 1}
          - {labels: '{alertname="KestrelDeadLetters", subscriber="billing"}', value: 1}
          - {labels: '{alertname="KestrelSagaStuck"}', value: 1}

  - name: a disk that fills warns long before it is full
    interval: 1m
    input_series:
      - {series: kestrel_sweep_timestamp_seconds, values: 0+60x110}
      - {series: kestrel_disk_free_bytes, values: 1000-10x100 0x9}
      - {series: kestrel_disk_free_ratio, values: 1-0.01x100 0x9}
      - {series: kestrel_disk_full, values: 0x99 1x10}
    promql_expr_test:
      - {<<: *quiet, eval_time: 10m}
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="KestrelDiskLow"}', value: 1}]
      - expr: *firing
        eval_time: 101m
        exp_samples:
          - {labels: '{alertname="KestrelDiskLow"}', value: 1}
          - {labels: '{alertname="KestrelDiskFull"}', value: 1}

  - name: a slot that nobody reads warns while most of the disk is still free
    interval: 1m
    input_series:
      - {series: kestrel_sweep_timestamp_seconds, values: 0+60x70}
      - {series: kestrel_replication_slot_bytes, values: 0+100000000x70}
      - {series: kestrel_disk_free_bytes, values: 100000000000x70}
    promql_expr_test:
      - {<<: *quiet, eval_time: 50m}
      - expr: *firing
        eval_time: 60m
        exp_samples: [{labels: '{alertname="KestrelSlotStalled"}', value: 1}]

  - name: the hub fails for a while, and then for longer than an hour
    interval: 1m
    input_series:
      - {series: kestrel_sweep_timestamp_seconds, values: 0+60x100}
      - {series: 'kestrel_p4_trouble{kind="asking"}', values: 1x10 0x10 1x80}
    promql_expr_test:
      - {<<: *quiet, eval_time: 70m}
      - expr: *firing
        eval_time: 90m
        exp_samples: [{labels: '{alertname="KestrelP4Trouble"}', value: 1}]
