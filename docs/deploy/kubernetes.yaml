# One stormtop for the engines of a namespace: kubectl apply -n NAMESPACE -f kubernetes.yaml
# No image is published. Build one as docs/setup.md says, and put its name below.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stormtop
---
# From inside the cluster it scrapes pods at their own addresses, so it needs no pods/proxy.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stormtop
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stormtop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stormtop}
subjects:
  - {kind: ServiceAccount, name: stormtop}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stormtop
spec:
  replicas: 1 # a second would repeat every alert
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: stormtop}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stormtop}
    spec:
      serviceAccountName: stormtop
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stormtop
          image: stormtop:VERSION-amd64
          args: [serve, --kube, --listen, ":9858", --record, /var/lib/stormtop, --keep, 24h]
          ports:
            - {name: http, containerPort: 9858}
          readinessProbe:
            httpGet: {path: /metrics, port: http}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: recordings, mountPath: /var/lib/stormtop}
      volumes:
        # With a persistentVolumeClaim here, recordings outlive the pod.
        - {name: recordings, emptyDir: {}}
---
# Scrape it as the job "stormtop", which alerts.yml expects.
apiVersion: v1
kind: Service
metadata:
  name: stormtop
  labels: {app.kubernetes.io/name: stormtop}
spec:
  selector: {app.kubernetes.io/name: stormtop}
  ports:
    - {name: http, port: 9858, targetPort: http}
