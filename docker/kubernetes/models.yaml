# Your own models, which every replica watches. It may stay empty.
# It needs a storage class that several nodes can mount, such as NFS.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: earscape-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
