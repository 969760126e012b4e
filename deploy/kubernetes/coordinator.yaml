# A coordinator lasts for one command. This pod is a place to run them from, with kubectl exec.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tercet
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tercet}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tercet}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tercet
          image: tercet
          command: [sleep, infinity]
          workingDir: /data
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cluster, mountPath: /etc/tercet/cluster.yaml, subPath: cluster.yaml}
            - {name: key, mountPath: /etc/tercet/coordinator.key, subPath: coordinator.key}
            - {name: data, mountPath: /data, readOnly: true}
            - {name: spill, mountPath: /var/tmp}
      volumes:
        - name: cluster
          configMap: {name: tercet-cluster}
        - name: key
          secret: {secretName: tercet-coordinator-key, defaultMode: 288} # 0440
        - name: data
          persistentVolumeClaim: {claimName: tercet-data, readOnly: true}
        - name: spill
          emptyDir: {}
