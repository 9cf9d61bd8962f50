---
- name: Create the service accounts
  ansible.builtin.command:
    cmd: "{{ hosted_oc }} create --filename=-"
    stdin: "{{ {'kind': 'ServiceAccount', 'apiVersion': 'v1', 'metadata': {'name': item}} | to_json }}"
  loop: >-
    {{ hosted_accounts
       | difference(hosted_objects | selectattr('kind', 'eq', 'ServiceAccount') | map(attribute='metadata.name')) }}
  changed_when: true

- name: Read who may run privileged pods
  ansible.builtin.command: "{{ hosted_oc }} get securitycontextconstraints privileged --output=json"
  register: hosted_privileged
  changed_when: false

# 3.0 has no `oadm policy add-scc-to-user`.
- name: Let the accounts run privileged pods
  ansible.builtin.command:
    cmd: "{{ hosted_oc }} replace --filename=-"
    stdin: "{{ hosted_scc | combine({'users': hosted_users + hosted_missing}) | to_json }}"
  vars:
    hosted_scc: "{{ hosted_privileged.stdout | from_json }}"
    hosted_users: "{{ hosted_scc.users | default([], true) }}"
    hosted_missing: >-
      {{ hosted_accounts | map('regex_replace', '^', 'system:serviceaccount:default:') | difference(hosted_users) }}
  when: hosted_missing | length > 0
  changed_when: true

- name: Read the project's node selector
  ansible.builtin.command: "{{ hosted_oc }} get namespace default --output=json"
  register: hosted_project
  changed_when: false

# Or a cluster-wide selector such as region=primary would clash with region=infra.
- name: Exempt the project from the default node selector
  ansible.builtin.command:
    cmd: "{{ hosted_oc }} replace --filename=-"
    stdin: "{{ hosted_namespace | combine({'metadata': {'annotations': {hosted_key: ''}}}, recursive=true) | to_json }}"
  vars:
    hosted_namespace: "{{ hosted_project.stdout | from_json }}"
    hosted_key: openshift.io/node-selector
  when: hosted_key not in hosted_namespace.metadata.annotations | default({})
  changed_when: true
