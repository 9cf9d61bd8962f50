---
osc_as_admin: --config={{ osc_master_dir }}/admin.kubeconfig
osc_installer_key: /root/.ssh/osc_installer
osc_saved_images: /var/lib/osc/container-images.tar
osc_files: "{{ playbook_dir | dirname }}/files"
