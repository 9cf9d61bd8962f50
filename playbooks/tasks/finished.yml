---
# osc counts a host as done only if this last task names it.
- name: Finish # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      finished: "{{ ansible_play_hosts }}"
  run_once: true
