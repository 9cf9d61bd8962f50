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

- name: Give the network to the service that the release needs # noqa: command-instead-of-module risky-shell-pipe
  ansible.builtin.shell: |
    set -e
    turn_off() {
      if systemctl is-active $1 || systemctl is-enabled $1; then systemctl stop $1; systemctl disable $1; echo changed; fi
    }
    if rpm --query --quiet firewalld; then turn_off firewalld; fi
    {% if osc_network_manager %}
    # Cloud images tend to keep it away from the interfaces, or from resolv.conf.
    held=$(grep -ilsE '^(NM_CONTROLLED=.?no|dns *= *none)' /etc/sysconfig/network-scripts/ifcfg-* /etc/NetworkManager/conf.d/* || true)
    if [ "$held" ] || ! systemctl is-active NetworkManager || ! systemctl is-enabled NetworkManager; then
      [ -z "$held" ] || sed -i -E '/^(NM_CONTROLLED=|dns *= *none)/d' $held
      systemctl enable NetworkManager
      systemctl restart NetworkManager
      echo changed
    fi
    {% else %}
    if rpm --query --quiet NetworkManager; then
      turn_off NetworkManager
      # It took its DHCP client with it, so the lease would run out.
      systemctl enable network
      systemctl restart network
      yum --assumeyes --quiet remove NetworkManager
      echo changed
    fi
    {% endif %}
  register: base_packages_network
  changed_when: "'changed' in base_packages_network.stdout_lines"
