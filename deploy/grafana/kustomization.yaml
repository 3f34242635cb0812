apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: grafana-files
    files: [datasource.yaml, provider.yaml, dashboard.json]
  - name: grafana-settings
    envs: [grafana.env]
