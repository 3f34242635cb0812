apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: hub
        namespace: rlctl
      spec:
        template:
          spec:
            tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
            initContainers:
              - name: learner
                image: rlctl:cuda
                resources:
                  requests: {memory: 4Gi}
                  limits: {nvidia.com/gpu: 1}
