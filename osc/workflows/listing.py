"""The project's clusters, as the cloud alone knows them."""

from urllib.parse import unquote

from osc.cloud.observe import observe
from osc.cloud.resources import Kind
from osc.workflows.context import Context


def list_clusters(context: Context) -> None:
    cloud = context.connect()
    context.report.facts["project"] = str(cloud.project)
    context.report.facts["clusters"] = [
        {
            "id": name,
            **snapshot.release,
            "state": snapshot.state,
            "purpose": snapshot.facts.get("purpose", "cluster"),
            "image_id": snapshot.facts.get("image"),
            "servers": len(snapshot.of(Kind.SERVER)),
            "created_at": min(
                (group.created_at for group in snapshot.of(Kind.GROUP)), default=None
            ),
            "owner": unquote(snapshot.facts.get("owner", "")) or None,
            "expires_at": snapshot.facts.get("expires"),
        }
        for name, snapshot in observe(cloud).by_cluster().items()
    ]
