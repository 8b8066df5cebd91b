# First: kubectl create secret generic earscape --from-literal=api-keys=KEY
apiVersion: apps/v1
kind: Deployment
metadata:
  name: earscape
spec:
  selector:
    matchLabels: {app: earscape}
  template:
    metadata:
      labels: {app: earscape}
    spec:
      # Kubernetes would set EARSCAPE_PORT=tcp://..., which the service reads as its own setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 35
      containers:
        - name: earscape
          image: earscape:0.1.0  # the Dockerfile's image, in your own registry
          env:
            - name: EARSCAPE_API_KEYS
              valueFrom:
                secretKeyRef: {name: earscape, key: api-keys}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 50051}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:  # time for the Service to stop sending work here
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 400Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: uploads, mountPath: /tmp}
      volumes:
        - {name: uploads, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: earscape
spec:
  selector: {app: earscape}
  ports:
    - {name: http, port: 8000, targetPort: http}
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: earscape
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: earscape}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
