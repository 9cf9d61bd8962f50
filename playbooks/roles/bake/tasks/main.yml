---
# Not the master's and the node's packages: installing those can generate keys.
- name: Install what the installer would
  ansible.builtin.import_role:
    name: packages
  vars:
    packages_wanted: "{{ [osc_platform_package] + osc_baked_packages }}"

# It stays in memory. The copy module would stage it on the disk that becomes the image.
- name: Lend Docker the registry's login
  ansible.builtin.shell:
    cmd: umask 077 && mkdir -p /run/osc-docker && cat >/run/osc-docker/config.json
    stdin: "{{ bake_login | to_json }}"
  vars:
    bake_login: "{{ lookup('ansible.builtin.file', osc_files ~ '/docker/config.json') | from_json }}"
  when: bake_login | length > 0
  changed_when: true
  no_log: true

# A cluster's Docker starts on an empty volume, so the images wait in an archive.
- name: Pull and save the container images # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    version=$(rpm --query --queryformat '%{VERSION}' {{ osc_platform_package | quote }})
    export DOCKER_CONFIG=/run/osc-docker
    systemctl start docker
    for image in {{ osc_container_images | map('quote') | join(' ') }}; do
      image=${image/\$version/$version}
      docker pull "$image" >&2
      images="$images $image"
    done
    mkdir -p {{ osc_saved_images | dirname }}
    docker save --output={{ osc_saved_images }} $images
    rm -rf $DOCKER_CONFIG
    echo "$version"
  register: bake_pulled
  changed_when: true

- name: Try a container
  ansible.builtin.include_role:
    name: container_trial
  vars:
    container_trial_version: "{{ bake_pulled.stdout }}"
  when: osc_trial_image != ''

- name: Empty Docker's storage # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    systemctl stop docker
    rm -rf /var/lib/docker/*
  changed_when: true

- name: List the packages # noqa: command-instead-of-module
  ansible.builtin.command: rpm --query --all
  register: bake_installed
  changed_when: false

- name: Hand the list back
  ansible.builtin.set_stats:
    data:
      packages: "{{ bake_installed.stdout_lines }}"
