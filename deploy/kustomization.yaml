# The CRD and the plain manifests, as a base for an overlay that sets the image, the Prometheus URL and the rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- chart/crds/autoscaling.bellows.io_autoscalers.yaml
- chart/crds/autoscaling.bellows.io_metricrules.yaml
- manifests/bellows.yaml
patches:
# Deleting the CRD deletes every Autoscaler.
- patch: |-
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: autoscalers.autoscaling.bellows.io
      annotations:
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        kustomize.toolkit.fluxcd.io/prune: disabled
- patch: |-
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: metricrules.autoscaling.bellows.io
      annotations:
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        kustomize.toolkit.fluxcd.io/prune: disabled
