apiVersion: apps/v1
kind: Deployment
metadata:
  name: actor
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: actor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: actor}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: actor
          image: rlctl:cpu
          args: [serve, actor]
          env:
            - {name: RLCTL_LEARNER, value: "learner:8460"}
            - {name: RLCTL_SECRET_FILE, value: /secret/secret}
            - {name: RLCTL_METRICS, value: "0.0.0.0:9464"}
            - {name: RLCTL_REALTIME, valueFrom: {configMapKeyRef: {name: rlctl, key: RLCTL_REALTIME}}}
          ports: [{containerPort: 9464}]
          startupProbe: {httpGet: {path: /metrics, port: 9464}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /metrics, port: 9464}, timeoutSeconds: 10, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /metrics, port: 9464}, timeoutSeconds: 10}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          volumeMounts: [{name: secret, mountPath: /secret, readOnly: true}]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: secret
          secret: {secretName: rlctl}
---
# Headless, so that its name gives Prometheus every actor's address.
apiVersion: v1
kind: Service
metadata:
  name: actor
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: actor}
  ports: [{name: metrics, port: 9464}]
