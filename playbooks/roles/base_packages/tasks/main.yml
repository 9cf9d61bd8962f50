---
- name: Read yum's settings
  ansible.builtin.slurp:
    src: /etc/yum.conf
  register: base_packages_yum_conf

- name: Keep out what is too new for the release
  ansible.builtin.lineinfile:
    path: /etc/yum.conf
    regexp: ^exclude\s*=
    insertafter: ^\[main\]
    line: exclude={{ (base_packages_excluded.split() + osc_excluded_packages) | unique | join(' ') }}
  vars:
    base_packages_excluded: >-
      {{ base_packages_yum_conf.content | b64decode | regex_findall('(?m)^exclude *=(.*)') | join(' ') }}

- name: Install the release's packages
  ansible.builtin.import_role:
    name: packages
  vars:
    packages_wanted: "{{ osc_packages }}"

- name: Look for NetworkManager and firewalld # noqa: command-instead-of-module
  ansible.builtin.command: rpm --query --queryformat '%{NAME}\n' NetworkManager firewalld
  register: base_packages_unwanted
  changed_when: false
  failed_when: false

- name: Turn off NetworkManager and firewalld
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: stopped
    enabled: false
  loop: "{{ ['NetworkManager', 'firewalld'] | intersect(base_packages_unwanted.stdout_lines) }}"

- name: Replace NetworkManager
  when: "'NetworkManager' in base_packages_unwanted.stdout_lines"
  block:
    # NetworkManager took its DHCP client with it, so the lease would run out.
    - name: Hand the interfaces to the network service
      ansible.builtin.systemd_service:
        name: network
        state: restarted
        enabled: true

    - name: Remove NetworkManager # noqa: command-instead-of-module
      ansible.builtin.command: yum --assumeyes --quiet remove NetworkManager
      changed_when: true
