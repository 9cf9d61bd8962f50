"""SSH and playbook runs."""
