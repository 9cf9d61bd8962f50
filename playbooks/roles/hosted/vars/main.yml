---
hosted_oc: oc {{ osc_as_admin }} --namespace=default
hosted_oadm: oadm {{ osc_as_admin }} --namespace=default
hosted_accounts: [registry, router]

# What is there
hosted_objects: "{{ (hosted_listing.stdout | from_json)['items'] | default([], true) }}"
hosted_services: "{{ hosted_objects | selectattr('kind', 'eq', 'Service') | map(attribute='metadata.name') | list }}"
hosted_deployed: "{{ hosted_objects | selectattr('kind', 'eq', 'DeploymentConfig') | map(attribute='metadata.name') | list }}"
hosted_complete: "{{ hosted_services | intersect(hosted_deployed) }}"

# What is to be made
hosted_described: >-
  {{ [hosted_registry, hosted_router] | selectattr('stdout', 'defined') | map(attribute='stdout')
     | map('from_json') | map(attribute='items') | flatten(levels=1) }}
hosted_new_services: >-
  {{ hosted_described | selectattr('kind', 'eq', 'Service') | rejectattr('metadata.name', 'in', hosted_services) | list }}
# The registry's address is the one that the proxy's exemptions name.
hosted_needs: >-
  {{ hosted_described | rejectattr('kind', 'in', ['Service', 'DeploymentConfig']) | list
     + hosted_new_services | selectattr('metadata.name', 'eq', 'router') | list
     + hosted_new_services | selectattr('metadata.name', 'eq', 'docker-registry')
       | map('combine', {'spec': {'clusterIP': osc_registry_ip, 'portalIP': osc_registry_ip}}, recursive=true) | list }}
hosted_new_deployments: >-
  {{ hosted_described | selectattr('kind', 'eq', 'DeploymentConfig') | rejectattr('metadata.name', 'in', hosted_deployed) | list }}
