"""A command's report as files for a CI job to keep: JSON, JUnit XML, timings and its log."""

import json
import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from osc.model.artifacts import Artifacts, write_public
from osc.model.redaction import redact
from osc.model.report import Report

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write(
    artifacts: Artifacts, command: str, report: Report, result: Mapping[str, Any], log: str
) -> None:
    for name in list(artifacts.clusters):
        folder = artifacts.folder(name)
        timings = "".join(f"{step.name}\t{step.seconds}\n" for step in report.steps)
        write_public(folder / f"{command}.log", log)
        write_public(folder / f"{command}-timings.tsv", f"step\tseconds\n{timings}")
        # Masked value by value: masking the finished text could break its syntax.
        (folder / f"{command}.json").write_text(json.dumps(result, indent=2) + "\n")
        (folder / f"junit_{command}.xml").write_bytes(junit(name, command, report, result))


def junit(cluster: str, command: str, report: Report, result: Mapping[str, Any]) -> bytes:
    error = result.get("error")
    failure = f"{error['message']}\n{error['remedy']}".strip() if error else ""
    # Name, seconds and failure. The command is a case too, since it can fail between steps.
    cases = [
        *((f"step: {s.title}", s.seconds, failure if s.failed else "") for s in report.steps),
        *((f"check: {c.name}", 0, "" if c.ok else redact(c.detail)) for c in report.checks),
        (f"osc {command}", 0, failure),
    ]
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites,
        "testsuite",
        name=f"osc {command} {cluster}",
        tests=str(len(cases)),
        failures=str(sum(bool(text) for _, _, text in cases)),
        errors="0",
        time=f"{sum(step.seconds for step in report.steps):.2f}",
    )
    for name, seconds, text in cases:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"{cluster}.{command}", name=name, time=f"{seconds:.2f}"
        )
        if text := _NOT_XML.sub("\ufffd", text):
            ElementTree.SubElement(case, "failure", message=text.partition("\n")[0]).text = text
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, "utf-8", xml_declaration=True)) + b"\n"
