# Needs the Secret whytree (key: api-key), and the claim whytree-models with the model folder on it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: whytree
spec:
  selector:
    matchLabels: {app: whytree}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: whytree}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # or the Service below would set WHYTREE_PORT to a URL
      terminationGracePeriodSeconds: 40 # the drain, then 25 s for requests in flight
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch # or each start would open the log's files to the group
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: whytree
          image: whytree:0.2.0
          args: [serve, /mnt/models, --drain, "10"]
          env:
            - name: WHYTREE_API_KEY
              valueFrom:
                secretKeyRef: {name: whytree, key: api-key}
            # To log decisions, which holds personal data, uncomment this:
            # - {name: WHYTREE_LOG_DECISIONS, value: /mnt/decisions}
            # For gRPC, uncomment this and the two ports named grpc:
            # - {name: WHYTREE_GRPC_PORT, value: "8081"}
          ports:
            - {name: http, containerPort: 8080}
            # - {name: grpc, containerPort: 8081}
          startupProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /mnt/models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: decisions, mountPath: /mnt/decisions}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: whytree-models, readOnly: true}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi} # several workers keep a copy of each live model here
        - name: decisions
          persistentVolumeClaim: {claimName: whytree-decisions}
---
apiVersion: v1
kind: Service
metadata:
  name: whytree
spec:
  selector: {app: whytree}
  ports:
    - {name: http, port: 80, targetPort: http}
    # - {name: grpc, port: 8081, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: whytree
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: whytree}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
# Deleting this claim, as `kubectl delete -f` of this file does, can delete the decision log.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: whytree-decisions
spec:
  accessModes: [ReadWriteMany] # add a storageClassName if the default class cannot do this
  resources:
    requests: {storage: 10Gi}
