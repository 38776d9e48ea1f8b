---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: fleetpolicies.autoscaling.bellows.io
spec:
  group: autoscaling.bellows.io
  names:
    kind: FleetPolicy
    listKind: FleetPolicyList
    plural: fleetpolicies
    singular: fleetpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .spec.events[*].name
      name: Events
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FleetPolicy pauses many Autoscalers and Resizers at once, puts
          them in a dry run, or tells them of events.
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
            description: FleetPolicySpec says which objects are meant, and what is
              asked of them.
            properties:
              events:
                description: events apply to each selected object, beside its own.
                items:
                  description: Event is a time of unusual load, such as a sale. Nothing
                    is learned from it, and no pod shrinks during it.
                  properties:
                    end:
                      description: end is when the load is usual again.
                      maxLength: 40
                      type: string
                      x-kubernetes-validations:
                      - message: must be a time with seconds and a time zone, such
                          as 2027-11-26T06:00:00Z or 2027-11-26T07:00:00+01:00
                        rule: self.matches(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.]\d+)?(Z|[+-]\d\d:\d\d)$')
                    factor:
                      anyOf:
                      - type: integer
                      - type: string
                      description: factor is how many times the usual load to have
                        pods for, such as 3 or "1.5". Without it the time is only
                        left out of what is learned.
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a number from 1 to 100
                        rule: double(self) >= 1.0 && double(self) <= 100.0
                    maxReplicas:
                      description: maxReplicas raises the maximum from an hour before
                        the start until an hour after the end.
                      format: int32
                      minimum: 1
                      type: integer
                    name:
                      description: name identifies the event in status.
                      maxLength: 63
                      minLength: 1
                      type: string
                    start:
                      description: start is when the pods must be ready.
                      maxLength: 40
                      type: string
                      x-kubernetes-validations:
                      - message: must be a time with seconds and a time zone, such
                          as 2027-11-26T06:00:00Z or 2027-11-26T07:00:00+01:00
                        rule: self.matches(r'^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d([.]\d+)?(Z|[+-]\d\d:\d\d)$')
                  required:
                  - end
                  - name
                  - start
                  type: object
                  x-kubernetes-validations:
                  - message: end must be after start
                    rule: timestamp(self.end) > timestamp(self.start)
                  - message: an event may last up to 31 days
                    rule: timestamp(self.end) - timestamp(self.start) <= duration('744h')
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              mode:
                description: mode is Paused or DryRun. The most cautious of an object's
                  own mode and its policies' applies.
                enum:
                - Active
                - DryRun
                - Paused
                type: string
                x-kubernetes-validations:
                - message: must be Paused or DryRun; to resume, leave it out or delete
                    the policy
                  rule: self != 'Active'
              namespaceSelector:
                description: namespaceSelector selects by the labels of an object's
                  namespace; all if unset.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              selector:
                description: selector selects by the labels of the Autoscaler or Resizer
                  itself; all if unset.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            type: object
            x-kubernetes-validations:
            - message: set mode, events or both
              rule: has(self.mode) || (has(self.events) && size(self.events) > 0)
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
