apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: none}]}
---
apiVersion: autoscaling.bellows.io/v1alpha1
kind: Autoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 20
  metrics:
  - type: Object
    object:
      describedObject: {apiVersion: v1, kind: Service, name: web}
      metric: {name: requests_per_second}
      target: {type: AverageValue, averageValue: "5"}
  behavior:
    # Five minutes by default, which is too long to watch.
    scaleDown: {stabilizationWindowSeconds: 15}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-ahead}
spec:
  selector: {matchLabels: {app: web-ahead}}
  template:
    metadata: {labels: {app: web-ahead}}
    spec: {containers: [{name: web, image: none}]}
---
apiVersion: autoscaling.bellows.io/v1alpha1
kind: Autoscaler
metadata: {name: web-ahead}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-ahead}
  maxReplicas: 20
  metrics:
  - type: Object
    object:
      describedObject: {apiVersion: v1, kind: Service, name: web}
      metric: {name: requests_per_second}
      target: {type: AverageValue, averageValue: "5"}
  objective: {capacity: "6", maxUnserved: "0.5%", startup: 25s}
  behavior:
    # Otherwise a new Autoscaler keeps its pods for five minutes.
    scaleDown: {stabilizationWindowSeconds: 0}
