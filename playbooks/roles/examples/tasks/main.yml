---
# The installer's own set fits its release; `oc create` fails on each that is there already.
- name: Load the image streams and templates
  ansible.builtin.command:
    cmd: oc {{ osc_as_admin }} --namespace=openshift create --filename={{ item }}
    removes: "{{ item }}"
  loop:
    - /usr/share/openshift/examples/image-streams/image-streams-rhel7.json
    - /usr/share/openshift/examples/db-templates
    - /usr/share/openshift/examples/quickstart-templates
  register: examples_loaded
  changed_when: examples_loaded.cmd is defined and examples_loaded.start and examples_loaded.stdout != ''
  failed_when: >-
    examples_loaded.rc != 0 and
    examples_loaded.stderr_lines | reject('search', 'already exists') | select | list | length > 0
