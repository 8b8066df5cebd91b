# First: kubectl create secret generic earscape --from-file=api-keys=FILE
# In an overlay, give the image's name in your own registry as `newName`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs: {app: earscape}
    includeSelectors: true
images:
  - {name: earscape, newTag: 0.5.0}
resources:
  - deployment.yaml
  - service.yaml
  - models.yaml
  - scaling.yaml
