# KServe puts what STORAGE_URI names at /mnt/models. Needs the Secret whytree (key: api-key).
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: credit
spec:
  predictor:
    automountServiceAccountToken: false
    enableServiceLinks: false
    containers:
      - name: kserve-container
        image: whytree:0.1.0
        args: [serve, /mnt/models, --drain, "10"]
        env:
          - {name: STORAGE_URI, value: "pvc://whytree-models/credit"}
          - {name: PROTOCOL, value: v2}
          - name: WHYTREE_API_KEY
            valueFrom:
              secretKeyRef: {name: whytree, key: api-key}
        ports:
          - {containerPort: 8080, protocol: TCP}
        readinessProbe:
          httpGet: {path: /v2/health/ready, port: 8080}
        resources:
          requests: {cpu: 500m, memory: 256Mi}
          limits: {cpu: "1", memory: 1Gi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
