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
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: whytree
          image: whytree:0.1.0
          args: [serve, /mnt/models, --drain, "10"]
          env:
            - name: WHYTREE_API_KEY
              valueFrom:
                secretKeyRef: {name: whytree, key: api-key}
          ports:
            - {name: http, containerPort: 8080}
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
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: whytree-models, readOnly: true}
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: whytree
spec:
  selector: {app: whytree}
  ports:
    - {name: http, port: 80, targetPort: http}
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
