"""`ansible-playbook`, from osc's own Ansible and with less of a start-up. It is run as a script."""

import gc
import signal


def main() -> None:
    # ansible-runner has it ignore SIGHUP, by which it would outlive an osc that is killed.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    gc.disable()
    from ansible.cli import playbook

    # Each task forks, and a collection in the child would copy every page that it looks at.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    import mitogen.core
    import mitogen.minify

    # Stripping Mitogen's comments anew for each run takes longer than sending them.
    mitogen.minify.minimize_source = mitogen.core.to_text
    playbook.main()


if __name__ == "__main__":
    main()
