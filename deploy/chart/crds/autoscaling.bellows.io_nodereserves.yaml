---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodereserves.autoscaling.bellows.io
spec:
  group: autoscaling.bellows.io
  names:
    kind: NodeReserve
    listKind: NodeReserveList
    plural: nodereserves
    singular: nodereserve
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.units
      name: Units
      type: integer
    - jsonPath: .status.wantedUnits
      name: Wanted
      type: integer
    - jsonPath: .status.room
      name: Room
      type: integer
    - jsonPath: .status.waited
      name: Waited
      type: string
    - jsonPath: .status.nodeHours
      name: Node-Hours
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.note
      name: Note
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: NodeReserve keeps room on a pool of nodes, so that new pods need
          not wait for one.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: NodeReserveSpec says which nodes to keep room on, and how
              many new pods may wait all the same.
            properties:
              maxUnits:
                description: maxUnits is the most that is ever kept.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              maxWaiting:
                description: maxWaiting is the share of new pods that may find no
                  room; 5% if unset.
                maxLength: 16
                type: string
                x-kubernetes-validations:
                - message: must be a percentage above 0% and up to 50%, such as 5%
                  rule: self.matches(r'^[0-9]*[.]?[0-9]+%$') && double(self.replace('%',
                    '')) > 0.0 && double(self.replace('%', '')) <= 50.0
              mode:
                description: mode is Active if unset. Under DryRun and Paused, what
                  is held stays as it is.
                enum:
                - Active
                - DryRun
                - Paused
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                description: nodeSelector has the labels of the pool's nodes; all
                  nodes if unset.
                type: object
              tolerations:
                description: tolerations are those that the pool's taints need.
                items:
                  description: |-
                    The pod this Toleration is attached to tolerates any taint that matches
                    the triple <key,value,effect> using the matching operator <operator>.
                  properties:
                    effect:
                      description: |-
                        Effect indicates the taint effect to match. Empty means match all taint effects.
                        When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: |-
                        Key is the taint key that the toleration applies to. Empty means match all taint keys.
                        If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                      type: string
                    operator:
                      description: |-
                        Operator represents a key's relationship to the value.
                        Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                        Exists is equivalent to wildcard for value, so that a pod can
                        tolerate all taints of a particular category.
                        Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                      type: string
                    tolerationSeconds:
                      description: |-
                        TolerationSeconds represents the period of time the toleration (which must be
                        of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                        it is not set, which means tolerate the taint forever (do not evict). Zero and
                        negative values will be treated as 0 (evict immediately) by the system.
                      format: int64
                      type: integer
                    value:
                      description: |-
                        Value is the taint value the toleration matches to.
                        If the operator is Exists, the value should be empty, otherwise just a regular string.
                      type: string
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              unit:
                description: unit is the piece in which room is kept. Make it as large
                  as the pods that must not wait.
                properties:
                  cpu:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                type: object
              via:
                description: via is how the room is held; Placeholders if unset.
                enum:
                - Placeholders
                - CapacityBuffer
                type: string
            required:
            - maxUnits
            - unit
            type: object
            x-kubernetes-validations:
            - message: unit needs cpu, memory or both
              rule: has(self.unit.cpu) || has(self.unit.memory)
          status:
            default:
              note: Not run yet. Is nodeReserve.enabled set in the Bellows release?
              state: NotRun
            description: NodeReserveStatus is what a reserve keeps, and how it has
              done in the last seven days.
            properties:
              account:
                description: account lets a newly elected loop carry on with those
                  two.
                properties:
                  days:
                    items:
                      description: ReserveDay is one day of an account.
                      properties:
                        newPods:
                          format: int64
                          type: integer
                        nodeSeconds:
                          type: number
                        start:
                          description: start is midnight, UTC.
                          format: date-time
                          type: string
                        waitedPods:
                          format: int64
                          type: integer
                      required:
                      - newPods
                      - nodeSeconds
                      - start
                      - waitedPods
                      type: object
                    maxItems: 7
                    type: array
                    x-kubernetes-list-type: atomic
                  dryRun:
                    description: dryRun is true if the reserve did not act in these
                      days.
                    type: boolean
                  pool:
                    description: pool is a digest of the selector and the unit. An
                      account of another is not carried on.
                    type: string
                  until:
                    description: until is the time up to which it counts.
                    format: date-time
                    type: string
                required:
                - pool
                - until
                type: object
              conditions:
                items:
                  description: |-
                    HorizontalPodAutoscalerCondition describes the state of
                    a HorizontalPodAutoscaler at a certain point.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from
                        one status to another
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human-readable explanation containing details about
                        the transition
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason is the reason for the condition's last transition.
                      type: string
                    status:
                      description: status is the status of the condition (True, False,
                        Unknown)
                      type: string
                    type:
                      description: type describes the current condition
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              fleetPolicy:
                description: AppliedPolicy is the FleetPolicy that holds an object
                  back. It goes on doing so while policies cannot be read.
                properties:
                  mode:
                    description: Mode says whether an Autoscaler acts on its decisions.
                    enum:
                    - Active
                    - DryRun
                    - Paused
                    type: string
                  name:
                    type: string
                required:
                - mode
                - name
                type: object
              lease:
                type: string
              nodeHours:
                description: nodeHours is the room that was held, in nodes of the
                  pool's median size.
                type: string
              nodeTime:
                description: nodeTime is how long pods have been seen to wait for
                  a new node. It is unset until one has.
                type: string
              note:
                description: note says what to check while the state is NotRun, or
                  why the history could not be read.
                type: string
              observedGeneration:
                format: int64
                type: integer
              reason:
                description: reason says how wantedUnits came about.
                type: string
              room:
                description: room is how many units would fit on the pool's nodes
                  now.
                format: int32
                type: integer
              state:
                description: State is the one word that matters most about an Autoscaler.
                  Later releases may add words.
                type: string
              units:
                description: units are asked of the node autoscaler. wantedUnits is
                  the same, unless something keeps Bellows from acting.
                format: int32
                type: integer
              waited:
                description: waited is the share of new pods that had no node after
                  15 s, such as 2.1%. It is unset until there has been one.
                type: string
              wantedUnits:
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name may have up to 50 characters
          rule: size(self.metadata.name) <= 50
    served: true
    storage: true
    subresources:
      status: {}
