---
# Commands, not the yum module, which fetches every repo's metadata for a versioned name.
- name: Look for the packages # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['rpm', '--query'] + packages_wanted }}"
  register: packages_found
  changed_when: false
  failed_when: false

# yum succeeds as long as it finds any one package, so rpm has the last word. A package that was
# renamed is known only by what it provides.
- name: Install packages # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -- {{ packages_wanted | map('quote') | join(' ') }}
    missing() {
      rpm --query --quiet "$@" && return
      for package; do
        rpm --query --quiet "$package" || rpm --query --quiet --whatprovides "$package" || echo "$package"
      done
    }
    wanted=$(missing "$@")
    [ "$wanted" ] || exit 0
    if ! said=$(LC_ALL=C yum --assumeyes --quiet install $wanted 2>&1); then
      echo "$said" >&2
      if [[ $said == *GPG* || $said == *"Public key"* ]]; then echo "repo_keys: name the keys that sign the repos." >&2; fi
      exit 1
    fi
    lacking=$(missing $wanted)
    [ -z "$lacking" ] ||
      { printf 'repos: yum did not install %s. No enabled repo has it, or the host has a later version.\n' $lacking >&2; exit 1; }
    echo changed
  when: packages_found.rc != 0
  register: packages_installation
  changed_when: packages_installation.stdout_lines[-1:] == ['changed']
