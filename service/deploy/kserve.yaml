# Needs the Secret whytree (key: api-key), and the claim whytree-models with the model folder on it.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: credit
  annotations:
    # Knative would refuse the grace period. Newer KServe calls this mode Standard, and takes both.
    serving.kserve.io/deploymentMode: RawDeployment
spec:
  predictor:
    automountServiceAccountToken: false
    enableServiceLinks: false
    terminationGracePeriodSeconds: 40 # the drain, then 25 s for requests in flight
    securityContext:
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch # or each start would open the log's files to the group
    containers:
      - name: kserve-container
        image: whytree:0.2.0
        args: [serve, /mnt/models, --drain, "10"]
        env:
          # KServe mounts this at /mnt/models. It is the whole folder, since that has `languages`.
          - {name: STORAGE_URI, value: "pvc://whytree-models/"}
          - {name: PROTOCOL, value: v2}
          - name: WHYTREE_API_KEY
            valueFrom:
              secretKeyRef: {name: whytree, key: api-key}
          # To log decisions, which holds personal data, uncomment this:
          # - {name: WHYTREE_LOG_DECISIONS, value: /mnt/decisions}
          # For gRPC, uncomment this and the port named grpc:
          # - {name: WHYTREE_GRPC_PORT, value: "8081"}
        ports: # KServe's Service has the first as port 80, and any other under its own number
          - {name: http, containerPort: 8080, protocol: TCP}
          # - {name: grpc, containerPort: 8081, protocol: TCP}
        startupProbe:
          httpGet: {path: /v2/health/live, port: 8080}
          periodSeconds: 1
          failureThreshold: 120
        livenessProbe:
          httpGet: {path: /v2/health/live, port: 8080}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /v2/health/ready, port: 8080}
          periodSeconds: 5
          timeoutSeconds: 3
        resources:
          requests: {cpu: 500m, memory: 256Mi}
          limits: {cpu: "1", memory: 1Gi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
          - {name: tmp, mountPath: /tmp}
          - {name: decisions, mountPath: /mnt/decisions}
    volumes:
      - name: tmp
        emptyDir: {sizeLimit: 1Gi} # several workers keep a copy of each live model here
      - name: decisions
        persistentVolumeClaim: {claimName: credit-decisions}
---
# Deleting this claim, as `kubectl delete -f` of this file does, can delete the decision log.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: credit-decisions
spec:
  accessModes: [ReadWriteMany] # add a storageClassName if the default class cannot do this
  resources:
    requests: {storage: 10Gi}
