---
# docker-selinux 1.8 and 1.9 clash with the policy of RHEL 7.3 and later, and yum does not say so.
# Containers then depend on that policy's own rules for them, so one is tried before it matters.
- name: Start a container under SELinux # noqa: command-instead-of-module
  ansible.builtin.shell: |
    [ "$(getenforce 2>/dev/null)" = Enforcing ] || exit 0
    set -e
    image={{ osc_trial_image | replace('$version', container_trial_version) | quote }}
    if ! systemctl is-active docker >/dev/null; then
      systemctl start docker
      trap 'systemctl stop docker' EXIT
    fi
    # The node may have a login that this client lacks. The probe has already asked for the image.
    docker inspect "$image" >/dev/null 2>&1 || docker pull "$image" >/dev/null || exit 0
    docker rm --force osc-trial >/dev/null 2>&1 || true
    docker run --detach --net=none --name=osc-trial "$image" >/dev/null && sleep 0.5 || true
    running=$(docker inspect --format='{% raw %}{{.State.Running}}{% endraw %}' osc-trial) || true
    [ "$running" = true ] || docker logs osc-trial >&2 || true
    docker rm --force osc-trial >/dev/null || true
    [ "$running" = true ] || {
      echo "Docker cannot run $image here. If 'ausearch -m avc' shows a denial," \
        "use an image of RHEL 7.2, with repos that hold nothing later." >&2
      exit 1
    }
  changed_when: false
