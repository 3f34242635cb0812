apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rlctl
resources:
  - hub.yaml
  - actors.yaml
  - monitoring.yaml
  - network-policy.yaml
  - ../../prometheus
  - ../../grafana
configMapGenerator:
  - name: rlctl
    literals:
      - RLCTL_GAME=duel
      - RLCTL_REALTIME=false
labels:
  - pairs: {app.kubernetes.io/part-of: rlctl}
