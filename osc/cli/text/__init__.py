"""Each command's report as lines of text. They are shown after a failure too."""

from collections.abc import Callable, Iterable

from osc.cli.text import clusters, images, removal, runs
from osc.cli.text.view import View

VIEWS: dict[str, Callable[[View], Iterable[str]]] = {
    "": lambda view: (),
    "provision": runs.provision,
    "verify": lambda view: (*runs.checks(view), *runs.aftermath(view)),
    "gather": runs.aftermath,
    "delete": removal.delete,
    "reap": removal.reap,
    "extend": clusters.extend,
    "export": clusters.export,
    "import": clusters.import_,
    "validate": clusters.validate,
    "list": clusters.list_,
    "status": clusters.status,
    "credentials": clusters.credentials,
    "render": lambda view: view.report.facts.get("files", ()),
    "build": images.build,
    "images": images.images,
}
