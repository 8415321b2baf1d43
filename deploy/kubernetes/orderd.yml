# orderd on a MySQL and a Redis that you provide. docs/operating.md has the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orderd
spec:
  replicas: 2
  selector:
    matchLabels: { app: orderd }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: orderd }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would look like orderd's own settings.
      terminationGracePeriodSeconds: 45 # The delay below, and then 30 s for requests to finish.
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: orderd }
      containers:
        - name: orderd
          image: orderd:local
          envFrom:
            - secretRef: { name: orderd }
          env:
            # A pod that needs a newer schema fails to start, and the old ones carry on until you run migrate.yml.
            - { name: ORDERD_MIGRATE, value: "false" }
            - { name: ORDERD_SHUTDOWN_DELAY, value: 10s }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 3
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: statements, mountPath: /tmp }
      volumes:
        - { name: statements, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: orderd
spec:
  selector: { app: orderd }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orderd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: orderd }
