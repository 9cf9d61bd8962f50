"""The image commands' reports as lines of text."""

from osc.cli.text.removal import planned_changes, still_subscribed
from osc.cli.text.view import Lines, View, age, table
from osc.model.releases import release_name

_VERBS = {"promote": ("promote", "Promoted"), "rollback": ("roll back to", "Rolled back to")}


def build(view: View) -> Lines:
    facts = view.report.facts
    yield from still_subscribed(view)
    if "changes" in facts:
        yield from planned_changes(facts["changes"])
    if image := facts.get("image"):
        promote = view.command(
            "manage-image", "--action=promote", f"--image-name={image['name']}", with_config=True
        )
        # Scripts parse the last two lines, which keep the bash tools' form.
        yield from ("", f"To test and promote it: {promote}", "")
        yield from ("Successfully built images:", f"- {image['name']}")


def images(view: View) -> Lines:
    facts = view.report.facts
    yield from still_subscribed(view)
    if "images" not in facts:
        return
    if outcome := facts.get("outcome"):
        what = f"{outcome['name']} ({outcome['id']})"
        if outcome["action"] == "unchanged":
            yield f"{what} is already the current image of {outcome['ose_version']}."
        else:
            would, did = _VERBS[outcome["action"]]
            test = "test and " if outcome.get("test") else ""
            yield f"Would {test}{would} {what}." if view.dry_run else f"{did} {what}."
        yield ""
    if "pruned" in facts:
        verb = "Would delete" if view.dry_run else "Deleted"
        lines = [f"{verb} {image['name']} ({image['id']})." for image in facts["pruned"]]
        yield from (*(lines or ["Nothing to prune."]), "")
    rows = [
        (
            release_name(i["ose_version"], i["distribution"]),
            i["state"],
            i["name"],
            age(i["created_at"]),
            i["test"],
            ",".join(i["used_by"]) or None,
            i["id"],
        )
        for i in facts["images"]
    ]
    heading = ("RELEASE", "STATE", "NAME", "AGE", "TEST", "USED BY", "ID")
    yield from table([heading, *rows]) if rows else ["There are no base images."]
