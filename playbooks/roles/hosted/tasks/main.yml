---
- name: List what is there
  ansible.builtin.command: "{{ hosted_oc }} get serviceaccounts,services,deploymentconfigs --output=json"
  register: hosted_listing
  changed_when: false
  # The installer's last act may be to restart the master.
  until: hosted_listing.rc == 0
  retries: 30
  delay: 2

- name: Grant what the registry and the router need
  ansible.builtin.import_tasks: permissions.yml

# Left to create its objects, oadm would do nothing at all wherever the service exists.
- name: Describe the registry
  ansible.builtin.command:
    cmd: >-
      {{ hosted_oadm }} registry --service-account=registry --selector=region=infra
      --mount-host={{ osc_registry_dir }} --images={{ osc_image_format | quote }}
      --credentials={{ osc_master_dir }}/openshift-registry.kubeconfig --output=json
    expand_argument_vars: false
  register: hosted_registry
  when: "'docker-registry' not in hosted_complete"
  changed_when: false

# Some 3.1 installers create a router of this name themselves.
- name: Describe the router
  ansible.builtin.shell:
    cmd: |
      set -eo pipefail
      umask 077
      {{ hosted_oadm }} ca create-server-cert --hostnames={{ ('*.' ~ osc_apps_domain) | quote }} \
        --signer-cert=ca.crt --signer-key=ca.key --signer-serial=ca.serial.txt \
        --cert=osc-router.crt --key=osc-router.key >&2
      cat osc-router.crt osc-router.key ca.crt >osc-router.pem
      {{ hosted_oadm }} router router --service-account=router --selector=region=infra --replicas=1 \
        {{ '' if osc_router_port == 80 else '--host-network=false' }} --ports=80:{{ osc_router_port }},443:443 \
        --images={{ osc_image_format | quote }} --default-cert=osc-router.pem \
        --credentials={{ osc_master_dir }}/openshift-router.kubeconfig --output=json |
        sed '/^password for stats user/d'
    chdir: "{{ osc_master_dir }}"
    executable: /bin/bash
  register: hosted_router
  when: "'router' not in hosted_complete"
  changed_when: true

# The registry learns its own address from its service, and only when its pod starts.
- name: Create the services, and all else that the pods need
  ansible.builtin.command:
    cmd: "{{ hosted_oc }} create --filename=-"
    stdin: "{{ {'kind': 'List', 'apiVersion': 'v1', 'items': hosted_needs} | to_json }}"
  when: hosted_needs | length > 0
  register: hosted_created
  changed_when: hosted_created.stdout != ''
  failed_when: >-
    hosted_created.rc != 0 and
    hosted_created.stderr_lines | reject('search', 'already exists') | select | list | length > 0

- name: Restart a registry that started without its service
  ansible.builtin.command: "{{ hosted_oc }} delete pods --selector=deploymentconfig=docker-registry"
  when: "'docker-registry' in hosted_deployed | difference(hosted_services)"
  changed_when: true

- name: Deploy the registry and the router
  ansible.builtin.command:
    cmd: "{{ hosted_oc }} create --filename=-"
    stdin: "{{ {'kind': 'List', 'apiVersion': 'v1', 'items': hosted_new_deployments} | to_json }}"
  when: hosted_new_deployments | length > 0
  changed_when: true
