apiVersion: 1
datasources:
  - name: Prometheus
    uid: rlctl-prometheus # The dashboard names it, since provisioning fills in no variables.
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData: {timeInterval: 5s}
