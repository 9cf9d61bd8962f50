---
# curl, since RHEL 7.1's Python cannot name the server in a TLS handshake.
- name: Probe the download sources # noqa: command-instead-of-module
  ansible.builtin.shell:
    cmd: >-
      {% for url in item.urls %}
      curl --silent --show-error --location --max-time 30 --output /dev/null
      {{ '--insecure' if item.any_reply else '--fail' }} {{ url | quote }} ||
      {% endfor %}
      { echo {{ (item.setting ~ ': cannot fetch ' ~ item.urls[0]) | quote }} >&2; exit 1; }
    creates: "{{ item.unless or omit }}"
  loop: "{{ osc_sources }}"
  loop_control:
    label: "{{ item.urls[0] }}"
  changed_when: false

- name: Write the user's own repos
  ansible.builtin.template:
    src: osc.repo.j2
    dest: /etc/yum.repos.d/osc.repo
    mode: "0644"

# One dead repo fails every yum command. An empty file stays so when its package is updated.
- name: Set aside CentOS 7's own repos, whose mirrors are gone
  ansible.builtin.shell: |
    for file in $(grep -ls '^mirrorlist=http://mirrorlist.centos.org' /etc/yum.repos.d/*.repo); do
      mv --verbose "$file" "$file.before-osc" && : >"$file" || exit
    done
  when: osc_repos | length > 0
  register: sources_set_aside
  changed_when: sources_set_aside.stdout != ''

- name: Subscribe
  ansible.builtin.include_tasks: subscribe.yml
  when: osc_subscription.wanted
