---
hosted_oc: oc {{ osc_as_admin }} --namespace=default
hosted_oadm: oadm {{ osc_as_admin }} --namespace=default
hosted_accounts: [registry, router]
hosted_objects: "{{ (hosted_listing.stdout | from_json)['items'] | default([], true) }}"
hosted_services: "{{ hosted_objects | selectattr('kind', 'eq', 'Service') | map(attribute='metadata.name') | list }}"
