apiVersion: 1
providers:
  - name: rlctl
    type: file
    options: {path: /etc/grafana/dashboards}
