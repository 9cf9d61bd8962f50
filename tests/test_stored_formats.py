"""What users have stored must open in every later release. Add samples; never edit them."""

import pytest

from tests.support.cli import ROOT

MARK = "osc/1 cluster=kept token=0123456789abcdef part={}"


def test_a_state_directory_of_format_1_opens_whole(offline):
    osc = offline.having(OSC_STATE_DIR=ROOT / "tests/stored/format-1")
    stored = osc("credentials", "kept", "--json").json
    assert stored["users"] == {"joe": "an-example"}
    assert [host["public_ip"] for host in stored["hosts"]] == ["127.2.0.1", "127.2.0.2"]
    spec = osc("validate", "--name=kept", "--json").json["spec"]
    assert (spec["repos"], spec["registry_volume_size"]) == (["http://127.0.0.1/ose"], 0)


def test_a_state_directory_of_format_2_and_an_export_of_it_open_whole(offline):
    offline("import", ROOT / "tests/stored/export-1.json")
    for osc in (offline, offline.having(OSC_STATE_DIR=ROOT / "tests/stored/format-2")):
        stored = osc("credentials", "kept", "--json").json
        assert (stored["users"], len(stored["hosts"])) == ({"joe": "an-example"}, 6)
        spec = osc("validate", "--name=kept", "--json").json["spec"]
        assert (spec["distribution"], spec["num_masters"]) == ("okd", 3)


@pytest.mark.parametrize("is_dated", [False, True])
def test_marks_of_format_1_are_listed_and_deleted(sandbox_cloud, is_dated):
    cloud, before = sandbox_cloud, sandbox_cloud.census()
    anchor = MARK.format("cluster") + " release=3.1 hosts=2 image=image-1 state=ready"
    anchor += " owner=a%20b expires=2027-01-01T00:00:00Z" * is_dated
    cloud.sdk.network.create_security_group(name="kept-cluster", description=anchor)
    cloud.sdk.block_storage.create_volume(size=1, metadata={"osc": MARK.format("master/docker")})
    (listed,) = cloud.osc("list", "--json").json["clusters"]
    assert (listed["id"], listed["ose_version"], listed["image_id"]) == ("kept", "3.1", "image-1")
    assert listed["owner"] == ("a b" if is_dated else None)
    cloud.osc(*["reap"] if is_dated else ["delete", "kept"])
    assert cloud.census() == before


def test_image_properties_of_format_1_still_decide(sandbox_cloud):
    image = "11111111-1111-1111-1111-111111111111"
    properties = {
        "osc_build": f"image={image} release=3.1 source=a user=b osc=0.1.0 digest=c at=2027-01-01",
        "osc_test": f"image={image} result=passed at=2027-01-01T00:00:00Z",
        "osc_promotion": f"image={image} release=3.1 generation=2",
    }
    sandbox_cloud.new_image("renamed", id=image, **properties)
    (listed,) = sandbox_cloud.osc("manage-image", "--action=list", "-v=3.1", "--json").json[
        "images"
    ]
    assert (listed["id"], listed["state"], listed["test"]) == (image, "current", "passed")
