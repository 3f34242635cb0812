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
                env:
                  # With no card that works, the learner fails instead of training on the CPU.
                  - {name: RLCTL_DEVICE, value: cuda}
                  # GKE mounts the driver's libraries there, and does not tell the linker.
                  - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
                resources:
                  requests: {memory: 4Gi}
                  limits: {nvidia.com/gpu: 1}
