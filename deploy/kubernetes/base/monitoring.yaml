apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: prometheus
spec:
  serviceName: prometheus
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: prometheus}
  template:
    metadata:
      labels: {app.kubernetes.io/name: prometheus}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: prometheus
          image: prom/prometheus:v3.5.0
          args:
            - --config.file=/etc/prometheus/prometheus.yaml
            - --storage.tsdb.path=/prometheus
            - --storage.tsdb.retention.time=30d
            - --storage.tsdb.retention.size=2GB
          ports: [{containerPort: 9090}]
          livenessProbe: {httpGet: {path: /-/healthy, port: 9090}, timeoutSeconds: 10, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /-/ready, port: 9090}, timeoutSeconds: 10}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
          volumeMounts:
            - {name: config, mountPath: /etc/prometheus, readOnly: true}
            - {name: data, mountPath: /prometheus}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: config
          configMap: {name: prometheus}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: prometheus
spec:
  selector: {app.kubernetes.io/name: prometheus}
  ports: [{name: web, port: 9090}]
---
# It asks for no login, so it has no Service: reach it with `kubectl port-forward`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: grafana
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: grafana}
  template:
    metadata:
      labels: {app.kubernetes.io/name: grafana}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 472
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: grafana
          image: grafana/grafana:12.1.1
          envFrom: [{configMapRef: {name: grafana-settings}}]
          ports: [{containerPort: 3000}]
          startupProbe: {httpGet: {path: /api/health, port: 3000}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /api/health, port: 3000}, timeoutSeconds: 10, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /api/health, port: 3000}, timeoutSeconds: 10}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
          volumeMounts:
            - {name: files, subPath: datasource.yaml, mountPath: /etc/grafana/provisioning/datasources/rlctl.yaml}
            - {name: files, subPath: provider.yaml, mountPath: /etc/grafana/provisioning/dashboards/rlctl.yaml}
            - {name: files, subPath: dashboard.json, mountPath: /etc/grafana/dashboards/rlctl.json}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: files
          configMap: {name: grafana-files}
