"""Programs and circuits that were made for other tools run unchanged."""

import json

import pytest

from harness import data_cases, wavegate


def fairplay_folders(data):
    for cases in sorted(data.glob("fairplay/*/cases.json")):
        yield pytest.param(cases.parent, id=cases.parent.name)


@pytest.mark.parametrize("folder", data_cases(fairplay_folders))
def test_fairplay_programs(folder, either_way, inputs):
    for case in json.loads((folder / "cases.json").read_text())["cases"]:
        run = wavegate(*either_way, folder / "program.sfdl", *inputs(case["alice"], case["bob"]))
        assert run.outputs() == case["outputs"]
