---
retire_as_admin: "{{ osc_as_admin }} --server={{ retire_server.stdout }}"
retire_nodes: "{{ (retire_listing.stdout | from_json)['items'] | default([], true) }}"
retire_registered: "{{ osc_leaving | selectattr('name', 'in', retire_nodes | map(attribute='metadata.name') | list) }}"
retire_evacuated: "{{ retire_evacuation.results | select('changed') | map(attribute='item.name') | list }}"
retire_pods: >-
  {{ (retire_pod_listing.stdout | default('{}') | from_json).get('items') | default([], true)
     | selectattr('spec.nodeName', 'defined') | selectattr('spec.nodeName', 'in', osc_leaving | map(attribute='name') | list) | list }}
retire_ending_pods: >-
  {{ retire_pods | selectattr('metadata.deletionTimestamp', 'defined') | selectattr('spec.nodeName', 'in', retire_evacuated) | list }}
