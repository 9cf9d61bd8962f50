---
- name: Tell subscription-manager of the proxy
  ansible.builtin.command:
    argv:
      - subscription-manager
      - config
      - --server.proxy_hostname={{ osc_proxy.http_proxy | urlsplit('hostname') }}
      - --server.proxy_port={{ osc_proxy.http_proxy | urlsplit('port') or 80 }}
  when: osc_proxy | length > 0
  changed_when: false

- name: Ask whether the host is registered
  ansible.builtin.command: subscription-manager identity
  environment: {LC_ALL: C}
  register: sources_identity
  changed_when: false
  failed_when: false

# RHEL 7.1 and 7.2 print "name: ID, NAME".
- name: Register
  when: >-
    sources_identity.rc != 0
    or (osc_system_name != '' and osc_system_name not in sources_identity.stdout | regex_findall('(?m)^name: (?:.*, )?(.*)'))
  block:
    # An image can bring its builder's identity, which other servers share. It must not be ended.
    - name: Forget any registration that the image brought
      ansible.builtin.command: subscription-manager clean
      changed_when: true

    # RHEL 7's subscription-manager takes its secrets only as arguments.
    - name: Register the host
      ansible.builtin.command:
        argv:
          - sh
          - -c
          - "{{ lookup('ansible.builtin.file', 'with-hidden-arguments') }}"
          - sh
          - /usr/sbin/subscription-manager
        stdin: |
          register
          {% if osc_system_name %}
          --name={{ osc_system_name }}
          {% endif %}
          {% if osc_subscription.org %}
          --org={{ osc_subscription.org }}
          {% endif %}
          {% if osc_subscription.username %}
          --username={{ osc_subscription.username }}
          --password={{ osc_subscription_secret }}
          {% else %}
          --activationkey={{ osc_subscription_secret }}
          {% endif %}
        expand_argument_vars: false
      register: sources_registration
      changed_when: true
      failed_when: false
      no_log: true

    # With a key it also exits 1 if it has registered but attached nothing.
    - name: Check the registration
      ansible.builtin.command: subscription-manager identity
      when: sources_registration.rc != 0
      register: sources_registered
      changed_when: false
      failed_when: false

    - name: Report the refusal
      ansible.builtin.fail:
        msg: "{{ sources_registration.stderr or sources_registration.stdout }}"
      when: sources_registered.rc | default(0) != 0

- name: List the attached subscriptions
  ansible.builtin.command: subscription-manager list --consumed
  environment: {LC_ALL: C}
  register: sources_consumed
  changed_when: false
  failed_when: false

# Under Simple Content Access nothing can be attached, and nothing need be. The repos decide.
- name: Attach a subscription
  ansible.builtin.command:
    argv:
      - subscription-manager
      - attach
      - "{{ '--pool=' ~ osc_subscription.pool if osc_subscription.pool else '--auto' }}"
  environment: {LC_ALL: C}
  when: (osc_subscription.pool or 'Pool ID:') not in sources_consumed.stdout
  register: sources_attachment
  changed_when: sources_attachment.stdout is search('Successfully attached|Status. +Subscribed')
  failed_when: false

- name: List the enabled repos
  ansible.builtin.command: subscription-manager repos --list-enabled
  environment: {LC_ALL: C}
  register: sources_enabled
  changed_when: false

- name: Enable the release's repos, and no others
  ansible.builtin.command:
    argv: "{{ ['subscription-manager', 'repos'] + sources_changes }}"
  vars:
    sources_now: "{{ sources_enabled.stdout | regex_findall('Repo ID: +(\\S+)') }}"
    sources_changes: >-
      {{ osc_subscription.repos | reject('in', sources_now) | map('regex_replace', '^', '--enable=') | list
      + sources_now | reject('in', osc_subscription.repos) | map('regex_replace', '^', '--disable=') | list }}
  when: sources_changes | length > 0
  register: sources_enabling
  changed_when: true
  failed_when: false

- name: Report the repos that the subscription lacks
  ansible.builtin.fail:
    msg: |-
      rhsm_pool: the subscription does not give the release's repos. Name a pool that does, or give repos.
      {% for result in [sources_enabling, sources_attachment] %}
      {% for line in result.stdout_lines | default([]) + result.stderr_lines | default([]) %}
      {% if line and not line.startswith('Repository ') %}
        {{ line }}
      {% endif %}
      {% endfor %}
      {% endfor %}
  when: sources_enabling.rc | default(0) != 0
