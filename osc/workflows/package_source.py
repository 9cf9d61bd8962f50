"""Makes sure that hosts will have somewhere to get packages and images from."""

from osc.model.errors import OscError, UsageError
from osc.model.given import variable_of
from osc.model.redaction import protect
from osc.model.report import Progress
from osc.model.spec import Spec


class PackageSource:
    def __init__(self, spec: Spec, progress: Progress) -> None:
        self._spec, self._progress = spec, progress
        self._setting = "rhsm_password" if spec.rhsm_username else "rhsm_activation_key"
        given = getattr(spec, self._setting)
        self._secret: str = given.get_secret_value() if given else ""

    def problems(self) -> list[OscError]:
        # The user's own hosts may have repos already; the pre-flight looks.
        if not (self._spec.repos or self._spec.subscribes or self._spec.master):
            return [
                UsageError(
                    "repos: the hosts would have no package source.",
                    remedy="Give --repos; or a subscription, as --rhsm-username with "
                    "OSC_RHSM_PASSWORD, or as --rhsm-org with OSC_RHSM_ACTIVATION_KEY.",
                )
            ]
        if self._spec.subscribes and not (self._secret or self._progress.can_ask):
            return [
                UsageError(
                    f"{self._setting}: needed to subscribe the hosts; osc never stores it.",
                    remedy=f"Set {variable_of(self._setting)}, or put it in the --config file.",
                )
            ]
        return []

    def registry_problems(self) -> list[OscError]:
        spec, release = self._spec, self._spec.release
        is_closed = release.registry_needs_login and spec.registry == release.registry
        logs_in = spec.registry_username and release.can_log_in_to_registry
        if spec.registry_password or not (is_closed or logs_in):
            return []
        return [
            UsageError(
                f"registry_password: needed to pull from {spec.registry}; osc never stores it.",
                remedy="Give --registry-username with OSC_REGISTRY_PASSWORD, or use --registry.",
            )
        ]

    def secret(self) -> str:
        """The subscription's password or key, asked for once if it was not given."""
        if problems := self.problems():
            raise problems[0]
        if self._spec.subscribes and not self._secret:
            self._secret = self._progress.ask_secret(self._setting)
            protect(self._secret)
        return self._secret
