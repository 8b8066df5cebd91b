apiVersion: apps/v1
kind: Deployment
metadata:
  name: earscape
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
        prometheus.io/path: /metrics
    spec:
      # Kubernetes would set EARSCAPE_PORT=tcp://..., which the service reads as its own setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 35
      containers:
        - name: earscape
          image: earscape
          env:
            # A file, so that a changed secret needs no restart.
            - {name: EARSCAPE_API_KEYS_FILE, value: /keys/api-keys}
            - {name: EARSCAPE_METRICS_PORT, value: "9100"}
            - {name: EARSCAPE_MODELS, value: /models}
            - {name: EARSCAPE_REQUIRED_MODELS, value: "scene,chainsaw,egocentric"}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9100}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:  # time for the Service to stop sending work here
              exec: {command: [sleep, "5"]}
          resources:  # two processes, at the default limits
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: models, mountPath: /models, readOnly: true}
            - {name: uploads, mountPath: /tmp}
      volumes:
        - name: keys
          secret: {secretName: earscape}
        - name: models
          persistentVolumeClaim: {claimName: earscape-models}
        - name: uploads  # more than EARSCAPE_MAX_DISK_BYTES_IN_FLIGHT, for inflated gzip files
          emptyDir: {sizeLimit: 32Gi}
