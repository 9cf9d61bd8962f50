---
- name: Look for the contents of an archive
  ansible.builtin.stat:
    path: "{{ installer_source_archive.root }}"
  register: installer_source_contents

- name: Get an archive
  when: not installer_source_contents.stat.exists
  block:
    - name: Upload the user's archive
      ansible.builtin.copy:
        src: "{{ osc_files }}/{{ installer_source_setting }}_archive"
        dest: /var/tmp/osc/
        mode: "0600"
      when: not installer_source_archive.url

    # Made under another name and then moved, so that what is in place is whole.
    - name: Fetch and unpack an archive # noqa: command-instead-of-module
      ansible.builtin.shell: |
        set -e
        archive=/var/tmp/osc/{{ installer_source_setting }}_archive draft={{ installer_source_archive.root }}.draft
        rm -rf $draft && mkdir -p $draft /var/tmp/osc
        {% if installer_source_archive.url %}
        curl --silent --show-error --location --fail --output $archive {{ installer_source_archive.url | quote }}
        {% endif %}
        echo "{{ installer_source_archive.sha256 }}  $archive" >$archive.sha256
        sha256sum --check --status $archive.sha256 ||
          { echo "{{ installer_source_setting }}_url: the archive does not have the given checksum." >&2; exit 1; }
        tar --extract --gzip --no-same-owner --strip-components=1 --directory=$draft --file=$archive
        rm $archive $archive.sha256
        mv $draft {{ installer_source_archive.root }}
      changed_when: true
