"""`ansible-playbook`, from osc's own Ansible and without its repeated work. It is run as a script.

Ansible forks for each task on each host, and all that a fork loads is lost with it. Nothing here
changes what a playbook does: the Kubernetes executor runs the same ones without it.
"""

import gc
import signal
from typing import Any


def main() -> None:
    # ansible-runner has it ignore SIGHUP, by which it would outlive an osc that is killed.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    gc.disable()
    from ansible.cli.playbook import PlaybookCLI

    class WarmCLI(PlaybookCLI):  # type: ignore[misc]
        def _play_prereqs(self) -> Any:
            loader, *rest = super()._play_prereqs()
            _load_what_every_task_needs(loader)
            # A collection in a fork would copy every page that it looks at.
            gc.freeze()
            gc.set_threshold(50_000)
            gc.enable()
            return loader, *rest

    _trim_mitogen()
    WarmCLI.cli_executor()


def _trim_mitogen() -> None:
    import mitogen.core
    import mitogen.minify
    from ansible_mitogen import affinity, module_finder

    # It would hold all tasks to one of two cores, and every osc on the machine to the same one.
    affinity.policy = affinity.Policy()
    # Stripping its comments anew for each run takes longer than sending them.
    mitogen.minify.minimize_source = mitogen.core.to_text
    # This compiles each module's imports to find third-party ones, and the playbooks have none.
    module_finder.scan = lambda **_: []


def _load_what_every_task_needs(data_loader: Any) -> None:
    from ansible.plugins.loader import action_loader, become_loader, shell_loader
    from ansible.template import Templar

    Templar(data_loader).template("{{ 'filters' | quote }} {{ 'tests' is match('') }}")
    for action in ("normal", "command", "copy"):
        action_loader.get(f"ansible.legacy.{action}", class_only=True)
    shell_loader.get("sh")
    become_loader.get("sudo")


if __name__ == "__main__":
    main()
