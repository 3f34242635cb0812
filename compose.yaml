# `docker compose up` trains the duel. docs/deploy.md has the variables.
name: rlctl

x-environment: &environment
  RLCTL_LEARNER: learner:8460
  RLCTL_SECRET_FILE: /secret/secret
  # Only the learner is told its run. With this, a change of run makes Compose replace the others too.
  RLCTL_RUN: &run /runs/${RLCTL_RUN:-${RLCTL_GAME:-duel}}

x-games: &games ${RLCTL_GAMES:-./examples}:/games:ro

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-service: &service
  <<: *container
  image: rlctl:cpu
  pull_policy: never # The learner builds it.
  init: true
  working_dir: /games
  stop_grace_period: 90s
  volumes: ["runs:/runs", "secret:/secret:ro", *games]
  depends_on: # So the learner also stops last.
    learner: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -Sc
      - |
        import http.client, os
        page = http.client.HTTPConnection("127.0.0.1", int(os.environ["RLCTL_METRICS"].rpartition(":")[2]))
        page.request("GET", "/metrics")
        assert page.getresponse().status == 200
    interval: 10s
    timeout: 10s
    start_period: 5m

services:
  learner:
    <<: *service
    build: {context: ., dockerfile: deploy/Dockerfile, args: {PACKAGES: "${RLCTL_PACKAGES:-}"}}
    command: [serve, learner, --game, "${RLCTL_GAME:-duel}", --run, *run]
    environment:
      <<: *environment
      RLCTL_LISTEN: 0.0.0.0:8460
      RLCTL_METRICS: 0.0.0.0:9460
    labels: {rlctl.learner: "true"} # How rlctl on the host finds the cluster.
    ports: ["${RLCTL_PUBLISH:-127.0.0.1}:8460:8460"]
    volumes: ["runs:/runs", "secret:/secret", *games]
    depends_on: {}

  replay:
    <<: *service
    command: [serve, replay]
    environment:
      <<: *environment
      RLCTL_METRICS: 0.0.0.0:9461
    ports: ["${RLCTL_PUBLISH:-127.0.0.1}:8461:8461"]

  evaluator:
    <<: *service
    command: [serve, evaluator]
    environment:
      <<: *environment
      RLCTL_METRICS: 0.0.0.0:9462
    cpu_shares: 256

  gateway:
    <<: *service
    command: [serve, gateway, --host, 0.0.0.0, --public, 127.0.0.1, --port, "8470", --grpc-port, "8471"]
    environment:
      <<: *environment
      RLCTL_METRICS: 0.0.0.0:9463
      XDG_STATE_HOME: /runs/.gateway # People's results in games other than the run's.
    ports: ["127.0.0.1:8470:8470", "127.0.0.1:8471:8471"]

  actor:
    <<: *service
    command: [serve, actor]
    environment:
      <<: *environment
      RLCTL_METRICS: 0.0.0.0:9464
      RLCTL_REALTIME: ${RLCTL_REALTIME:-false}
    volumes: ["secret:/secret:ro", *games]
    deploy: {replicas: 2}
    cpu_shares: 128 # When cores are short, the learner, its supply and people's games come first.

  prometheus:
    <<: *container
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --storage.tsdb.retention.size=2GB
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro,z", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      start_period: 1m

  grafana:
    <<: *container
    image: grafana/grafana:12.1.1
    env_file: deploy/grafana/grafana.env
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasource.yaml:/etc/grafana/provisioning/datasources/rlctl.yaml:ro,z
      - ./deploy/grafana/provider.yaml:/etc/grafana/provisioning/dashboards/rlctl.yaml:ro,z
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/rlctl.json:ro,z
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 2m

volumes:
  runs:
  secret:
  prometheus:
