---
- name: Give the registry the site's CAs
  ansible.builtin.shell:
    cmd: |
      set -e
      map=$(cat)
      if {{ registry_trust_oc }} get configmap osc-site-cas &>/dev/null; then
        {{ registry_trust_oc }} replace --filename=- <<<"$map"
      elif {{ 'true' if osc_ca_files else 'false' }}; then
        {{ registry_trust_oc }} create --filename=- <<<"$map"
      else
        exit 0
      fi
      {{ registry_trust_oc }} patch deploymentconfig docker-registry --patch={{ registry_trust_patch | to_json | quote }}
      # If the new pod does not come, the checks will say why.
      timeout 180 {{ registry_trust_oc }} rollout status deploymentconfig docker-registry || true
    stdin: "{{ registry_trust_map | to_json }}"
    executable: /bin/bash
  register: registry_trust_given
  changed_when: registry_trust_given.stdout != ''
