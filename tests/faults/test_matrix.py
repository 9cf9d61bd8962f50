"""Every request that a command makes fails in turn, in each of three ways.

After each fault, the same command must reach the same end. Where the fault stopped the command,
it is also injected a second time, and then `delete` alone, with no state, must leave the project
as it was. No request may ever change a neighbour.
"""

import os
import random
import re
import shutil
import threading
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from tests.faults.forked import forker
from tests.support import proxy as faults

SAMPLE_ON_THE_LAB = int(os.environ.get("OSC_TEST_LAB_FAULTS", 1))
FAULTS = ("error", "lost reply", "death")
PROVISION = ("provision", "--name=a", "--num-nodes=1", "--image={image}")
TWO_NODES = (*PROVISION, "--num-nodes=2")


@dataclass(frozen=True)
class Scenario:
    command: tuple
    before: tuple = ()


SCENARIOS = {
    "provision": Scenario((*PROVISION, "--ttl=9h")),
    "scale-up": Scenario(("scale", "a", "--num-nodes=2"), before=PROVISION),
    "scale-down": Scenario(("scale", "a", "--num-nodes=1", "--yes"), before=TWO_NODES),
    "delete": Scenario(("delete", "a"), before=PROVISION),
    "create-base-image": Scenario(("create-base-image", "-v=3.1", "--source-image={image}")),
    "promote": Scenario(("manage-image", "--action=promote", "-v=3.1", "--image-name=new")),
}


def shape_of(line):
    method, url = line.split()
    return method, re.sub(r"[0-9a-f-]{32,}", "ID", urlsplit(url).path)


class Project:
    """A cloud with neighbours in it, which is put back as it was after each case."""

    def __init__(self, cloud, proxy, run, scenario):
        self.cloud, self.proxy, self.forker, self.scenario = cloud, proxy, run, scenario
        self.has_images = "image" in scenario.command[0]
        self.figures = Counter()
        self.run("provision", "--name=a2", "--num-nodes=1", "--image={image}", state="neighbour")
        self.by_hand = cloud.new_volume()
        for image in cloud.images().values():
            if image["name"] == "ose3_1-base":
                cloud.sdk.image.delete_image(image["id"])
        self.census, self.images = cloud.census(), cloud.images()
        self.neighbours = {
            *self.images,
            *(id_ for ids in self.census.values() for id_ in ids if len(id_) > 30),
        }

    def run(self, *arguments, state="own", status=0, **env):
        osc = self.cloud.osc.having(
            OSC_STATE_DIR=self.cloud.osc.home / state, OSC_REPOS="http://127.0.0.1/a"
        )
        words = [word.format(image=self.cloud.image) for word in arguments]
        return self.forker(osc, *words, status=status, **env)

    def begin(self):
        if self.scenario.before:
            self.run(*self.scenario.before)
        if self.has_images:
            for name in ("ose3_1-base", "new"):
                self.cloud.new_image(name)
        self.proxy.clear()

    def attempt(self, status=0):
        result = self.run(*self.scenario.command, status=status, **self.proxy.env)
        touched = [line for line in self.proxy.writes if line.rpartition("/")[2] in self.neighbours]
        self.figures["foreign resources touched"] += len(touched)
        assert touched == []
        return result

    def marks(self):
        return " ".join(group.description for group in self.cloud.sdk.network.security_groups())

    def ending(self):
        facts = sorted(re.findall(r" (?:state|hosts)=\S+", self.marks()))
        return self.cloud.added_since(self.census), facts, sorted(self.new_images().values())

    def new_images(self):
        """Each one's name without its date, and the properties that osc gave it."""
        images = self.cloud.images() if self.has_images else {}
        return {
            id_: (
                re.sub(r"-\d.*-.*", "", image["name"]),
                sorted(key for key in image if key.startswith("osc")),
            )
            for id_, image in images.items()
            if id_ not in self.images
        }

    def delete_alone(self):
        if names := set(re.findall(r"cluster=(\S+)", self.marks())) - {"a2"}:
            self.run("delete", *names, state="empty")
        census, images = self.cloud.census(), self.new_images()
        unfinished = [id_ for id_, (_, properties) in images.items() if "osc" in properties]
        leaked = [
            *unfinished,
            *(id_ for kind, ids in census.items() for id_ in ids - self.census[kind]),
        ]
        self.figures["resources leaked"] += len(leaked)
        assert (leaked, census) == ([], self.census)
        for image_id in images:
            self.cloud.sdk.image.delete_image(image_id)
        shutil.rmtree(self.cloud.osc.home / "own", ignore_errors=True)

    def inject(self, request, fault):
        """Return the command's result, or None if it made fewer such requests this time."""
        shape, number = request
        seen, lock, hit = [], threading.Lock(), []

        def action(exchange):
            with lock:
                seen.append(shape_of(f"{exchange.method} {exchange.url}"))
                is_due = seen[-1] == shape and seen.count(shape) == number
            if not is_due:
                return exchange.forward()
            hit.append(True)
            if fault == "error":
                return faults.answer(500)(exchange)
            exchange.forward()
            return self.forker.kill() if fault == "death" else None

        self.begin()
        self.proxy.on("", action, None)
        result = self.attempt(status=None)
        self.proxy.settle()
        self.proxy.clear()
        self.figures["faults injected"] += len(hit)
        return result if hit else None

    def survive(self, request, fault, expected):
        if result := self.inject(request, fault):
            assert result.status == (-9 if fault == "death" else 0), result.output
            if result.status:
                self.attempt()
            assert self.ending() == expected, result.output
        self.delete_alone()
        self.figures["faults survived"] += bool(result)
        # A read changes nothing, so death there leaves what death at the write before it did.
        if result and result.status and request[0][0] != "GET":
            again = self.inject(request, fault)
            self.delete_alone()
            self.figures["faults survived"] += bool(again)

    def rehearse(self):
        """The requests of a run without faults, each as its shape and its number; and its end."""
        self.begin()
        self.attempt()
        counts = Counter(map(shape_of, self.proxy.requests))
        expected = self.ending()
        self.delete_alone()
        return [(shape, n + 1) for shape in sorted(counts) for n in range(counts[shape])], expected


def go_through(cloud, proxy, name, choose, record_property):
    with forker(cloud.osc.home) as run:
        project = Project(cloud, proxy, run, SCENARIOS[name])
        requests, expected = project.rehearse()
        cases = choose([(request, fault) for request in requests for fault in FAULTS])
        try:
            for request, fault in cases:
                try:
                    project.survive(request, fault, expected)
                except AssertionError as error:
                    error.add_note(f"The fault was {fault} at {request}.")
                    raise
        finally:
            cloud.sdk.block_storage.delete_volume(project.by_hand)
            for figure, count in project.figures.items():
                record_property(figure, count)
    assert project.figures["faults survived"] == project.figures["faults injected"] > 0


def sample_of_writes(seed, size):
    def choose(cases):
        writes = [case for case in cases if case[0][0][0] != "GET" and "auth" not in case[0][0][1]]
        return random.Random(seed).sample(writes, size)

    return choose


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_request(sandbox_cloud, proxy, name, record_property):
    go_through(sandbox_cloud, proxy, name, list, record_property)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_seeded_sample(sandbox_cloud, proxy, name, record_property):
    go_through(sandbox_cloud, proxy, name, sample_of_writes(name, 6), record_property)


@pytest.mark.real
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_seeded_sample_on_real_openstack(lab, proxy, name, record_property):
    go_through(lab, proxy, name, sample_of_writes(name, SAMPLE_ON_THE_LAB), record_property)
