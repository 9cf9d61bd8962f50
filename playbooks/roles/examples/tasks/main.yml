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

# The installer's streams name Red Hat's registry. Replacing one makes the master import it anew.
- name: Point the image streams at the user's own registry
  ansible.builtin.shell: |
    set -eo pipefail
    oc() { command oc {{ osc_as_admin }} --namespace=openshift "$@"; }
    streams=$(oc get imagestreams --output=json)
    [[ $streams == *registry.access.redhat.com/* ]] || exit 0
    for file in /usr/share/openshift/examples/{image-streams/image-streams-rhel7,xpaas-streams/*}.json; do
      [ -e "$file" ] || continue
      sed 's|registry\.access\.redhat\.com/|{{ osc_registry }}/|g' "$file" >/var/lib/osc/streams.json
      oc replace --filename=/var/lib/osc/streams.json || oc create --filename=/var/lib/osc/streams.json
    done
  args:
    executable: /bin/bash
  when: osc_registry != 'registry.access.redhat.com'
  register: examples_moved
  changed_when: examples_moved.stdout != ''
  # The master may be updating a stream at that very moment.
  until: examples_moved.rc == 0
  retries: 3
  delay: 2
