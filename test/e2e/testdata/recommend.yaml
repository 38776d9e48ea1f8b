# The workloads of TestRecommend. No controller runs, so the two pods are written out.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: migrate, image: none}, {name: proxy, image: none, restartPolicy: Always}]
      containers: [{name: app, image: none, resources: {requests: {cpu: "1", memory: 1Gi}}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-7c9d8b6f54
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: a, controller: true}]
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: none}]}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-7c9d8b6f54-x2x2x
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7c9d8b6f54, uid: b, controller: true}]
spec:
  initContainers: [{name: migrate, image: none}, {name: proxy, image: none, restartPolicy: Always}]
  containers: [{name: app, image: none, resources: {requests: {cpu: "1", memory: 1Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-api}
spec:
  selector: {matchLabels: {app: web-api}}
  template:
    metadata: {labels: {app: web-api}}
    spec: {containers: [{name: app, image: none, resources: {requests: {cpu: 200m}}}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web-api}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-api}, maxReplicas: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: young}
spec:
  selector: {matchLabels: {app: young}}
  template: {metadata: {labels: {app: young}}, spec: {containers: [{name: app, image: none}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, uid: c, controller: true}]
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: none}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: app, image: none}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: "0 3 * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: none}]}}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: shard.live
  ownerReferences: [{apiVersion: example.com/v1, kind: Cache, name: main, uid: d, controller: true}]
spec: {containers: [{name: app, image: none, resources: {requests: {cpu: 100m, memory: 128Mi}}}]}
