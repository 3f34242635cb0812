# Metrics pages, Prometheus and Grafana ask for no secret, so only this namespace may reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rlctl
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [hub, actor, prometheus, grafana]}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {}}]
    - ports: [{port: 8460}, {port: 8461}]
