# Makes the schema, or brings it up to date while no instance runs.
apiVersion: batch/v1
kind: Job
metadata:
  name: orderd-migrate
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: migrate
          image: orderd:local
          args: [migrate]
          envFrom:
            - secretRef: { name: orderd }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
