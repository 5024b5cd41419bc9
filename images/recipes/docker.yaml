# Debian's Docker Engine, with Compose and buildx.
packages: [docker.io, docker-cli, docker-buildx, docker-compose, jq]
files:
  - path: /usr/local/libexec/docker-runtime/runc
    source: docker/runc.sh
    mode: 755
  - path: /usr/local/libexec/docker-runtime/merge-settings
    source: docker/merge-settings.sh
    mode: 755
  # Also read by `service docker restart`, which starts with no variables.
  - path: /etc/default/docker
    content: |
      export PATH=/usr/local/libexec/docker-runtime:$PATH
      export SSL_CERT_FILE=/run/vmrun/network/ca.pem
      [ ! -w /run ] || merge-settings
      DOCKER_OPTS=--config-file=/run/docker-daemon.json
run:
  - |
    usermod --append --groups docker agent
    # Without such a line, `service docker start` would mount the first version's controllers.
    echo 'cgroup2 /sys/fs/cgroup cgroup2 noauto 0 0' >>/etc/fstab
services:
  docker:
    run: |
      . /etc/default/docker
      # Containers inherit this limit.
      ulimit -n "$(ulimit -Hn)"
      # `service docker` looks for that file.
      start() { sh -c 'echo $$ >/run/docker-ssd.pid && exec dockerd "$@"' sh $DOCKER_OPTS; }
      # dockerd gives containerd 15 s, which is too little for a first start on a busy machine.
      start || start
    # The socket comes early, and holds a request until the daemon is ready.
    ready: test -S /run/docker.sock && curl -fsS --unix-socket /run/docker.sock http://localhost/_ping
    timeout: 5m
