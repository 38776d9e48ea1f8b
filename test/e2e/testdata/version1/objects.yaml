# What format version 1 stored, as kubectl printed it. Never edit it.
apiVersion: v1
items:
- apiVersion: autoscaling.bellows.io/v1alpha1
  kind: Autoscaler
  metadata:
    creationTimestamp: "2026-12-29T04:02:10Z"
    generation: 1
    name: blind
    namespace: shop
  spec:
    fallback:
      after: 1h
      replicas: 3
    maxReplicas: 9
    metrics:
    - external:
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: gone
        target:
          averageValue: "10"
          type: AverageValue
      type: External
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: blind
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T04:02:10Z"
      message: the target's count can be read
      reason: SucceededGetScale
      status: "True"
      type: AbleToScale
    - lastTransitionTime: "2026-12-29T04:02:10Z"
      message: 'cannot read backlog{queue=gone}: the metrics API returned no value'
      reason: FailedGetExternalMetric
      status: "False"
      type: ScalingActive
    currentMetrics:
    - type: ""
    currentReplicas: 1
    decision:
      adjustments:
      - message: a metric is failing, so the count is held
        reason: MetricsFailing
        replicas: 1
      metrics:
      - error: the metrics API returned no value
        name: backlog{queue=gone}
        target: "10"
      time: "2026-12-29T04:02:12Z"
    desiredReplicas: 1
    history:
      blindSince: "2026-12-29T04:02:10.435543Z"
      failingSince: "2026-12-29T04:02:10.439419Z"
      highs:
      - replicas: 1
        time: "2026-12-29T04:02:10.435543Z"
      lows:
      - replicas: 1
        time: "2026-12-29T04:02:10.435543Z"
      targetUID: 924a4677-302b-4c8f-8238-12d37df9e4a6
    maxReplicas: 9
    minReplicas: 1
    observedGeneration: 1
    reference: Deployment/blind
    targets: <unknown>/10 (avg)
- apiVersion: autoscaling.bellows.io/v1alpha1
  kind: Autoscaler
  metadata:
    creationTimestamp: "2026-12-29T04:02:10Z"
    generation: 1
    name: held
    namespace: shop
  spec:
    behavior:
      scaleDown:
        stabilizationWindowSeconds: 3600
      scaleUp:
        policies:
        - periodSeconds: 1800
          type: Pods
          value: 4
        selectPolicy: Max
        stabilizationWindowSeconds: 5
    maxReplicas: 9
    metrics:
    - external:
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: mail
        target:
          averageValue: "10"
          type: AverageValue
      type: External
    minReplicas: 1
    mode: Active
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: held
    schedules:
    - end: 0 6 1 1 *
      maxReplicas: 8
      minReplicas: 2
      name: newyear
      start: 0 0 1 1 *
      timeZone: Europe/Berlin
    syncPeriod: 1s
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T04:02:10Z"
      message: the 1h0m0s scale-down window holds the count at 4
      reason: ScaleDownStabilized
      status: "True"
      type: AbleToScale
    - lastTransitionTime: "2026-12-29T04:02:12Z"
      message: the count is computed from backlog{queue=mail}
      reason: ValidMetricFound
      status: "True"
      type: ScalingActive
    - lastTransitionTime: "2026-12-29T04:02:12Z"
      message: the desired count is within the limits
      reason: DesiredWithinRange
      status: "False"
      type: ScalingLimited
    currentMetrics:
    - external:
        current:
          averageValue: "5"
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: mail
      type: External
    currentReplicas: 4
    decision:
      adjustments:
      - message: the 1h0m0s scale-down window holds the count at 4
        reason: ScaleDownStabilized
        replicas: 4
      metrics:
      - arithmetic: 20 in all / 10 = 2.00, rounded up to 2
        name: backlog{queue=mail}
        proposal: 2
        target: "10"
        value: "5"
        won: true
      scaleDownAt: "2026-12-29T05:02:19Z"
      time: "2026-12-29T04:02:20Z"
    desiredReplicas: 4
    history:
      highs:
      - replicas: 4
        time: "2026-12-29T04:02:19.002038Z"
      - replicas: 2
        time: "2026-12-29T04:02:20.001299Z"
      lows:
      - replicas: 2
        time: "2026-12-29T04:02:20.001299Z"
      steps:
      - from: 1
        time: "2026-12-29T04:02:16.020361Z"
        to: 4
      targetUID: 8756ef7e-ff84-40d8-8394-614e740df529
    lastScaleTime: "2026-12-29T04:02:16Z"
    maxReplicas: 9
    minReplicas: 1
    observedGeneration: 1
    reference: Deployment/held
    targets: 5/10 (avg)
- apiVersion: autoscaling.bellows.io/v1alpha1
  kind: Autoscaler
  metadata:
    creationTimestamp: "2026-12-29T04:02:10Z"
    generation: 1
    name: idle
    namespace: shop
  spec:
    behavior:
      scaleDown:
        stabilizationWindowSeconds: 3
    maxReplicas: 9
    metrics:
    - external:
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: print
        target:
          averageValue: "10"
          type: AverageValue
      type: External
    minReplicas: 0
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: idle
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T04:02:10Z"
      message: no window holds the count back
      reason: ReadyForNewScale
      status: "True"
      type: AbleToScale
    - lastTransitionTime: "2026-12-29T04:02:12Z"
      message: the count is computed from backlog{queue=print}
      reason: ValidMetricFound
      status: "True"
      type: ScalingActive
    - lastTransitionTime: "2026-12-29T04:02:12Z"
      message: the desired count is within the limits
      reason: DesiredWithinRange
      status: "False"
      type: ScalingLimited
    - lastTransitionTime: "2026-12-29T04:02:16Z"
      message: the workload was scaled to zero, and will be scaled up again on demand
      reason: ScaledToZero
      status: "True"
      type: ScaledToZero
    currentMetrics:
    - external:
        current:
          averageValue: "0"
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: print
      type: External
    decision:
      metrics:
      - arithmetic: 0 in all / 10 = 0.00, rounded up to 0
        name: backlog{queue=print}
        proposal: 0
        target: "10"
        value: "0"
        won: true
      time: "2026-12-29T04:02:18Z"
    desiredReplicas: 0
    history:
      highs:
      - replicas: 0
        time: "2026-12-29T04:02:18.002694Z"
      lows:
      - replicas: 0
        time: "2026-12-29T04:02:18.002694Z"
      steps:
      - from: 1
        time: "2026-12-29T04:02:16.024045Z"
        to: 0
      targetUID: 4aa1cec9-e3a2-4ae2-a4b0-c3e4d4c3409e
    lastScaleTime: "2026-12-29T04:02:16Z"
    maxReplicas: 9
    minReplicas: 0
    observedGeneration: 1
    reference: Deployment/idle
    targets: 0/10 (avg)
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    annotations:
      autoscaling.bellows.io/history: '{"targetUID":"833751aa-45ee-4087-a894-aaf22d89fd40","highs":[{"replicas":4,"time":"2026-12-29T04:02:18.002254Z"},{"replicas":2,"time":"2026-12-29T04:02:20.001459Z"}],"lows":[{"replicas":2,"time":"2026-12-29T04:02:20.001459Z"}],"steps":[{"from":1,"to":4,"time":"2026-12-29T04:02:16.012994Z"}]}'
    creationTimestamp: "2026-12-29T04:02:10Z"
    name: plain
    namespace: shop
  spec:
    behavior:
      scaleDown:
        policies:
        - periodSeconds: 15
          type: Percent
          value: 100
        selectPolicy: Max
        stabilizationWindowSeconds: 3600
      scaleUp:
        policies:
        - periodSeconds: 1800
          type: Pods
          value: 4
        selectPolicy: Max
        stabilizationWindowSeconds: 5
    maxReplicas: 9
    metrics:
    - external:
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: mail
        target:
          averageValue: "10"
          type: AverageValue
      type: External
    minReplicas: 1
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: plain
  status:
    conditions:
    - lastTransitionTime: "2026-12-29T04:02:10Z"
      message: the 1h0m0s scale-down window holds the count at 4
      reason: ScaleDownStabilized
      status: "True"
      type: AbleToScale
    - lastTransitionTime: "2026-12-29T04:02:12Z"
      message: the count is computed from backlog{queue=mail}
      reason: ValidMetricFound
      status: "True"
      type: ScalingActive
    - lastTransitionTime: "2026-12-29T04:02:12Z"
      message: the desired count is within the limits
      reason: DesiredWithinRange
      status: "False"
      type: ScalingLimited
    currentMetrics:
    - external:
        current:
          averageValue: "5"
        metric:
          name: backlog
          selector:
            matchLabels:
              queue: mail
      type: External
    currentReplicas: 4
    desiredReplicas: 4
    lastScaleTime: "2026-12-29T04:02:16Z"
kind: List
metadata:
  resourceVersion: ""
