---
retire_as_admin: "{{ osc_as_admin }} --server={{ retire_server.stdout }}"
retire_nodes: "{{ (retire_listing.stdout | from_json)['items'] | default([], true) }}"
retire_registered: "{{ osc_leaving | selectattr('name', 'in', retire_nodes | map(attribute='metadata.name') | list) }}"
