# What a Dockerfile or a dev container is built on. It goes on top of the docker image.
name: container-builder
packages: [patchelf]
npm: ["@devcontainers/cli@0.91.0"]
files:
  - path: /opt/vmrun/container/
    source: tools
