---
- name: Write the site's CAs
  ansible.builtin.copy:
    content: "{{ osc_ca_files }}"
    dest: /etc/pki/ca-trust/source/anchors/osc.pem
    mode: "0644"
  when: osc_ca_files != ''
  register: site_cas

- name: Tell yum of the proxy
  ansible.builtin.blockinfile:
    path: /etc/yum.conf
    marker: "# {mark} osc"
    insertafter: ^\[main\]
    block: proxy={{ osc_proxy.http_proxy | default('') }}
    state: "{{ 'present' if osc_proxy else 'absent' }}"

# Drop-ins, since they can be there before the packages are, and no installer rewrites them.
- name: Tell the services of the proxy, and apply any change # noqa: command-instead-of-module
  ansible.builtin.shell:
    cmd: |
      set -e
      wanted=$(cat) changed={{ 'yes' if site_cas is changed else '' }}
      {% if not osc_ca_files %}
      cas=/etc/pki/ca-trust/source/anchors/osc.pem
      if [ -e $cas ]; then rm $cas; changed=yes; fi
      {% endif %}
      for service in {{ osc_services | join(' ') }}; do
        file=/etc/systemd/system/$service.service.d/osc-proxy.conf
        [ "$(cat $file 2>/dev/null)" != "$wanted" ] || continue
        changed=yes
        if [ "$wanted" ]; then mkdir -p ${file%/*}; echo "$wanted" >$file; else rm $file; fi
      done
      [ "$changed" ] || exit 0
      update-ca-trust extract
      systemctl daemon-reload
      for service in {{ osc_services | join(' ') }}; do
        if systemctl is-active $service >/dev/null; then systemctl restart $service; fi
      done
      echo changed
    stdin: |
      {% if osc_proxy %}
      [Service]
      {% for name, value in osc_proxy | dictsort(true) %}
      Environment="{{ name }}={{ value | replace('%', '%%') }}"
      {% endfor %}
      {% endif %}
  register: site_services
  changed_when: site_services.stdout_lines[-1:] == ['changed']
