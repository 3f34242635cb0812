# The services that share the run's folder. As sidecars they start in order, and the learner stops last.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hub
spec:
  serviceName: learner
  replicas: 1
  podManagementPolicy: Parallel # Else a pod that never became ready would block the change that repairs it.
  selector:
    matchLabels: {app.kubernetes.io/name: hub}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hub}
    spec:
      terminationGracePeriodSeconds: 90
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: learner
          image: rlctl:cpu
          restartPolicy: Always
          args: [serve, learner, --game, $(RLCTL_GAME), --run, /runs/$(RLCTL_GAME)]
          env:
            - {name: RLCTL_GAME, valueFrom: {configMapKeyRef: {name: rlctl, key: RLCTL_GAME}}}
            - {name: RLCTL_LISTEN, value: "0.0.0.0:8460"}
            - &secret {name: RLCTL_SECRET_FILE, value: /secret/secret}
            - {name: RLCTL_METRICS, value: "0.0.0.0:9460"}
          ports: [{containerPort: 8460}, {containerPort: 9460}]
          startupProbe: {httpGet: {path: /metrics, port: 9460}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /metrics, port: 9460}, timeoutSeconds: 10, failureThreshold: 6}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          volumeMounts: &mounts
            - {name: runs, mountPath: /runs}
            - {name: secret, mountPath: /secret, readOnly: true}
          securityContext: &unprivileged
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
        - name: replay
          image: rlctl:cpu
          restartPolicy: Always
          args: [serve, replay]
          env:
            - &learner {name: RLCTL_LEARNER, value: "127.0.0.1:8460"}
            - *secret
            - {name: RLCTL_METRICS, value: "0.0.0.0:9461"}
          ports: [{containerPort: 8461}, {containerPort: 9461}]
          startupProbe: {httpGet: {path: /metrics, port: 9461}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /metrics, port: 9461}, timeoutSeconds: 10, failureThreshold: 6}
          resources:
            requests: {cpu: 250m, memory: 1536Mi}
          volumeMounts: *mounts
          securityContext: *unprivileged
      containers:
        - name: evaluator
          image: rlctl:cpu
          args: [serve, evaluator]
          env: [*learner, *secret, {name: RLCTL_METRICS, value: "0.0.0.0:9462"}]
          ports: [{containerPort: 8462}, {containerPort: 9462}]
          startupProbe: {httpGet: {path: /metrics, port: 9462}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /metrics, port: 9462}, timeoutSeconds: 10, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /metrics, port: 9462}, timeoutSeconds: 10}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          volumeMounts: *mounts
          securityContext: *unprivileged
        - name: gateway # On the pod's loopback, which `kubectl port-forward` reaches.
          image: rlctl:cpu
          args: [serve, gateway, --port, "8470", --grpc-port, "8471"]
          env:
            - *learner
            - *secret
            - {name: RLCTL_METRICS, value: "0.0.0.0:9463"}
            - {name: XDG_STATE_HOME, value: /runs/.gateway}
          ports: [{containerPort: 9463}]
          startupProbe: {httpGet: {path: /metrics, port: 9463}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /metrics, port: 9463}, timeoutSeconds: 10, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /metrics, port: 9463}, timeoutSeconds: 10}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          volumeMounts: *mounts
          securityContext: *unprivileged
      volumes:
        - name: secret
          secret: {secretName: rlctl}
  volumeClaimTemplates:
    - metadata:
        name: runs
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
# Actors need `control` and `data`, under these numbers. A gateway that is not ready must not cut them off.
apiVersion: v1
kind: Service
metadata:
  name: learner
spec:
  selector: {app.kubernetes.io/name: hub}
  publishNotReadyAddresses: true
  ports:
    - {name: control, port: 8460}
    - {name: data, port: 8461}
    - {name: metrics, port: 9460}
---
apiVersion: v1
kind: Service
metadata:
  name: replay
spec:
  selector: {app.kubernetes.io/name: hub}
  publishNotReadyAddresses: true
  ports: [{name: metrics, port: 9461}]
---
apiVersion: v1
kind: Service
metadata:
  name: evaluator
spec:
  selector: {app.kubernetes.io/name: hub}
  publishNotReadyAddresses: true
  ports: [{name: metrics, port: 9462}]
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: hub}
  publishNotReadyAddresses: true
  ports: [{name: metrics, port: 9463}]
