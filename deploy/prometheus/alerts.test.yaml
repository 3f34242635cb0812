# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 15s

tests:
  - name: a run that warms up slowly, trains, restarts once and sheds an actor raises nothing
    interval: 15s
    input_series:
      - {series: 'rlctl_updates_total{job="learner"}', values: 0x20 0+50x20 _x3 900+50x20}
      - {series: 'rlctl_actors{job="learner"}', values: 0 4x39 _x3 0 3x20}
      - {series: 'rlctl_replay_inserted_total{job="replay"}', values: 0+100x41 0+100x23}
      - {series: 'rlctl_replay_debt{job="replay"}', values: -2100+100x20 40x44}
      - {series: 'up{job="learner"}', values: 1x41 0x2 1x20}
      - {series: 'process_start_time_seconds{job="learner"}', values: 0x41 _x3 660x20}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS{alertstate='firing'}[16m])", eval_time: 16m, exp_samples: []}

  - name: a learner that stops with batches waiting is stalled, and replay is not starved
    interval: 15s
    input_series:
      - {series: 'rlctl_updates_total{job="learner"}', values: 0+50x8 400x24 450+50x8}
      - {series: 'rlctl_replay_inserted_total{job="replay"}', values: 0+100x8 800x24 900+100x8}
      - {series: 'rlctl_replay_debt{job="replay"}', values: 40x8 900x24 40x8}
    alert_rule_test:
      - {alertname: LearnerStalled, eval_time: 3m}
      - alertname: LearnerStalled
        eval_time: 4m30s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: &stalled
              summary: The learner does not answer, or makes no updates though replay has batches ready.
      - {alertname: ReplayStarved, eval_time: 8m}
      - {alertname: LearnerStalled, eval_time: 9m}

  - name: a learner that is frozen or gone is stalled too
    interval: 15s
    input_series:
      - {series: 'rlctl_updates_total{job="learner"}', values: 0+50x8 stale}
      - {series: 'up{job="learner"}', values: 1x8 0x12}
    alert_rule_test:
      - {alertname: LearnerStalled, eval_time: 3m}
      - alertname: LearnerStalled
        eval_time: 4m
        exp_alerts: [{exp_labels: {severity: critical}, exp_annotations: *stalled}]

  - name: replay that gets nothing is starved, and the learner is not stalled
    interval: 15s
    input_series:
      - {series: 'rlctl_updates_total{job="learner"}', values: 0+50x8 400x24 450+50x8}
      - {series: 'rlctl_replay_inserted_total{job="replay"}', values: 0+100x8 800x24 900+100x8}
      - {series: 'rlctl_replay_debt{job="replay"}', values: 40x8 -60x24 -20x8}
    alert_rule_test:
      - {alertname: ReplayStarved, eval_time: 4m}
      - alertname: ReplayStarved
        eval_time: 5m30s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The learner is waiting for data, and no actor sends any."}
      - {alertname: LearnerStalled, eval_time: 8m}
      - {alertname: ReplayStarved, eval_time: 9m}

  - name: dropping steps once is not told, and going on dropping them is
    interval: 1m
    input_series:
      - {series: 'rlctl_replay_inserted_total{job="replay"}', values: 0+1000x30}
      - {series: 'rlctl_replay_dropped_steps_total{job="replay"}', values: 0x2 500x7 550+50x19}
    alert_rule_test:
      - {alertname: StepsDropped, eval_time: 4m}
      - {alertname: StepsDropped, eval_time: 10m}
      - alertname: StepsDropped
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Over 1% of the steps that actors play can never be trained on.}

  - name: losing half of the actors is told for a while, and having none for good
    interval: 1m
    input_series:
      - {series: 'rlctl_actors{job="learner"}', values: 8x4 4x24 0x30}
    alert_rule_test:
      - {alertname: ActorsLost, eval_time: 5m30s}
      - alertname: ActorsLost
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Actors left: 4, at most half of the last 15 minutes' peak."}
      - {alertname: ActorsLost, eval_time: 25m}
      - alertname: ActorsLost
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Actors left: 0, at most half of the last 15 minutes' peak."}

  - name: a service that is down or keeps restarting is named, and an actor that was scaled away is not
    interval: 1m
    input_series:
      - {series: 'up{job="replay"}', values: 1 1 0x8}
      - {series: 'up{job="actor"}', values: 1 1 0x8}
      - {series: 'process_start_time_seconds{job="evaluator"}', values: 0 0 100 100 200 200 300x4}
    alert_rule_test:
      - {alertname: ServiceDown, eval_time: 3m}
      - alertname: ServiceDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: replay}
            exp_annotations: {summary: The replay service does not answer.}
      - {alertname: ServiceRestarting, eval_time: 5m}
      - alertname: ServiceRestarting
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: evaluator}
            exp_annotations: {summary: The evaluator service has restarted 3 times in 15 minutes.}
