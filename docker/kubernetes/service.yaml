# The metrics port asks for no key, so it is left out. Prometheus scrapes the pods themselves.
apiVersion: v1
kind: Service
metadata:
  name: earscape
spec:
  ports:
    - {name: http, port: 8000, targetPort: http}
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
