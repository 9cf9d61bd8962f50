"""Promote, rollback and prune. Each test that takes `cloud` runs on the sandbox and on the lab."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from osc.cloud.images import Image
from osc.cloud.lineage import Lineage, delete_after
from osc.model.releases import RELEASES
from tests.support import proxy as faults
from tests.support.cli import finish

PROMOTE = ("manage-image", "--action=promote", "--ose-version=3.1", "--skip-test")
ROLLBACK = ("manage-image", "--action=rollback")
BASE = "ose3_1-base"


@pytest.fixture
def first(cloud):
    """The current image, as the bash tools leave it: known by its name alone."""
    return next(iter(named(cloud, BASE)), None) or cloud.new_image(BASE)


def named(cloud, name):
    return [image["id"] for image in cloud.images().values() if image["name"] == name]


def booted_from(cloud):
    """The image that a `provision` would use now."""
    result = cloud.osc("manage-image", "--action=list", "-v=3.1", "--json").json
    (current,) = [image["id"] for image in result["images"] if image["state"] == "current"]
    cloud.osc("provision", "--no-install", "--dry-run", "-v=3.1")
    return current


@pytest.mark.exhaustive_on_lab
def test_promote_twice_in_a_day_then_roll_back_twice(cloud, first, proxy):
    second, third = cloud.new_image("second"), cloud.new_image("third")
    untouched = cloud.images()
    assert "Would promote second" in cloud.osc(*PROMOTE, "--image-name=second", "--dry-run").stdout
    assert cloud.images() == untouched
    for name, image in (("second", second), ("third", third)):
        cloud.osc(*PROMOTE, f"--image-name={name}")
        assert named(cloud, BASE) == [image]
    assert cloud.images()[first]["name"].startswith("ose3_1-delete-after-")
    assert cloud.images()[third]["visibility"] == untouched[third]["visibility"]
    for name in ("third", BASE, third):
        cloud.osc(*PROMOTE, f"--image-name={name}", **proxy.env)
    cloud.osc(*ROLLBACK, "--dry-run", **proxy.env)
    assert proxy.writes == []

    for image in (second, first):
        cloud.osc(*ROLLBACK)
        assert named(cloud, BASE) == [booted_from(cloud)] == [image]
    assert "none came before it" in cloud.osc(*ROLLBACK, status=61).stderr


@pytest.mark.exhaustive_on_lab
def test_a_bad_name_or_release_changes_no_image(cloud, first):
    twins = [cloud.new_image("twin") for _ in range(2)]
    cloud.new_image("stuck", active=False)
    before = cloud.images()
    assert "did you mean twin?" in cloud.osc(*PROMOTE, "--image-name=twim", status=61).stderr
    assert "is queued, not active" in cloud.osc(*PROMOTE, "--image-name=stuck", status=61).stderr
    error = cloud.osc(*PROMOTE, "--image-name=twin", status=61).stderr
    assert all(twin in error for twin in twins)
    assert "is empty" in cloud.osc(*PROMOTE, "--image-name=", status=2).stderr
    by_id = ("manage-image", "--action=promote", f"--image-name={twins[0]}", "--skip-test")
    assert "osc did not build" in cloud.osc(*by_id, status=2).stderr
    assert "not a known release" in cloud.osc(*by_id, "-v=4.0", status=2).stderr
    assert (
        "is for release 3.1"
        in cloud.osc(*by_id, "-v=3.0", f"--image-name={BASE}", status=61).stderr
    )
    assert "publicize_image" in cloud.osc(*by_id, "-v=3.1", "--visibility=public", status=61).stderr
    assert cloud.images() == before


@pytest.mark.exhaustive_on_lab
def test_a_promotion_killed_after_any_update_has_one_current_image_and_is_tidied(
    cloud, first, proxy
):
    for updates in (1, 2, 3):
        new = cloud.new_image(f"after-{updates}")

        def kill(exchange):
            exchange.forward()
            process.kill()  # noqa: B023

        proxy.clear()
        proxy.on("PATCH ", faults.Exchange.forward, times=updates - 1)
        proxy.on("PATCH ", kill)
        process = cloud.osc.start(*PROMOTE, f"--image-name={new}", **proxy.env)
        assert finish(process).status == -9
        assert booted_from(cloud) == new
    cloud.osc(*PROMOTE, f"--image-name={new}")
    assert named(cloud, BASE) == [new]
    assert len([i for i in cloud.images().values() if "delete-after" in i["name"]]) == 3


def test_two_promotions_at_once_end_with_one_current_image(cloud, first, proxy):
    one, other = cloud.new_image("one"), cloud.new_image("other")

    def overtake(exchange):
        cloud.osc(*PROMOTE, "--image-name=other")
        return exchange.forward()

    proxy.on("PATCH ", overtake)
    result = cloud.osc(*PROMOTE, "--image-name=one", status=None, **proxy.env)
    winner = booted_from(cloud)
    assert (result.status, winner) in ((0, one), (61, other))
    assert named(cloud, BASE) == [winner]


def test_two_images_with_the_base_name_are_both_retired(cloud, first):
    cloud.new_image(BASE)
    new = cloud.new_image("new")
    cloud.osc(*PROMOTE, "--image-name=new", "--visibility=community")
    assert named(cloud, BASE) == [booted_from(cloud)] == [new]
    assert cloud.images()[new]["visibility"] == "community"


@pytest.mark.exhaustive_on_lab
def test_prune_takes_only_retired_images_that_are_due_unused_and_managed(cloud, first, proxy):
    def default_pages(exchange):
        exchange.url = exchange.url.replace("limit=1000", "limit=25")
        return exchange.forward()

    osc, past = cloud.osc.having(**proxy.env), "ose3_1-delete-after-01-Jan-2016"
    used, fresh, current = (cloud.new_image(name) for name in ("used", "fresh", "current"))
    unmanaged = cloud.new_image(past)
    for number in range(26):  # these push the others off the first page
        cloud.new_image(f"filler-{number}", active=False)
    proxy.on(r"GET .*/images\?", default_pages, None)
    osc(*PROMOTE, "--image-name=used")
    assert (
        osc("provision", "--no-install", "--name=a", "--num-nodes=1", "-v=3.1", "--json").json[
            "image_id"
        ]
        == used
    )
    osc(*PROMOTE, "--image-name=fresh")
    osc(*PROMOTE, "--image-name=current")
    for image in (first, used, current):
        cloud.rename_image(image, past)

    before = set(cloud.images())
    assert [
        i["id"] for i in osc("manage-image", "--action=prune", "--dry-run", "--json").json["pruned"]
    ] == [first]
    assert set(cloud.images()) == before
    result = osc("manage-image", "--action=prune", "-v=3.1", "--json")
    assert before - set(cloud.images()) == {first}
    assert unmanaged not in result.output
    assert "in use by a" in result.stderr
    listed = [(i["id"], i["state"], i["used_by"]) for i in result.json["images"]]
    assert listed == [(current, "current", []), (fresh, "retired", []), (used, "retired", ["a"])]

    cloud.remove_server(
        "node2-a"
    )  # its replacement boots from the cluster's image, not the new one
    osc("provision", "--no-install", "--name=a")
    assert cloud.server("node2-a").image.id == used


@pytest.mark.real
def test_another_projects_image_is_neither_changed_nor_trusted_over_our_own(lab):
    ours = lab.new_image("ours")
    (public,) = named(lab, "centos7")
    assert (
        "belongs to another project" in lab.osc(*PROMOTE, "--image-name=centos7", status=61).stderr
    )
    lab.osc(*PROMOTE, "--image-name=ours")
    theirs = lab.admin.image.post("/images", json={"name": BASE, "visibility": "public"}).json()[
        "id"
    ]
    forged = [
        {
            "op": "add",
            "path": "/osc_promotion",
            "value": f"image={theirs} release=3.1 generation=99",
        }
    ]
    headers = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
    lab.admin.image.patch(f"/images/{theirs}", json=forged, headers=headers, raise_exc=True)
    try:
        assert booted_from(lab) == ours != public
    finally:
        lab.admin.image.delete_image(theirs)


@given(st.dates(date(2015, 1, 1), date(2100, 1, 1)))
def test_an_image_retired_on_any_day_is_kept_for_three_months(today):
    def image(image_id, name, generation):
        record = {"osc_promotion": f"image={image_id} release=3.1 generation={generation}"}
        return Image(image_id, name, "active", True, "us", "", "private", 0, 0, "", record)

    ((_, update),) = Lineage(RELEASES["3.1"], [image("a", "old", 1), image("b", BASE, 2)]).renames(
        today
    )
    assert 89 <= (delete_after(image("a", update["name"], 1)) - today).days <= 92
