---
# One dead repo fails every yum command. An empty file stays so when its package is updated.
# yum also stops at the first key that it cannot read, and neither system has the other's.
- name: Set aside CentOS 7's own repos, whose mirrors are gone
  ansible.builtin.shell: |
    for file in $(grep -ls '^mirrorlist=http://mirrorlist.centos.org' /etc/yum.repos.d/*.repo); do
      mv --verbose "$file" "$file.before-osc" >&2 && : >"$file" || exit
    done
    for key in {{ osc_system_keys | map('quote') | join(' ') }}; do
      if [ -e "$key" ]; then echo "file://$key"; fi
    done
  when: osc_repos | length > 0
  register: sources_system_keys
  changed_when: sources_system_keys.stderr != ''

- name: Write the user's own repos
  ansible.builtin.template:
    src: osc.repo.j2
    dest: /etc/yum.repos.d/osc.repo
    mode: "0644"

- name: Subscribe
  ansible.builtin.include_tasks: subscribe.yml
  when: osc_subscription.wanted

# The program comes by standard input, in one step with the registry's login.
- name: Probe the download sources
  ansible.builtin.command:
    argv: [/usr/bin/python, -B, -c, "{{ lookup('ansible.builtin.file', 'run_probe.py') }}"]
    stdin: "{{ sources_request | to_json }}"
    expand_argument_vars: false
  vars:
    sources_modules: [docker_host, probe, programs, registry, repos, web]
    sources_request:
      modules: "{{ sources_modules | zip(query('ansible.builtin.file',
        *sources_modules | map('regex_replace', '(.+)', 'probe/\\1.py'))) | list }}"
      sources: "{{ osc_sources }}"
      saved_images: "{{ osc_saved_images }}"
      install_record: /var/lib/osc/phases/install
      docker_config: "{{ lookup('ansible.builtin.file', osc_files ~ '/docker/config.json') | from_json }}"
  register: sources_probe
  changed_when: sources_probe.rc == 0 and (sources_probe.stdout | from_json).changed
