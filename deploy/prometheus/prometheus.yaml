# For Compose and Kubernetes alike: their services have the same names and ports.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: learner
    static_configs: [{targets: ["learner:9460"]}]
  - job_name: replay
    static_configs: [{targets: ["replay:9461"]}]
  - job_name: evaluator
    static_configs: [{targets: ["evaluator:9462"]}]
  - job_name: gateway
    static_configs: [{targets: ["gateway:9463"]}]
  - job_name: actor # A static target would alternate between the replicas.
    dns_sd_configs: [{names: [actor], type: A, port: 9464, refresh_interval: 10s}]
