---
- name: List what is there
  ansible.builtin.command: "{{ hosted_oc }} get serviceaccounts,services,replicationcontrollers --output=json"
  register: hosted_listing
  changed_when: false
  # The installer's last act may be to restart the master.
  until: hosted_listing.rc == 0
  retries: 30
  delay: 2

- name: Grant what the registry and the router need
  ansible.builtin.import_tasks: permissions.yml

- name: Create the registry
  when: "'docker-registry' not in hosted_services"
  block:
    - name: Describe the registry
      ansible.builtin.command:
        cmd: >-
          {{ hosted_oadm }} registry --service-account=registry --selector=region=infra
          --mount-host={{ osc_registry_dir }} --images={{ osc_image_format | quote }}
          --credentials={{ osc_master_dir }}/openshift-registry.kubeconfig --output=json
        expand_argument_vars: false
      register: hosted_registry
      changed_when: false

    # At the address that the proxy's exemptions name. The service goes last, as the sign of done.
    - name: Create the registry's objects
      ansible.builtin.command:
        cmd: "{{ hosted_oc }} create --filename=-"
        stdin: "{{ hosted_parts[item] | to_json }}"
      vars:
        hosted_items: "{{ (hosted_registry.stdout | from_json)['items'] }}"
        hosted_parts:
          deployment: "{{ hosted_items | selectattr('kind', 'eq', 'DeploymentConfig') | first }}"
          service: >-
            {{ hosted_items | selectattr('kind', 'eq', 'Service') | first
               | combine({'spec': {'clusterIP': osc_registry_ip, 'portalIP': osc_registry_ip}}, recursive=true) }}
      loop: [deployment, service]
      register: hosted_created
      changed_when: hosted_created.rc == 0
      failed_when: hosted_created.rc != 0 and 'already exists' not in hosted_created.stderr

# Some 3.1 installers create a router of this name themselves.
- name: Create the router
  ansible.builtin.shell:
    cmd: |
      set -e
      umask 077
      {{ hosted_oadm }} ca create-server-cert --hostnames={{ ('*.' ~ osc_apps_domain) | quote }} \
        --signer-cert=ca.crt --signer-key=ca.key --signer-serial=ca.serial.txt \
        --cert=osc-router.crt --key=osc-router.key
      cat osc-router.crt osc-router.key ca.crt >osc-router.pem
      {{ hosted_oadm }} router router --service-account=router --selector=region=infra --replicas=1 \
        {{ '' if osc_router_port == 80 else '--host-network=false' }} --ports=80:{{ osc_router_port }},443:443 \
        --images={{ osc_image_format | quote }} --default-cert=osc-router.pem \
        --credentials={{ osc_master_dir }}/openshift-router.kubeconfig
    chdir: "{{ osc_master_dir }}"
  when: "'router' not in hosted_services"
  changed_when: true

# OpenShift gives up on a deployment whose image is slow to pull, and never tries again.
- name: Deploy again what has only failed
  ansible.builtin.command: "{{ hosted_oc }} deploy {{ item }} --latest"
  loop: [docker-registry, router]
  when: hosted_phases | unique == ['Failed']
  vars:
    hosted_phases: >-
      {{ hosted_objects | selectattr('kind', 'eq', 'ReplicationController')
         | selectattr('metadata.name', 'match', item ~ '-[0-9]+$')
         | map(attribute='metadata.annotations') | map('dict2items') | flatten
         | selectattr('key', 'eq', 'openshift.io/deployment.phase') | map(attribute='value') | list }}
  changed_when: true
