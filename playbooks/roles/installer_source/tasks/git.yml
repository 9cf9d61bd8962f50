---
# Made under another name and then moved, so that what is in place is whole.
- name: Fetch the installer # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    root={{ osc_installer.root }} ref={{ osc_installer.ref | quote }} pin={{ osc_installer.commit | quote }}
    commit_of() { git --git-dir="$1/.git" rev-parse HEAD; }
    [ -d $root ] && [ "$(commit_of $root)" = "$pin" ] && exit
    rm -rf $root.draft
    clone() { git clone --quiet "$@" --branch "$ref" {{ osc_installer.url | quote }} $root.draft; }
    clone --depth 1 2>/dev/null || clone  # a mirror of plain files cannot leave out the history
    found=$(commit_of $root.draft)
    case $found in "$pin"*) ;; *) echo "installer_url: $ref is commit $found, not $pin." >&2; exit 1 ;; esac
    rm -rf $root && mv $root.draft $root
    echo "$found"
  register: installer_source_checkout
  changed_when: installer_source_checkout.stdout != ''
