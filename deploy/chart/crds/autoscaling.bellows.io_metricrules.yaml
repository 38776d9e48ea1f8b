---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: metricrules.autoscaling.bellows.io
spec:
  group: autoscaling.bellows.io
  names:
    kind: MetricRule
    listKind: MetricRuleList
    plural: metricrules
    singular: metricrule
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.summary
      name: Metrics
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          MetricRule holds a team's own rules. They are served in its namespace only, and read only that
          namespace's series and those that the rule file's tenants policy shares.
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
            description: MetricRuleSpec has rules as the rule file has them.
            properties:
              externalRules:
                description: externalRules give external metrics.
                items:
                  description: Rule leads from series to metrics.
                  properties:
                    backend:
                      description: backend names an entry of the rule file's backends;
                        the default backend if unset.
                      maxLength: 253
                      type: string
                    default:
                      description: default is the value of an object that exists and
                        has no series.
                      type: number
                    defaultIf:
                      description: defaultIf is the template of a query that must
                        have a result for default to apply.
                      maxLength: 65536
                      type: string
                    metricsQuery:
                      description: metricsQuery is the template of the query, with
                        << and >> as delimiters.
                      maxLength: 65536
                      type: string
                    name:
                      description: name derives a metric's name from a series' name.
                      properties:
                        as:
                          description: as is the metric's name, in which ${1} is the
                            regex's first group.
                          maxLength: 1024
                          type: string
                        matches:
                          description: matches is a regex for the series' name.
                          maxLength: 1024
                          type: string
                      type: object
                    onNaN:
                      description: onNaN is zero, the default, or missing.
                      maxLength: 16
                      type: string
                    resources:
                      description: resources says which labels name which objects.
                        The namespace needs no entry.
                      properties:
                        namespaced:
                          description: namespaced is accepted so that a rule can be
                            copied from the rule file. It lifts no confinement.
                          type: boolean
                        overrides:
                          additionalProperties:
                            description: RuleResource names a Kubernetes resource.
                            properties:
                              group:
                                maxLength: 253
                                type: string
                              resource:
                                maxLength: 253
                                type: string
                            required:
                            - resource
                            type: object
                          description: overrides maps single labels.
                          maxProperties: 32
                          type: object
                        template:
                          description: template gives the label of any resource, such
                            as <<.Resource>>.
                          maxLength: 1024
                          type: string
                      type: object
                    seriesFilters:
                      description: seriesFilters narrow the series by name.
                      items:
                        description: SeriesFilter is a regex that a series' name must
                          match, or must not.
                        properties:
                          is:
                            maxLength: 1024
                            type: string
                          isNot:
                            maxLength: 1024
                            type: string
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    seriesQuery:
                      description: seriesQuery selects the series.
                      maxLength: 65536
                      type: string
                  required:
                  - metricsQuery
                  - seriesQuery
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              rules:
                description: rules give custom metrics, which describe objects.
                items:
                  description: Rule leads from series to metrics.
                  properties:
                    backend:
                      description: backend names an entry of the rule file's backends;
                        the default backend if unset.
                      maxLength: 253
                      type: string
                    default:
                      description: default is the value of an object that exists and
                        has no series.
                      type: number
                    defaultIf:
                      description: defaultIf is the template of a query that must
                        have a result for default to apply.
                      maxLength: 65536
                      type: string
                    metricsQuery:
                      description: metricsQuery is the template of the query, with
                        << and >> as delimiters.
                      maxLength: 65536
                      type: string
                    name:
                      description: name derives a metric's name from a series' name.
                      properties:
                        as:
                          description: as is the metric's name, in which ${1} is the
                            regex's first group.
                          maxLength: 1024
                          type: string
                        matches:
                          description: matches is a regex for the series' name.
                          maxLength: 1024
                          type: string
                      type: object
                    onNaN:
                      description: onNaN is zero, the default, or missing.
                      maxLength: 16
                      type: string
                    resources:
                      description: resources says which labels name which objects.
                        The namespace needs no entry.
                      properties:
                        namespaced:
                          description: namespaced is accepted so that a rule can be
                            copied from the rule file. It lifts no confinement.
                          type: boolean
                        overrides:
                          additionalProperties:
                            description: RuleResource names a Kubernetes resource.
                            properties:
                              group:
                                maxLength: 253
                                type: string
                              resource:
                                maxLength: 253
                                type: string
                            required:
                            - resource
                            type: object
                          description: overrides maps single labels.
                          maxProperties: 32
                          type: object
                        template:
                          description: template gives the label of any resource, such
                            as <<.Resource>>.
                          maxLength: 1024
                          type: string
                      type: object
                    seriesFilters:
                      description: seriesFilters narrow the series by name.
                      items:
                        description: SeriesFilter is a regex that a series' name must
                          match, or must not.
                        properties:
                          is:
                            maxLength: 1024
                            type: string
                          isNot:
                            maxLength: 1024
                            type: string
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    seriesQuery:
                      description: seriesQuery selects the series.
                      maxLength: 65536
                      type: string
                  required:
                  - metricsQuery
                  - seriesQuery
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default:
              summary: (no status yet; Bellows writes none outside autoscaler.namespaces)
            description: MetricRuleStatus says what the rules give, and what is wrong
              with them.
            properties:
              conditions:
                description: conditions has Ready.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              findings:
                description: findings are those of bellows check.
                items:
                  description: RuleFinding is a mistake, or a likely one.
                  properties:
                    cause:
                      description: cause says what is wrong.
                      type: string
                    fix:
                      description: fix says what to do.
                      type: string
                    rule:
                      description: rule is the rule's place in the spec, such as rules[0].
                      type: string
                    severity:
                      description: severity is error or warning.
                      type: string
                  required:
                  - cause
                  - severity
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              metrics:
                description: metrics are the first 100 that are served.
                items:
                  description: ServedMetric is a metric that a MetricRule gives.
                  properties:
                    name:
                      description: name is what an HPA or an Autoscaler calls the
                        metric.
                      type: string
                    query:
                      description: query is the PromQL that is sent for it, here for
                        an object named NAME and with no selector.
                      type: string
                    resource:
                      description: resource is what a custom metric describes, such
                        as pods. An external metric has none.
                      type: string
                    rule:
                      description: rule is the rule that gives it, such as rules[0].
                      type: string
                  required:
                  - name
                  - rule
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation that this status
                  is about.
                format: int64
                type: integer
              summary:
                description: summary names the first few metrics, for kubectl get.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
