apiVersion: v1
kind: Service
metadata:
  name: tercet-worker
spec:
  clusterIP: None
  # A name must resolve as soon as its pod exists; the coordinator tells for itself who is up.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tercet-worker}
  ports:
    - {name: control, port: 7101}
    - {name: shuffle, port: 7201}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tercet-worker
spec:
  serviceName: tercet-worker
  replicas: 3 # as many as the cluster file has workers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: tercet-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tercet-worker}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: tercet
          command: [tercet-worker, --config, /etc/tercet/cluster.yaml, --name, $(POD), --threads, "2"]
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: control, containerPort: 7101}
            - {name: shuffle, containerPort: 7201}
          readinessProbe:
            tcpSocket: {port: control}
            periodSeconds: 5
          # A frozen process still takes connections, so this one waits for an answer.
          livenessProbe:
            exec:
              command:
                - sh
                - -c
                - tercet-worker --config /etc/tercet/cluster.yaml --name "$POD" --check
            periodSeconds: 15
            timeoutSeconds: 10
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cluster, mountPath: /etc/tercet/cluster.yaml, subPath: cluster.yaml}
            - {name: keys, mountPath: /etc/tercet/worker.key, subPathExpr: $(POD).key}
            - {name: data, mountPath: /data, readOnly: true}
            - {name: spill, mountPath: /var/tmp}
      volumes:
        - name: cluster
          configMap: {name: tercet-cluster}
        - name: keys
          secret: {secretName: tercet-worker-keys, defaultMode: 288} # 0440
        - name: data
          persistentVolumeClaim: {claimName: tercet-data, readOnly: true}
        - name: spill
          emptyDir: {}
