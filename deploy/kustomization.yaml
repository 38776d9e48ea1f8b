# The CRDs and the plain manifests, as a base for an overlay that sets the image, the Prometheus URL and the rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- chart/crds/autoscaling.bellows.io_autoscalers.yaml
- chart/crds/autoscaling.bellows.io_fleetpolicies.yaml
- chart/crds/autoscaling.bellows.io_metricrules.yaml
- chart/crds/autoscaling.bellows.io_nodereserves.yaml
- chart/crds/autoscaling.bellows.io_resizers.yaml
- manifests/bellows.yaml
patches:
# Deleting a CRD deletes every object of its kind.
- target: {kind: CustomResourceDefinition}
  patch: |-
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: every
      annotations:
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        kustomize.toolkit.fluxcd.io/prune: disabled
