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
  when: osc_adds_hosted
  register: examples_loaded
  changed_when: examples_loaded.cmd is defined and examples_loaded.start and examples_loaded.stdout != ''
  failed_when: >-
    examples_loaded.rc != 0 and
    examples_loaded.stderr_lines | reject('search', 'already exists') | select | list | length > 0

# Replacing a stream makes the master import it anew.
- name: Point the image streams at the user's own registry
  ansible.builtin.shell: |
    set -eo pipefail
    oc() { command oc {{ osc_as_admin }} --namespace=openshift "$@"; }
    public='"({{ examples_streams[osc_system].registries | map('regex_escape') | join('|') }})/'
    streams=$(oc get imagestreams --output=json)
    grep -qE "\"(name|dockerImageRepository)\": $public" <<<"$streams" || exit 0
    # The installer gives the importer the registry's login only for Red Hat's streams.
    login=/var/lib/origin/.docker/config.json
    if [ -s $login ] && ! oc get secret imagestreamsecret &>/dev/null; then
      oc create secret generic imagestreamsecret --type=kubernetes.io/dockerconfigjson --from-file=.dockerconfigjson=$login
    fi
    cd /usr/share/openshift/examples
    for file in {{ examples_streams[osc_system].files | join(' ') }}; do
      grep -sqE "$public" "$file" || continue
      sed -r "s#$public#\"{{ osc_registry }}/#g" "$file" >/var/lib/osc/streams.json
      oc replace --filename=/var/lib/osc/streams.json || oc create --filename=/var/lib/osc/streams.json
    done
  args:
    executable: /bin/bash
  when: osc_registry != osc_release_registry
  register: examples_moved
  changed_when: examples_moved.stdout != ''
  # The master may be updating a stream at that very moment.
  until: examples_moved.rc == 0
  retries: 3
  delay: 2
