---
# A command, not the yum module, which fetches every repo's metadata for a versioned name.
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
    [ "$(missing "$@")" ] || exit 0
    yum --assumeyes --quiet install "$@" || exit
    lacking=$(missing "$@")
    [ -z "$lacking" ] || { printf 'No enabled repo has %s.\n' $lacking >&2; exit 1; }
    echo changed
  register: packages_installation
  changed_when: packages_installation.stdout_lines[-1:] == ['changed']
