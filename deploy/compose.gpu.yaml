# docker compose -f compose.yaml -f deploy/compose.gpu.yaml up
# Apart from compose.yaml, since the reservation fails on a host with no NVIDIA GPU.
services:
  learner:
    image: rlctl:cuda
    build:
      args: {TORCH: cuda}
    environment:
      RLCTL_DEVICE: cuda # With no card that works, the learner fails instead of training on the CPU.
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  replay: # Builds the small image, which the others keep.
    build: {context: ., dockerfile: deploy/Dockerfile, args: {PACKAGES: "${RLCTL_PACKAGES:-}"}}
