"""Programs and circuits that were made for other tools run unchanged."""

import json
import re

import pytest

from harness import DATA, both, data_cases, wavegate


def fairplay_folders(data):
    for cases in sorted(data.glob("fairplay/*/cases.json")):
        yield pytest.param(cases.parent, id=cases.parent.name)


def source_of(folder, name):
    """Only one program relies on what would surprise: that | and & share a level."""
    needs_flag = (folder.name, name) == ("signed_edges", "program.sfdl")
    return [folder / name, "--fairplay"] if needs_flag else [folder / name]


def with_enums_as_numbers(cases, source):
    """A circuit knows the members of an enum only by their positions."""
    for members in re.findall(r"enum\s*\{(.*?)\}", source):
        for position, member in enumerate(members.split(",")):
            cases = cases.replace(f'"{member.strip()}"', str(position))
    return cases


@pytest.mark.parametrize("folder", data_cases(fairplay_folders))
@pytest.mark.parametrize("name", ["program.sfdl", "fairplay.circuit"])
def test_fairplay(folder, name, either_way, inputs):
    cases = (folder / "cases.json").read_text()
    if name.endswith(".circuit"):
        cases = with_enums_as_numbers(cases, (folder / "program.sfdl").read_text())
    for case in json.loads(cases)["cases"]:
        run = wavegate(*either_way, *source_of(folder, name), *inputs(case["alice"], case["bob"]))
        assert run.outputs() == case["outputs"]


def bristol_circuits(data):
    for name, vectors in json.loads((data / "bristol/vectors.json").read_text()).items():
        yield pytest.param({"name": name, **vectors}, id=name)


@pytest.mark.parametrize("circuit", data_cases(bristol_circuits))
def test_bristol_circuits(circuit, either_way, write):
    for case in circuit["cases"]:
        command = [*either_way, DATA / "bristol" / circuit["name"]]
        for flag, value in zip(["--alice", "--bob"], case["inputs"], strict=False):
            command += [flag, write(json.dumps(value))]
        result = wavegate(*command).json()
        numbers = {role: [int(x, 16) for x in xs] for role, xs in result["outputs"].items()}
        assert numbers == both([int(x, 16) for x in case["outputs"]])
        assert result["stats"]["and_gates"] <= circuit["and_gates"]


@pytest.mark.parametrize("folder", data_cases(fairplay_folders))
def test_an_imported_circuit_equals_its_program(folder, write, inputs):
    source = (folder / "program.sfdl").read_text()
    head, entry, _ = source.rpartition("function Output output(Input input)")
    program = f"""{head} import circuit "{folder / "fairplay.circuit"}" as original;
        {entry} {{ output = original(input.alice, input.bob); }} }}"""
    for case in json.loads((folder / "cases.json").read_text())["cases"]:
        run = wavegate("simulate", "--json", write(program), *inputs(case["alice"], case["bob"]))
        assert run.outputs() == case["outputs"]


@pytest.mark.parametrize("folder", data_cases(fairplay_folders))
def test_no_program_has_more_gates_than_fairplay_gave_it(folder):
    fairplay = json.loads((folder / "cases.json").read_text())["fairplay_nonxor_gates"]
    for name in ["program.sfdl", "fairplay.circuit"]:
        stats = wavegate("inspect", "--json", *source_of(folder, name)).json()["stats"]
        assert stats["and_gates"] <= fairplay
