# Back-pressure stops updates and inserts together. Replay's debt tells which side the other is waiting for.
groups:
  - name: rlctl
    rules:
      - alert: LearnerStalled
        expr: (sum(rate(rlctl_updates_total[1m])) == 0 and max(rlctl_replay_debt) >= 0) or max(up{job="learner"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The learner does not answer, or makes no updates though replay has batches ready.

      - alert: ReplayStarved
        expr: sum(rate(rlctl_replay_inserted_total[1m])) == 0 and max(rlctl_replay_debt) < 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The learner is waiting for data, and no actor sends any.

      # An actor that restarts costs the last step of each of its games, and that is over within the five minutes.
      - alert: StepsDropped
        expr: sum(rate(rlctl_replay_dropped_steps_total[2m])) > sum(rate(rlctl_replay_inserted_total[2m])) / 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the steps that actors play can never be trained on.

      - alert: ActorsLost
        expr: max(rlctl_actors) == 0 or max(rlctl_actors) <= max(max_over_time(rlctl_actors[15m])) / 2
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Actors left: {{ $value }}, at most half of the last 15 minutes' peak."

      - alert: ServiceDown
        expr: max by (job) (up{job=~"replay|evaluator|gateway"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.job }} service does not answer.

      - alert: ServiceRestarting
        expr: max by (job) (changes(process_start_time_seconds{job=~"learner|replay|evaluator|gateway|actor"}[15m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.job }} service has restarted {{ $value }} times in 15 minutes.
