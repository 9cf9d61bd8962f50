---
- name: Find a URL that the master's certificate names
  ansible.builtin.shell: |
    [ -e {{ osc_master_dir }}/admin.kubeconfig ] || exit 0
    for url in {{ osc_master_urls | map('quote') | join(' ') }}; do
      if oc {{ osc_as_admin }} --server="$url" get nodes >/dev/null; then echo "$url"; exit; fi
    done
    exit 1
  register: retire_server
  changed_when: false

- name: List the nodes
  ansible.builtin.shell: |
    [ -e {{ osc_master_dir }}/admin.kubeconfig ] || { echo '{"items": []}'; exit; }
    oc {{ retire_as_admin }} get nodes --output=json
  register: retire_listing
  changed_when: false

# All of them first, so that no pod moves to another that is leaving.
- name: Make the nodes unschedulable
  ansible.builtin.command: "{{ osc_admin_command }} {{ retire_as_admin }} manage-node {{ item.name }} --schedulable=false"
  loop: "{{ retire_registered }}"
  changed_when: true

# A dead node cannot say that its pods have gone, so those are removed below.
- name: Evacuate the nodes
  ansible.builtin.command: "{{ osc_admin_command }} {{ retire_as_admin }} {{ item.evacuate }}"
  loop: "{{ retire_registered }}"
  when: retire_conditions | selectattr('type', 'eq', 'Ready') | selectattr('status', 'eq', 'True') | list | length > 0
  register: retire_evacuation
  vars:
    retire_conditions: "{{ (retire_nodes | selectattr('metadata.name', 'eq', item.name) | first).status.conditions | default([], true) }}"
  changed_when: true

# Before 3.11 an evacuation does not wait for the pods, which get 30 s to shut down.
- name: Wait for their pods to end
  ansible.builtin.command: oc {{ retire_as_admin }} get pods --all-namespaces --output=json
  when: retire_server.stdout != ''
  register: retire_pod_listing
  until: retire_pod_listing is success and (retire_ending_pods | length == 0 or retire_pod_listing.attempts >= 30)
  retries: 30
  delay: 2
  changed_when: false
  no_log: true # pods may hold secrets

- name: Remove the nodes from the cluster
  ansible.builtin.command: oc {{ retire_as_admin }} delete node {{ item.name }}
  loop: "{{ retire_registered }}"
  changed_when: true

# Only its node can finish a pod's deletion, so these would be Terminating for ever.
- name: Remove the pods that are left on them
  ansible.builtin.command: >-
    oc {{ retire_as_admin }} --namespace={{ item.0 }} delete pod {{ item.1 }} --ignore-not-found {{ osc_delete_at_once }}
  loop: "{{ retire_pods | map(attribute='metadata.namespace') | zip(retire_pods | map(attribute='metadata.name')) | list }}"
  changed_when: true

# A later node of the same name would be given this one's certificate, for another address.
- name: Make the installer forget the nodes
  ansible.builtin.shell: |
    set -e
    rm -rf {{ osc_master_dir | dirname }}/generated-configs/node-{{ item.name }}{,.tgz}
    [ ! -e /etc/ansible/hosts ] || sed -i '/^{{ item.name | replace(".", "[.]") }} /d' /etc/ansible/hosts
  loop: "{{ osc_leaving }}"
  changed_when: true
