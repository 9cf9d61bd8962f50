---
# osc counts a host as done only if this last task names it.
- name: Finish
  ansible.builtin.set_stats:
    data:
      finished: ["{{ inventory_hostname }}"]
