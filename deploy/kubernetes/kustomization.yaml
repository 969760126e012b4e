# Three workers and a pod to run queries from; see docs/guide/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [workers.yaml, coordinator.yaml]
images:
  - name: tercet
    newName: registry.example.com/tercet
    newTag: 0.1.0
configMapGenerator:
  - name: tercet-cluster
    files: [config/cluster.yaml]
secretGenerator:
  - name: tercet-coordinator-key
    files: [config/coordinator.key]
  - name: tercet-worker-keys
    files:
      - config/tercet-worker-0.key
      - config/tercet-worker-1.key
      - config/tercet-worker-2.key
