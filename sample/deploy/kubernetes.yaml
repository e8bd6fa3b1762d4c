# The timings fit Troupe's defaults; doc/deploying.md says how.
apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter
data:
  troupe.toml: |
    [node]
    listen = ":9090"

    [services.greeter]
    http = ":8080"

    [services.greeter.settings]
    greeting = "Hello"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: greeter
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: greeter}
  template:
    metadata:
      labels: {app: greeter}
    spec:
      terminationGracePeriodSeconds: 35
      containers:
        - name: greeter
          image: registry.example/greeter:1
          command: [/usr/local/bin/greeter, --config, /etc/greeter/troupe.toml]
          ports:
            - {name: http, containerPort: 8080}
            - {name: node, containerPort: 9090}
          startupProbe:
            httpGet: {path: /readyz, port: node}
            periodSeconds: 1
            failureThreshold: 40
          readinessProbe:
            httpGet: {path: /readyz, port: node}
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: node}
            periodSeconds: 10
            failureThreshold: 3
          resources:
            requests: {cpu: "1", memory: 128Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
          volumeMounts:
            # The whole folder: a file mounted with subPath is never updated.
            - {name: config, mountPath: /etc/greeter, readOnly: true}
      volumes:
        - name: config
          configMap: {name: greeter}
---
apiVersion: v1
kind: Service
metadata:
  name: greeter
spec:
  selector: {app: greeter}
  ports:
    - {name: http, port: 80, targetPort: http}
