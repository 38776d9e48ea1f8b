---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: autoscalers.autoscaling.bellows.io
spec:
  group: autoscaling.bellows.io
  names:
    categories:
    - all
    kind: Autoscaler
    listKind: AutoscalerList
    plural: autoscalers
    shortNames:
    - bas
    singular: autoscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.reference
      name: Reference
      type: string
    - jsonPath: .status.targets
      name: Targets
      type: string
    - jsonPath: .status.minReplicas
      name: MinPods
      type: integer
    - jsonPath: .status.maxReplicas
      name: MaxPods
      type: integer
    - jsonPath: .status.currentReplicas
      name: Replicas
      type: integer
    - jsonPath: .status.desiredReplicas
      name: Desired
      priority: 1
      type: integer
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="AbleToScale")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.fleetPolicy.name
      name: Policy
      priority: 1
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
        description: |-
          Autoscaler scales one workload on metrics. Its spec and status are supersets of those of an
          autoscaling/v2 HorizontalPodAutoscaler.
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
            description: AutoscalerSpec says what to scale, on which metrics and within
              which limits.
            properties:
              behavior:
                description: behavior sets windows, rate policies and tolerance for
                  each direction, as on an HPA.
                properties:
                  scaleDown:
                    description: |-
                      scaleDown is scaling policy for scaling Down.
                      If not set, the default value is to allow to scale down to minReplicas pods, with a
                      300 second stabilization window (i.e., the highest recommendation for
                      the last 300sec is used).
                    properties:
                      policies:
                        description: |-
                          policies is a list of potential scaling polices which can be used during scaling.
                          If not set, use the default values:
                          - For scale up: allow doubling the number of pods, or an absolute change of 4 pods in a 15s window.
                          - For scale down: allow all pods to be removed in a 15s window.
                        items:
                          description: HPAScalingPolicy is a single policy which must
                            hold true for a specified past interval.
                          properties:
                            periodSeconds:
                              description: |-
                                periodSeconds specifies the window of time for which the policy should hold true.
                                PeriodSeconds must be greater than zero and less than or equal to 1800 (30 min).
                              format: int32
                              type: integer
                            type:
                              description: type is used to specify the scaling policy.
                              type: string
                            value:
                              description: |-
                                value contains the amount of change which is permitted by the policy.
                                It must be greater than zero
                              format: int32
                              type: integer
                          required:
                          - periodSeconds
                          - type
                          - value
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      selectPolicy:
                        description: |-
                          selectPolicy is used to specify which policy should be used.
                          If not set, the default value Max is used.
                        type: string
                      stabilizationWindowSeconds:
                        description: |-
                          stabilizationWindowSeconds is the number of seconds for which past recommendations should be
                          considered while scaling up or scaling down.
                          StabilizationWindowSeconds must be greater than or equal to zero and less than or equal to 3600 (one hour).
                          If not set, use the default values:
                          - For scale up: 0 (i.e. no stabilization is done).
                          - For scale down: 300 (i.e. the stabilization window is 300 seconds long).
                        format: int32
                        type: integer
                      tolerance:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          tolerance is the tolerance on the ratio between the current and desired
                          metric value under which no updates are made to the desired number of
                          replicas (e.g. 0.01 for 1%). Must be greater than or equal to zero. If not
                          set, the default cluster-wide tolerance is applied (by default 10%).

                          For example, if autoscaling is configured with a memory consumption target of 100Mi,
                          and scale-down and scale-up tolerances of 5% and 1% respectively, scaling will be
                          triggered when the actual consumption falls below 95Mi or exceeds 101Mi.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                    type: object
                  scaleUp:
                    description: |-
                      scaleUp is scaling policy for scaling Up.
                      If not set, the default value is the higher of:
                        * increase no more than 4 pods per 60 seconds
                        * double the number of pods per 60 seconds
                      No stabilization is used.
                    properties:
                      policies:
                        description: |-
                          policies is a list of potential scaling polices which can be used during scaling.
                          If not set, use the default values:
                          - For scale up: allow doubling the number of pods, or an absolute change of 4 pods in a 15s window.
                          - For scale down: allow all pods to be removed in a 15s window.
                        items:
                          description: HPAScalingPolicy is a single policy which must
                            hold true for a specified past interval.
                          properties:
                            periodSeconds:
                              description: |-
                                periodSeconds specifies the window of time for which the policy should hold true.
                                PeriodSeconds must be greater than zero and less than or equal to 1800 (30 min).
                              format: int32
                              type: integer
                            type:
                              description: type is used to specify the scaling policy.
                              type: string
                            value:
                              description: |-
                                value contains the amount of change which is permitted by the policy.
                                It must be greater than zero
                              format: int32
                              type: integer
                          required:
                          - periodSeconds
                          - type
                          - value
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      selectPolicy:
                        description: |-
                          selectPolicy is used to specify which policy should be used.
                          If not set, the default value Max is used.
                        type: string
                      stabilizationWindowSeconds:
                        description: |-
                          stabilizationWindowSeconds is the number of seconds for which past recommendations should be
                          considered while scaling up or scaling down.
                          StabilizationWindowSeconds must be greater than or equal to zero and less than or equal to 3600 (one hour).
                          If not set, use the default values:
                          - For scale up: 0 (i.e. no stabilization is done).
                          - For scale down: 300 (i.e. the stabilization window is 300 seconds long).
                        format: int32
                        type: integer
                      tolerance:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          tolerance is the tolerance on the ratio between the current and desired
                          metric value under which no updates are made to the desired number of
                          replicas (e.g. 0.01 for 1%). Must be greater than or equal to zero. If not
                          set, the default cluster-wide tolerance is applied (by default 10%).

                          For example, if autoscaling is configured with a memory consumption target of 100Mi,
                          and scale-down and scale-up tolerances of 5% and 1% respectively, scaling will be
                          triggered when the actual consumption falls below 95Mi or exceeds 101Mi.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                    type: object
                type: object
                x-kubernetes-validations:
                - message: scaleUp.stabilizationWindowSeconds must be from 0 to 3600
                  rule: '!has(self.scaleUp) || !has(self.scaleUp.stabilizationWindowSeconds)
                    || (self.scaleUp.stabilizationWindowSeconds >= 0 && self.scaleUp.stabilizationWindowSeconds
                    <= 3600)'
                - message: scaleDown.stabilizationWindowSeconds must be from 0 to
                    3600
                  rule: '!has(self.scaleDown) || !has(self.scaleDown.stabilizationWindowSeconds)
                    || (self.scaleDown.stabilizationWindowSeconds >= 0 && self.scaleDown.stabilizationWindowSeconds
                    <= 3600)'
                - message: scaleUp.selectPolicy must be Max, Min or Disabled
                  rule: '!has(self.scaleUp) || !has(self.scaleUp.selectPolicy) ||
                    self.scaleUp.selectPolicy in [''Max'', ''Min'', ''Disabled'']'
                - message: scaleDown.selectPolicy must be Max, Min or Disabled
                  rule: '!has(self.scaleDown) || !has(self.scaleDown.selectPolicy)
                    || self.scaleDown.selectPolicy in [''Max'', ''Min'', ''Disabled'']'
                - message: each of scaleUp.policies needs a value above 0 and periodSeconds
                    from 1 to 1800
                  rule: '!has(self.scaleUp) || !has(self.scaleUp.policies) || self.scaleUp.policies.all(p,
                    p.value > 0 && p.periodSeconds >= 1 && p.periodSeconds <= 1800)'
                - message: each of scaleDown.policies needs a value above 0 and periodSeconds
                    from 1 to 1800
                  rule: '!has(self.scaleDown) || !has(self.scaleDown.policies) ||
                    self.scaleDown.policies.all(p, p.value > 0 && p.periodSeconds
                    >= 1 && p.periodSeconds <= 1800)'
              busy:
                description: busy says which pods have work in hand, so that a Deployment's
                  idle pods are removed first.
                properties:
                  backend:
                    description: backend names an entry of the rule file's backends;
                      the default backend if unset.
                    maxLength: 253
                    type: string
                  query:
                    description: query is PromQL with a row for each pod, by the label
                      pod, which is 0 if that is idle. It is confined as one of spec.queries
                      is.
                    maxLength: 1024
                    minLength: 1
                    type: string
                required:
                - query
                type: object
              events:
                description: events are times of unusual load. Where they overlap,
                  the highest factor applies.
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
              fallback:
                description: fallback is a floor that applies while any metric fails.
                properties:
                  after:
                    description: after is how long metrics must have been failing;
                      at once if unset.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 2m
                      rule: duration(self) >= duration('0s')
                  replicas:
                    description: replicas is the floor.
                    format: int32
                    minimum: 1
                    type: integer
                required:
                - replicas
                type: object
              maxReplicas:
                description: maxReplicas is the highest count.
                format: int32
                minimum: 1
                type: integer
              metrics:
                description: |-
                  metrics each propose a count, and the largest wins. If empty, the target is 80% CPU utilization,
                  unless the objective is a latency or a queue.
                items:
                  description: |-
                    MetricSpec specifies how to scale based on a single metric
                    (only `type` and one other matching field should be set at once).
                  properties:
                    containerResource:
                      description: |-
                        containerResource refers to a resource metric (such as those specified in
                        requests and limits) known to Kubernetes describing a single container in
                        each pod of the current scale target (e.g. CPU or memory). Such metrics are
                        built in to Kubernetes, and have special scaling options on top of those
                        available to normal per-pod metrics using the "pods" source.
                      properties:
                        container:
                          description: container is the name of the container in the
                            pods of the scaling target
                          type: string
                        name:
                          description: name is the name of the resource in question.
                          type: string
                        target:
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the target value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                                Currently only valid for Resource metric source type
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the target value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              type: string
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the target value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - type
                          type: object
                      required:
                      - container
                      - name
                      - target
                      type: object
                    external:
                      description: |-
                        external refers to a global metric that is not associated
                        with any Kubernetes object. It allows autoscaling based on information
                        coming from components running outside of cluster
                        (for example length of queue in cloud messaging service, or
                        QPS from loadbalancer running outside of cluster).
                      properties:
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: |-
                                selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          required:
                          - name
                          type: object
                        target:
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the target value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                                Currently only valid for Resource metric source type
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the target value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              type: string
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the target value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    object:
                      description: |-
                        object refers to a metric describing a single kubernetes object
                        (for example, hits-per-second on an Ingress object).
                      properties:
                        describedObject:
                          description: describedObject specifies the descriptions
                            of a object,such as kind,name apiVersion
                          properties:
                            apiVersion:
                              description: apiVersion is the API version of the referent
                              type: string
                            kind:
                              description: 'kind is the kind of the referent; More
                                info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                              type: string
                            name:
                              description: 'name is the name of the referent; More
                                info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: |-
                                selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          required:
                          - name
                          type: object
                        target:
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the target value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                                Currently only valid for Resource metric source type
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the target value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              type: string
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the target value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - type
                          type: object
                      required:
                      - describedObject
                      - metric
                      - target
                      type: object
                    pods:
                      description: |-
                        pods refers to a metric describing each pod in the current scale target
                        (for example, transactions-processed-per-second).  The values will be
                        averaged together before being compared to the target value.
                      properties:
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: |-
                                selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          required:
                          - name
                          type: object
                        target:
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the target value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                                Currently only valid for Resource metric source type
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the target value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              type: string
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the target value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    resource:
                      description: |-
                        resource refers to a resource metric (such as those specified in
                        requests and limits) known to Kubernetes describing each pod in the
                        current scale target (e.g. CPU or memory). Such metrics are built in to
                        Kubernetes, and have special scaling options on top of those available
                        to normal per-pod metrics using the "pods" source.
                      properties:
                        name:
                          description: name is the name of the resource in question.
                          type: string
                        target:
                          description: target specifies the target value for the given
                            metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the target value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                                Currently only valid for Resource metric source type
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the target value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            type:
                              description: type represents whether the metric type
                                is Utilization, Value, or AverageValue
                              type: string
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the target value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - type
                          type: object
                      required:
                      - name
                      - target
                      type: object
                    type:
                      description: |-
                        type is the type of metric source.  It should be one of "ContainerResource", "External",
                        "Object", "Pods" or "Resource", each mapping to a matching field in the object.
                      type: string
                  required:
                  - type
                  type: object
                  x-kubernetes-validations:
                  - message: type must be Object, Pods, External, Resource or ContainerResource
                    rule: self.type in ['Object', 'Pods', 'External', 'Resource',
                      'ContainerResource']
                  - message: set the one block that type names
                    rule: has(self.object) == (self.type == 'Object') && has(self.pods)
                      == (self.type == 'Pods') && has(self.external) == (self.type
                      == 'External') && has(self.resource) == (self.type == 'Resource')
                      && has(self.containerResource) == (self.type == 'ContainerResource')
                  - message: an Object target is type Value with value, or type AverageValue
                      with averageValue
                    rule: '!has(self.object) || (self.object.target.type == ''Value''
                      && has(self.object.target.value)) || (self.object.target.type
                      == ''AverageValue'' && has(self.object.target.averageValue))'
                  - message: an External target is type Value with value, or type
                      AverageValue with averageValue
                    rule: '!has(self.external) || (self.external.target.type in [''Value'',
                      ''AverageValue''] && (has(self.external.target.value) || has(self.external.target.averageValue)))'
                  - message: a Pods target is type AverageValue with averageValue
                    rule: '!has(self.pods) || (self.pods.target.type in [''Value'',
                      ''AverageValue''] && has(self.pods.target.averageValue))'
                  - message: a Resource target is type Utilization with averageUtilization,
                      or type AverageValue with averageValue
                    rule: '!has(self.resource) || has(self.resource.target.averageUtilization)
                      || has(self.resource.target.averageValue)'
                  - message: a ContainerResource target is type Utilization with averageUtilization,
                      or type AverageValue with averageValue
                    rule: '!has(self.containerResource) || has(self.containerResource.target.averageUtilization)
                      || has(self.containerResource.target.averageValue)'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              minReplicas:
                description: minReplicas is the lowest count; 1 if unset. 0 needs
                  an Object or External metric, or a queue objective.
                format: int32
                minimum: 0
                type: integer
              mode:
                description: mode is Active if unset. DryRun decides and reports but
                  never scales; Paused does neither.
                enum:
                - Active
                - DryRun
                - Paused
                type: string
              objective:
                description: 'objective takes the place of a target: a latency, a
                  waiting time, or a bound on unserved demand.'
                properties:
                  capacity:
                    anyOf:
                    - type: integer
                    - type: string
                    description: capacity is the most that one pod serves, in the
                      metric's own unit. For CPU that is cores, not a percentage.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be above 0
                      rule: 'type(self) == int ? self > 0 : self.matches(r''^[+]?[0.]*[1-9]'')'
                  latency:
                    description: latency needs no spec.metrics. Any that are given
                      can still raise the count.
                    properties:
                      backend:
                        description: backend names an entry of the rule file's backends;
                          the default backend if unset.
                        maxLength: 253
                        type: string
                      errors:
                        description: |-
                          errors selects a counter of failed requests, which count as too slow. If unset, those
                          requests do that the histogram itself labels with the status 502, 503 or 504.
                        maxLength: 1024
                        type: string
                      histogram:
                        description: |-
                          histogram selects the requests' durations, classic or native, such as
                          http_server_request_duration_seconds{job="web"}. It is confined as one of spec.queries is.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      share:
                        description: share is how many of a week's requests must be
                          on time, such as 99%.
                        maxLength: 16
                        type: string
                        x-kubernetes-validations:
                        - message: must be a percentage from 50% and under 100%, such
                            as 99%
                          rule: self.matches(r'^[0-9]*[.]?[0-9]+%$') && double(self.replace('%',
                            '')) >= 50.0 && double(self.replace('%', '')) < 100.0
                      under:
                        description: under is the longest that a request may take.
                          Between two buckets it is read as the lower one.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above 0, such as 250ms
                          rule: duration(self) > duration('0s')
                      unit:
                        description: 'unit is the histogram''s: seconds, milliseconds,
                          microseconds or nanoseconds. If unset, it is read from the
                          histogram''s name.'
                        maxLength: 32
                        type: string
                    required:
                    - histogram
                    - share
                    - under
                    type: object
                  maxUnserved:
                    description: maxUnserved is the share of a week's demand that
                      may find no room, such as 0.5%.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a percentage above 0% and up to 50%, such as
                        0.5%
                      rule: self.matches(r'^[0-9]*[.]?[0-9]+%$') && double(self.replace('%',
                        '')) > 0.0 && double(self.replace('%', '')) <= 50.0
                  metric:
                    description: |-
                      metric is the name of a metric, or of a resource, in spec.metrics. It may be left out if only
                      one of them divides among pods. It must be demand that does not depend on the count, so not a backlog.
                    maxLength: 253
                    type: string
                  queue:
                    description: queue needs no spec.metrics either.
                    properties:
                      arrivals:
                        description: arrivals is a counter, or a sum of counters,
                          of the messages that have come. It is not a rate.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      backend:
                        description: backend names an entry of the rule file's backends;
                          the default backend if unset.
                        maxLength: 253
                        type: string
                      backlog:
                        description: backlog is PromQL for the messages that are waiting.
                          It is confined as one of spec.queries is.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      partitions:
                        description: partitions is their number, if each has one consumer
                          at a time. Only counts that add throughput are then chosen.
                        format: int32
                        minimum: 1
                        type: integer
                      share:
                        description: share is how many of a week's messages must be
                          on time, such as 99%.
                        maxLength: 16
                        type: string
                        x-kubernetes-validations:
                        - message: must be a percentage from 50% and under 100%, such
                            as 99%
                          rule: self.matches(r'^[0-9]*[.]?[0-9]+%$') && double(self.replace('%',
                            '')) >= 50.0 && double(self.replace('%', '')) < 100.0
                      under:
                        description: under is how long a message may wait, from 5s
                          to 24h.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 5s to 24h, such as 60s
                          rule: duration(self) >= duration('5s') && duration(self)
                            <= duration('24h')
                    required:
                    - arrivals
                    - backlog
                    - share
                    - under
                    type: object
                  startup:
                    description: |-
                      startup is the time from a scale-up until the new pods serve, up to 1h. If unset, it is
                      learned from the workload's pods, their wait for a node included.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 1h
                      rule: duration(self) >= duration('0s') && duration(self) <=
                        duration('1h')
                  timeZone:
                    description: |-
                      timeZone is where the load keeps its time of day, such as Europe/Berlin; UTC if unset. With it,
                      daily peaks are expected to move when the clocks change.
                    maxLength: 64
                    type: string
                type: object
                x-kubernetes-validations:
                - message: needs latency, queue, or capacity and maxUnserved
                  rule: has(self.latency) || has(self.queue) || (has(self.capacity)
                    && has(self.maxUnserved))
                - message: latency takes the place of metric, capacity and maxUnserved
                  rule: '!has(self.latency) || !(has(self.metric) || has(self.capacity)
                    || has(self.maxUnserved))'
                - message: queue takes the place of latency, metric, capacity and
                    maxUnserved
                  rule: '!has(self.queue) || !(has(self.latency) || has(self.metric)
                    || has(self.capacity) || has(self.maxUnserved))'
              queries:
                description: queries are this Autoscaler's own PromQL. An External
                  metric with a query's name reads it, and needs no rule.
                items:
                  description: |-
                    Query is PromQL that an Autoscaler carries itself. It reads only the series of the Autoscaler's
                    namespace, and those that the rule file's tenants policy shares.
                  properties:
                    backend:
                      description: backend names an entry of the rule file's backends;
                        the default backend if unset.
                      maxLength: 253
                      type: string
                    default:
                      description: default is the value while the query has no rows.
                        If unset, the metric then fails.
                      type: number
                    defaultIf:
                      description: defaultIf is PromQL that must have a result for
                        default to apply, such as up{job="web"} == 1.
                      maxLength: 65536
                      type: string
                    name:
                      description: name is what an External metric of this Autoscaler
                        calls the query.
                      maxLength: 253
                      minLength: 1
                      type: string
                    query:
                      description: query is plain PromQL, not a template. Its rows
                        are added up.
                      maxLength: 65536
                      minLength: 1
                      type: string
                  required:
                  - name
                  - query
                  type: object
                  x-kubernetes-validations:
                  - message: defaultIf needs default
                    rule: '!has(self.defaultIf) || has(self.default)'
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              scaleTargetRef:
                description: scaleTargetRef names a workload in this namespace that
                  has a /scale subresource.
                properties:
                  apiVersion:
                    description: apiVersion is the API version of the referent
                    type: string
                  kind:
                    description: 'kind is the kind of the referent; More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                    type: string
                  name:
                    description: 'name is the name of the referent; More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                    type: string
                required:
                - kind
                - name
                type: object
              schedules:
                description: |-
                  schedules raise the minimum or lower the maximum at set times. Where they overlap, the
                  highest minimum and the lowest maximum apply, and a maximum beats a minimum.
                items:
                  description: Schedule is a recurring window with its own limits.
                  properties:
                    end:
                      description: end is the five-field cron line that closes it.
                      maxLength: 256
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be five cron fields: minute 0-59, hour 0-23,
                          day 1-31, month 1-12 and weekday 0-7'
                        rule: self.matches(r'^\s*(@\w+|([^0-9\s/]|/[+]?[0-9]+|\b0*([1-5]?[0-9])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*(1?[0-9]|2[0-3])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|[12][0-9]|3[01])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|1[0-2])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([0-7])\b)+)\s*$')
                    maxReplicas:
                      description: maxReplicas lowers the maximum while the window
                        is open.
                      format: int32
                      minimum: 0
                      type: integer
                    minReplicas:
                      description: minReplicas raises the minimum while the window
                        is open.
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: name identifies the schedule in status.
                      maxLength: 253
                      type: string
                    start:
                      description: start is the five-field cron line that opens the
                        window.
                      maxLength: 256
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be five cron fields: minute 0-59, hour 0-23,
                          day 1-31, month 1-12 and weekday 0-7'
                        rule: self.matches(r'^\s*(@\w+|([^0-9\s/]|/[+]?[0-9]+|\b0*([1-5]?[0-9])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*(1?[0-9]|2[0-3])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|[12][0-9]|3[01])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([1-9]|1[0-2])\b)+\s+([^0-9\s/]|/[+]?[0-9]+|\b0*([0-7])\b)+)\s*$')
                    timeZone:
                      description: timeZone is an IANA name such as Asia/Seoul; UTC
                        if unset.
                      maxLength: 64
                      type: string
                  required:
                  - end
                  - start
                  type: object
                  x-kubernetes-validations:
                  - message: set minReplicas, maxReplicas or both
                    rule: has(self.minReplicas) || has(self.maxReplicas)
                  - message: minReplicas must not be above maxReplicas
                    rule: '!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas
                      <= self.maxReplicas'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              syncPeriod:
                description: |-
                  syncPeriod is the time between decisions, from 1s to 1h. If unset it is 2s, stretched
                  towards 15s while the metrics are slow to come.
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 1h
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('1h')
              warmUp:
                description: |-
                  warmUp is how long after turning Ready a pod's own samples cannot argue for more pods, up
                  to 1h. Set it to cover start-up work, such as a JVM's compiling, plus the metric's rate window.
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 0s to 1h
                  rule: duration(self) >= duration('0s') && duration(self) <= duration('1h')
              zero:
                description: zero says when a workload leaves zero replicas, and when
                  it returns there.
                properties:
                  activation:
                    description: activation sets values up to which a metric counts
                      as idle while the minimum is 0.
                    items:
                      description: Activation is the value above which a metric asks
                        for any pods at all.
                      properties:
                        above:
                          anyOf:
                          - type: integer
                          - type: string
                          description: above is compared with the metric's whole value,
                            not its share for each pod.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        metric:
                          description: metric is the name of an Object or External
                            metric in spec.metrics, or backlog for a queue objective.
                          maxLength: 253
                          type: string
                      required:
                      - above
                      - metric
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - metric
                    x-kubernetes-list-type: map
                  cooldown:
                    description: |-
                      cooldown is how long every Object and External metric must be idle before the workload goes to zero,
                      up to 720h. It then goes whatever its pods use. If unset, zero is reached like any other count.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 720h
                      rule: duration(self) >= duration('0s') && duration(self) <=
                        duration('720h')
                  wake:
                    description: |-
                      wake says which zeros the Autoscaler ends: IfScaledToZero, the default, only those that it
                      set; Always any zero. With Always, pause a workload with mode: Paused.
                    enum:
                    - IfScaledToZero
                    - Always
                    type: string
                type: object
            required:
            - maxReplicas
            - scaleTargetRef
            type: object
            x-kubernetes-validations:
            - message: minReplicas must not be above maxReplicas
              rule: '!has(self.minReplicas) || self.minReplicas <= self.maxReplicas'
            - message: 'minReplicas 0 needs an Object or External metric: with no
                pods, no other kind can ask for one'
              rule: '!has(self.minReplicas) || self.minReplicas != 0 || (has(self.objective)
                && has(self.objective.queue)) || (has(self.metrics) && self.metrics.exists(m,
                m.type in [''Object'', ''External'']))'
            - message: a schedule's minReplicas must not be above spec.maxReplicas,
                nor its maxReplicas below spec.minReplicas
              rule: '!has(self.schedules) || self.schedules.all(s, (!has(s.minReplicas)
                || s.minReplicas <= self.maxReplicas) && (!has(s.maxReplicas) || s.maxReplicas
                >= (has(self.minReplicas) ? self.minReplicas : 1)))'
            - message: syncPeriod must be at most 1m, since an objective needs a reading
                that often
              rule: '!has(self.objective) || !has(self.syncPeriod) || duration(self.syncPeriod)
                <= duration(''1m'')'
          status:
            default:
              desiredReplicas: 0
              note: Not run yet. Is this namespace in autoscaler.namespaces of the
                Bellows release?
              state: NotRun
            description: AutoscalerStatus is an HPA's status, with the reasons for
              the latest decision and the loop's memory.
            properties:
              conditions:
                description: |-
                  conditions is the set of conditions required for this autoscaler to scale its target,
                  and indicates whether or not those conditions are met.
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
              currentMetrics:
                description: currentMetrics is the last read state of the metrics
                  used by this autoscaler.
                items:
                  description: MetricStatus describes the last-read state of a single
                    metric.
                  properties:
                    containerResource:
                      description: |-
                        containerResource refers to a resource metric (such as those specified in
                        requests and limits) known to Kubernetes describing a single container in each pod in the
                        current scale target (e.g. CPU or memory). Such metrics are built in to
                        Kubernetes, and have special scaling options on top of those available
                        to normal per-pod metrics using the "pods" source.
                      properties:
                        container:
                          description: container is the name of the container in the
                            pods of the scaling target
                          type: string
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the current value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the current value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the current value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        name:
                          description: name is the name of the resource in question.
                          type: string
                      required:
                      - container
                      - current
                      - name
                      type: object
                    external:
                      description: |-
                        external refers to a global metric that is not associated
                        with any Kubernetes object. It allows autoscaling based on information
                        coming from components running outside of cluster
                        (for example length of queue in cloud messaging service, or
                        QPS from loadbalancer running outside of cluster).
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the current value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the current value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the current value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: |-
                                selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          required:
                          - name
                          type: object
                      required:
                      - current
                      - metric
                      type: object
                    object:
                      description: |-
                        object refers to a metric describing a single kubernetes object
                        (for example, hits-per-second on an Ingress object).
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the current value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the current value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the current value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        describedObject:
                          description: describedObject specifies the descriptions
                            of a object,such as kind,name apiVersion
                          properties:
                            apiVersion:
                              description: apiVersion is the API version of the referent
                              type: string
                            kind:
                              description: 'kind is the kind of the referent; More
                                info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds'
                              type: string
                            name:
                              description: 'name is the name of the referent; More
                                info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: |-
                                selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          required:
                          - name
                          type: object
                      required:
                      - current
                      - describedObject
                      - metric
                      type: object
                    pods:
                      description: |-
                        pods refers to a metric describing each pod in the current scale target
                        (for example, transactions-processed-per-second).  The values will be
                        averaged together before being compared to the target value.
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the current value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the current value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the current value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        metric:
                          description: metric identifies the target metric by name
                            and selector
                          properties:
                            name:
                              description: name is the name of the given metric
                              type: string
                            selector:
                              description: |-
                                selector is the string-encoded form of a standard kubernetes label selector for the given metric
                                When set, it is passed as an additional parameter to the metrics server for more specific metrics scoping.
                                When unset, just the metricName will be used to gather metrics.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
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
                          required:
                          - name
                          type: object
                      required:
                      - current
                      - metric
                      type: object
                    resource:
                      description: |-
                        resource refers to a resource metric (such as those specified in
                        requests and limits) known to Kubernetes describing each pod in the
                        current scale target (e.g. CPU or memory). Such metrics are built in to
                        Kubernetes, and have special scaling options on top of those available
                        to normal per-pod metrics using the "pods" source.
                      properties:
                        current:
                          description: current contains the current value for the
                            given metric
                          properties:
                            averageUtilization:
                              description: |-
                                averageUtilization is the current value of the average of the
                                resource metric across all relevant pods, represented as a percentage of
                                the requested value of the resource for the pods.
                              format: int32
                              type: integer
                            averageValue:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                averageValue is the current value of the average of the
                                metric across all relevant pods (as a quantity)
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            value:
                              anyOf:
                              - type: integer
                              - type: string
                              description: value is the current value of the metric
                                (as a quantity).
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        name:
                          description: name is the name of the resource in question.
                          type: string
                      required:
                      - current
                      - name
                      type: object
                    type:
                      description: |-
                        type is the type of metric source.  It will be one of "ContainerResource", "External",
                        "Object", "Pods" or "Resource", each corresponds to a matching field in the object.
                      type: string
                  required:
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              currentReplicas:
                description: |-
                  currentReplicas is current number of replicas of pods managed by this autoscaler,
                  as last seen by the autoscaler.
                format: int32
                type: integer
              decision:
                description: decision tells how desiredReplicas came about.
                properties:
                  adjustments:
                    description: adjustments are what then changed the winning proposal,
                      in order.
                    items:
                      description: Adjustment is one rule that changed the count on
                        its way from proposal to decision.
                      properties:
                        message:
                          description: message says the same in words.
                          type: string
                        reason:
                          description: reason names the rule, such as ScaleDownStabilized.
                          type: string
                        replicas:
                          description: replicas is the count after it.
                          format: int32
                          type: integer
                      required:
                      - message
                      - reason
                      - replicas
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  metrics:
                    description: metrics has one entry for each metric that was read,
                      in the spec's order.
                    items:
                      description: MetricDecision is what one metric asked for.
                      properties:
                        arithmetic:
                          description: arithmetic leads from the value to the proposal.
                          type: string
                        default:
                          description: default is set if the value is a default and
                            was not measured. It says why there was nothing to measure.
                          type: string
                        error:
                          description: error says why the metric failed.
                          type: string
                        name:
                          description: name describes the metric.
                          type: string
                        proposal:
                          description: proposal is the count that this metric asks
                            for; unset if the metric failed.
                          format: int32
                          type: integer
                        query:
                          description: query is the PromQL that is sent for one of
                            spec.queries, with the namespace's matcher in it.
                          type: string
                        target:
                          description: target is the value aimed at.
                          type: string
                        value:
                          description: value is the reading, in the terms of the target.
                          type: string
                        won:
                          description: won is true for the largest proposal.
                          type: boolean
                      required:
                      - name
                      - target
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  scaleDownAt:
                    description: scaleDownAt is when a held scale-down will start
                      if the metrics stay as they are.
                    format: date-time
                    type: string
                  time:
                    description: time is when this was decided. A decision that is
                      only repeated is not written again.
                    format: date-time
                    type: string
                required:
                - time
                type: object
              desiredReplicas:
                description: |-
                  desiredReplicas is the desired number of replicas of pods managed by this autoscaler,
                  as last calculated by the autoscaler.
                format: int32
                type: integer
              event:
                description: event is the one that is on, or else the next.
                properties:
                  end:
                    format: date-time
                    type: string
                  name:
                    description: name has a FleetPolicy's name and a slash before
                      it, if the event is from one.
                    type: string
                  order:
                    description: order is set within the hour before an event, until
                      its pods are ordered. A NodeReserve has room ready for it.
                    properties:
                      replicas:
                        format: int32
                        type: integer
                      time:
                        format: date-time
                        type: string
                    required:
                    - replicas
                    - time
                    type: object
                  replicas:
                    description: replicas is the fewest that it keeps now. It is unset
                      until its pods are ordered.
                    format: int32
                    type: integer
                  start:
                    format: date-time
                    type: string
                required:
                - end
                - name
                - start
                type: object
              fleetPolicy:
                description: fleetPolicy is the one that holds this object back, if
                  any does.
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
              history:
                description: history lets a restarted or newly elected loop keep the
                  windows and rate budgets.
                properties:
                  beforeEvent:
                    description: beforeEvent is the count that an event's factor multiplies.
                    properties:
                      replicas:
                        format: int32
                        type: integer
                      time:
                        format: date-time
                        type: string
                    required:
                    - replicas
                    - time
                    type: object
                  blindSince:
                    description: blindSince is when the scale-down window stopped
                      running for want of metrics.
                    format: date-time
                    type: string
                  failingSince:
                    description: failingSince is when a metric began to fail; spec.fallback
                      counts from it.
                    format: date-time
                    type: string
                  highs:
                    description: |-
                      highs are the running maxima of the scale-down window, oldest first. The last counts as
                      current until another loop takes over.
                    items:
                      description: Recommendation is a count and the last time that
                        the metrics asked for it.
                      properties:
                        replicas:
                          format: int32
                          type: integer
                        time:
                          format: date-time
                          type: string
                      required:
                      - replicas
                      - time
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  idleSince:
                    description: idleSince is when the workload became idle; spec.zero.cooldown
                      counts from it.
                    format: date-time
                    type: string
                  lows:
                    description: lows are the running minima of the scale-up window,
                      likewise.
                    items:
                      description: Recommendation is a count and the last time that
                        the metrics asked for it.
                      properties:
                        replicas:
                          format: int32
                          type: integer
                        time:
                          format: date-time
                          type: string
                      required:
                      - replicas
                      - time
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  series:
                    description: series has what the Object and External metrics are
                      compared with before a scale-down.
                    items:
                      description: SeriesHistory is a past reading of a metric, and
                        the loss of series that has been found since, if any.
                      properties:
                        loss:
                          description: loss is set while series are known to be missing.
                          properties:
                            pods:
                              description: pods names up to 20 Ready pods that have
                                no series.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            reason:
                              description: HoldReason is the reason of the condition
                                ScaleDownHeld.
                              type: string
                            since:
                              format: date-time
                              type: string
                          required:
                          - reason
                          - since
                          type: object
                        metric:
                          description: metric describes the metric, and source is
                            a digest of its query and backend.
                          type: string
                        milliValue:
                          format: int64
                          type: integer
                        readyPods:
                          description: readyPods is the most that the workload has
                            had since shortly before that.
                          format: int32
                          type: integer
                        settled:
                          description: settled is when a check last let the count
                            fall.
                          format: date-time
                          type: string
                        source:
                          type: string
                        time:
                          description: time is when the metric read at least milliValue
                            thousandths.
                          format: date-time
                          type: string
                      required:
                      - metric
                      - milliValue
                      - readyPods
                      - source
                      - time
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  steps:
                    description: steps are the recent scale writes, oldest first.
                      Each is recorded as unconfirmed before it is made.
                    items:
                      description: Step is one change of the replica count.
                      properties:
                        from:
                          format: int32
                          type: integer
                        time:
                          format: date-time
                          type: string
                        to:
                          format: int32
                          type: integer
                        unconfirmed:
                          description: unconfirmed is true until the target is seen
                            to have the new count.
                          type: boolean
                      required:
                      - from
                      - time
                      - to
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  targetUID:
                    description: targetUID is the workload that this history is about.
                    type: string
                type: object
              lastScaleTime:
                description: |-
                  lastScaleTime is the last time the HorizontalPodAutoscaler scaled the number of pods,
                  used by the autoscaler to control how often the number of pods is changed.
                format: date-time
                type: string
              lease:
                description: |-
                  lease is the namespace and name of the Lease of the loop that wrote this status. While
                  nobody holds that Lease, this status is not kept current.
                type: string
              maxReplicas:
                description: maxReplicas is the maximum in force, schedules and events
                  included.
                format: int32
                type: integer
              minReplicas:
                description: minReplicas is the minimum in force, schedules included.
                format: int32
                type: integer
              note:
                description: note says what to check while the state is NotRun.
                type: string
              objective:
                description: objective tells what spec.objective expects, and how
                  much of its budget is spent.
                properties:
                  account:
                    description: account lets a newly elected loop carry on with the
                      week's budget.
                    properties:
                      days:
                        description: days are oldest first.
                        items:
                          description: ObjectiveDay is one day of an account.
                          properties:
                            actualReplicaSeconds:
                              description: actualReplicaSeconds is what did run.
                              format: int64
                              type: integer
                            actualUnserved:
                              description: actualUnserved is the demand that the pods
                                which ran had no room for.
                              format: int64
                              type: integer
                            demand:
                              description: demand is all that was asked for in that
                                time.
                              format: int64
                              type: integer
                            replicaSeconds:
                              description: replicaSeconds is what the objective used
                                or, in a dry run, would have used.
                              format: int64
                              type: integer
                            seconds:
                              description: seconds is how much of the day was watched.
                              format: int64
                              type: integer
                            start:
                              description: start is midnight, UTC.
                              format: date-time
                              type: string
                            unknownSeconds:
                              description: unknownSeconds is the part of that time
                                in which the demand was an estimate.
                              format: int64
                              type: integer
                            unserved:
                              description: unserved is the demand that found no room
                                or, in a dry run, would have found none.
                              format: int64
                              type: integer
                          required:
                          - actualReplicaSeconds
                          - actualUnserved
                          - demand
                          - replicaSeconds
                          - seconds
                          - start
                          - unserved
                          type: object
                        maxItems: 7
                        type: array
                        x-kubernetes-list-type: atomic
                      debt:
                        description: debt is the demand that went unserved beyond
                          the aim, and has not been made up for.
                        format: int64
                        type: integer
                      dryRun:
                        description: dryRun is true if something else set the count
                          in these days.
                        type: boolean
                      fit:
                        description: fit is the forecast's weights, in a form that
                          only Bellows reads. With it a new leader forecasts as soon
                          as it has read the last week.
                        maxLength: 2048
                        type: string
                      forecasting:
                        description: forecasting is true if there was a forecast.
                          A new leader then keeps the count while it reads the history.
                        type: boolean
                      latency:
                        description: latency is what a latency objective has learned.
                        properties:
                          capacity:
                            anyOf:
                            - type: integer
                            - type: string
                            description: capacity is the most that a pod is taken
                              to carry within the objective, or 0.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          levels:
                            description: levels are in rising order of load.
                            items:
                              description: LoadLevel is what happened at one load
                                per pod. Older times count for less.
                              properties:
                                load:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: load is the mean for one pod.
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                misses:
                                  description: misses are those that were slow or
                                    failed.
                                  format: int64
                                  type: integer
                                requests:
                                  description: requests came in that time.
                                  format: int64
                                  type: integer
                                seconds:
                                  description: seconds is the time spent at it.
                                  format: int64
                                  type: integer
                              required:
                              - load
                              - misses
                              - requests
                              - seconds
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          limit:
                            anyOf:
                            - type: integer
                            - type: string
                            description: limit is the most that pods are given on
                              their way back to that capacity.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          template:
                            description: template is a digest of the pods' templates.
                            type: string
                        required:
                        - capacity
                        type: object
                      metric:
                        description: metric is the metric that this account is of.
                        type: string
                      pods:
                        description: pods is what the pods have been seen to serve.
                        properties:
                          ceiling:
                            anyOf:
                            - type: integer
                            - type: string
                            description: ceiling is the load per pod at which they
                              last levelled off.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          ceilingUntil:
                            description: ceilingUntil is when they may be given more
                              again.
                            format: date-time
                            type: string
                          clearLoad:
                            anyOf:
                            - type: integer
                            - type: string
                            description: clearLoad is the last total load at which
                              the pods had room to spare.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          served:
                            anyOf:
                            - type: integer
                            - type: string
                            description: served is the highest load per pod under
                              that template.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          template:
                            description: template is a digest of the pods' templates.
                            type: string
                        required:
                        - clearLoad
                        - served
                        type: object
                      queue:
                        description: queue is what a queue objective has learned.
                        properties:
                          basis:
                            description: 'basis is what that rests on: Unknown, Earlier,
                              AtLeast or Measured.'
                            type: string
                          kept:
                            description: kept is the count that is not gone under
                              meanwhile.
                            format: int32
                            type: integer
                          limitedSince:
                            description: limitedSince is set while more consumers
                              do not help.
                            format: date-time
                            type: string
                          measured:
                            description: measured is when consumers were last busy
                              enough to show it.
                            format: date-time
                            type: string
                          proven:
                            description: proven is the most consumers that have been
                              seen to work at about that rate.
                            format: int32
                            type: integer
                          rate:
                            anyOf:
                            - type: integer
                            - type: string
                            description: rate is the messages a second that one consumer
                              is taken to get through, or 0.
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          template:
                            description: template is a digest of the pods' templates.
                            type: string
                        required:
                        - basis
                        - rate
                        type: object
                      shortages:
                        description: shortages are the latest times in which the pods
                          were saturated, oldest first.
                        items:
                          description: Shortage is a time whose history shows only
                            what saturated pods served.
                          properties:
                            demand:
                              anyOf:
                              - type: integer
                              - type: string
                              description: demand is the estimate of the total load
                                in that time.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            minutes:
                              description: minutes is how long it lasted.
                              format: int32
                              type: integer
                            start:
                              description: start is when it began.
                              format: date-time
                              type: string
                          required:
                          - demand
                          - minutes
                          - start
                          type: object
                        maxItems: 20
                        type: array
                        x-kubernetes-list-type: atomic
                      source:
                        description: source is a digest of the query behind the metric.
                          An account of another query is not carried on.
                        type: string
                    required:
                    - metric
                    type: object
                  attainedPercent:
                    description: attainedPercent is the share of the last seven days'
                      requests or messages that were on time, such as 99.3.
                    type: string
                  budgetSpentPercent:
                    description: |-
                      budgetSpentPercent is how much of a week's allowed unserved demand the last seven days have
                      used. In a dry run it is what the objective would have used. It is unset until a minute has been watched.
                    format: int32
                    type: integer
                  capacity:
                    anyOf:
                    - type: integer
                    - type: string
                    description: capacity is how many requests a second one pod has
                      been found to carry within a latency objective, or how many
                      messages it gets through.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  capacityReason:
                    description: capacityReason says what that rests on.
                    type: string
                  ceiling:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      ceiling is the most that one pod is taken to serve. It is set only while that is less than
                      the capacity, because pods have been seen to serve no more, a container would reach its CPU limit, or the pods are new.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  demandUnknownSeconds:
                    description: |-
                      demandUnknownSeconds is how long in the last seven days the pods were, or may have been, saturated. The
                      metric then shows only what they served. If it is above 0, the unserved demand and the budget are estimates.
                    format: int64
                    type: integer
                  expectedLoad:
                    anyOf:
                    - type: integer
                    - type: string
                    description: expectedLoad is the median forecast of the highest
                      load before a pod ordered now could serve.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  headroom:
                    anyOf:
                    - type: integer
                    - type: string
                    description: headroom is the load that pods are kept for on top
                      of expectedLoad.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  headroomReason:
                    description: headroomReason says why the headroom is that much.
                    type: string
                  note:
                    description: note says where a latency objective is not read as
                      it is written, such as a threshold between two buckets.
                    type: string
                  rebalance:
                    description: rebalance is how long a queue's consumers have been
                      found to stop for when their number changes.
                    type: string
                  startup:
                    description: startup is the start-up time in use, given or learned.
                    type: string
                  summary:
                    description: summary says in words what was served and, in a dry
                      run, what would have been saved.
                    type: string
                  wait:
                    description: wait is an estimate of how long a queue's oldest
                      message has waited.
                    type: string
                required:
                - startup
                type: object
              observedGeneration:
                description: observedGeneration is the most recent generation observed
                  by this autoscaler.
                format: int64
                type: integer
              recentSteps:
                description: recentSteps are the last ten changes that this Autoscaler
                  made to the count, oldest first.
                items:
                  description: RecentStep is a change of the count that has taken
                    effect, and why it was made.
                  properties:
                    from:
                      format: int32
                      type: integer
                    reason:
                      type: string
                    time:
                      format: date-time
                      type: string
                    to:
                      format: int32
                      type: integer
                  required:
                  - from
                  - reason
                  - time
                  - to
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              reference:
                description: reference is the target's kind and name, for kubectl
                  get.
                type: string
              state:
                description: state is the one word that matters most about the Autoscaler,
                  for kubectl get.
                type: string
              targets:
                description: targets is each metric's value and target, for kubectl
                  get.
                type: string
            required:
            - desiredReplicas
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
