"""The page of `inspect --html`: its figures, its costs by line, its text and its file."""

import os
import re
from html.parser import HTMLParser

import pytest

from harness import EDIT_DISTANCE, MILLIONAIRES, ROOT, program, wavegate

VOID_TAGS = {"meta", "wbr"}
HOSTILE = "</pre></code></td></title></style><script>alert('&amp;')</script><img src=x>"
BYTES = "UInt<8>[40] alice, UInt<8>[40] bob"


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def all(self, tag=None, **attributes):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                wanted = {name.rstrip("_"): value for name, value in attributes.items()}
                if tag in (None, child.tag) and wanted.items() <= child.attributes.items():
                    found.append(child)
                found += child.all(tag, **attributes)
        return found

    def one(self, tag=None, **attributes):
        (found,) = self.all(tag, **attributes)
        return found

    def text(self):
        return "".join(c if isinstance(c, str) else c.text() for c in self.children)

    def values(self):
        texts = [data.attributes["value"] for data in self.all("data")]
        return [int(text) if text.isdigit() else float(text) for text in texts]


class StrictParser(HTMLParser):
    """Insists that each element is closed in order, which no injected markup would leave so."""

    def __init__(self):
        super().__init__()
        self.open = [Element(None, [])]

    def handle_startendtag(self, tag, attributes):
        self.open[-1].children.append(Element(tag, attributes))

    def handle_starttag(self, tag, attributes):
        self.handle_startendtag(tag, attributes)
        if tag not in VOID_TAGS:
            self.open.append(self.open[-1].children[-1])

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


@pytest.fixture
def inspect(tmp_path):
    """Gives the page and the JSON of one command, after the checks that every page must pass."""

    def run(source, *options):
        path = tmp_path / "page.html"
        report = wavegate("inspect", source, *options, "--json", "--html", path).json()
        text = path.read_bytes().decode()
        assert len(text) < 300_000
        parser = StrictParser()
        parser.feed(text)
        (page,) = parser.open
        assert not re.search(r"url\(|@import", page.one("style").text())
        for element in page.all():
            assert element.tag not in ("script", "img", "link", "iframe", "object")
            assert "src" not in element.attributes
            assert element.attributes.get("href", "#").startswith("#")
            assert not re.search(r"nan|inf", str(element.attributes.values()))
        names = ("and_gates", "table_bytes", "slices", "label_memory_bytes")
        assert page.one(id="totals").values() == [report["stats"][name] for name in names]
        if page.all(class_="source"):
            assert sum(ands_by_line(page).values()) == report["stats"]["and_gates"]
        return page, report

    return run


def ands_by_line(page):
    rows = page.one(id="lines").all("tr", class_="costly")
    return {int(row.one("th").text()): row.values()[0] for row in rows}


def listed_lines(page):
    return [code.text() for code in page.one(class_="source").all("code")]


def expected_by_line(text):
    """A line that costs anything ends with its count, as a comment."""
    found = [re.search(r"// (\d+)$", line) for line in text.splitlines()]
    return {number: int(match[1]) for number, match in enumerate(found, 1) if match}


def points_of(path):
    return [
        (float(x), float(y)) for x, y in re.findall(r"[ML](\S+) ([^LZ]+)", path.attributes["d"])
    ]


def test_the_figures_are_those_of_the_json(inspect):
    page, report = inspect(ROOT / "examples/smith_waterman.sfdl", "-D", "N=30", "-D", "M=20")
    figures = report["figures"]
    assert page.one("h1").text() == report["program"]
    assert report["digest"] in page.one("footer").text()

    fields = [fields[0] for party in report["parties"].values() for fields in party.values()]
    cells = [cell.text() for cell in page.one(id="parties").all("td")]
    assert cells == [f"{f['type']} {f['name']} {f['bits']} bits" for f in fields]

    cost = report["cost"]
    seconds = [link["seconds"] for link in cost["links"]]
    time = page.one(id="time")
    assert time.values() == pytest.approx([*seconds, *cost["bytes_sent"].values(), cost["rounds"]])
    assert "An estimate" in time.text()

    assert page.one(id="categories").values() == [
        figures["peaks"][unit][category]
        for category in ("L_G", "L_O", "L_CO", "L_I")
        for unit in ("slot", "task", "slice")
    ]
    stores = page.one(id="stores").one("tbody").all("tr")
    stored = 16 * sum(store["labels"] for store in figures["stores"])
    assert sum(row.values()[-1] for row in stores) == stored
    assert stored > report["stats"]["label_memory_bytes"]
    assert page.one(id="stages").all("summary")
    assert [row.values()[0] for row in page.all("summary")] == [
        stage["and_gates"] for stage in figures["stages"]
    ]

    grid = page.one("article")
    (stage,) = [stage for stage in figures["stages"] if stage["name"] == "h"]
    assert {row.one("th").text(): row.values() for row in grid.one("tbody").all("tr")} == {
        slots["name"]: [slots[key] for key in ("slots", "and_gates", "xor_gates", "and_depth")]
        for slots in stage["classes"]
    }
    cells = {p.text(): p.attributes["d"].count("M") for p in grid.one(class_="map").all("path")}
    assert cells.items() >= {(slots["name"], slots["slots"]) for slots in stage["classes"]}
    reads = [item.text() for item in grid.one(class_="reads").all("li")]
    assert reads == [dependence["read"] for dependence in stage["dependences"]]
    assert {box.text() for box in grid.all(class_="read")} == {"i-1, j", "i, j-1", "i-1, j-1"}


def test_the_chart_has_the_width_of_each_slice(inspect):
    page, _ = inspect(EDIT_DISTANCE, "-D", "N=6", "-D", "M=4", "-O0")
    diagonals = [sum(1 <= total - i <= 4 for i in range(1, 7)) for total in range(2, 11)]
    steps = re.findall(
        r"V-([\d.]+)H([\d.]+)", page.one("article").one(class_="area").attributes["d"]
    )
    top, end = max(float(y) for y, _ in steps), float(steps[-1][1])
    slices = len(diagonals) + 1  # The last copies the result out.
    heights = [
        next(float(y) for y, x in steps if float(x) > (k + 0.5) * end / slices)
        for k in range(len(diagonals))
    ]
    assert [round(4 * height / top) for height in heights] == diagonals


# An 8-bit choice or AND is 8 gates, a sum that keeps 8 bits is 7, and an 8-bit comparison is 8.
STRAIGHT = program(
    BYTES,
    "UInt<8>[9] alice",
    """
    var Int<8> k;
    var Boolean less = input.alice[0] < input.bob[0]; // 8
    output.alice[0] = less ? input.alice[1] : input.bob[1]; // 8
    output.alice[1] = input.alice[2] ^ input.bob[2];
    for (k = 3 to 7)
      output.alice[k] = input.alice[k] & input.bob[k]; // 40
    var UInt<8> unused = input.alice[8] * input.bob[8];
    output.alice[2] = both(input.alice[9], input.bob[9]) ^ both(input.alice[10], input.bob[10]);
    if (less) // 8
      output.alice[8] = input.alice[11] + input.bob[11]; // 7
    """,
    """function UInt<8> both(UInt<8> a, UInt<8> b) {
      both = a & b; // 16
    }""",
)
# Five terms give 2, 3 and then five times 4 carries, which the lines share as 1 : 2 : 1.
ONE_ADDER_TREE = program(
    BYTES,
    "UInt<8> alice",
    """
    var UInt<8> sum = input.alice[0] + input.bob[0]; // 6
    sum = sum + (input.alice[1] ^ input.bob[1]) + (input.alice[2] ^ input.bob[1]); // 13
    output.alice = sum + (input.alice[1] ^ input.bob[0]); // 6
    """,
)
# Both slots have the same circuit, and so have the parts of them that run ahead.
TWIN_SLOTS = program(
    BYTES,
    "UInt<8> alice",
    """
    grid g[i = 0 to 39][j = 0 to 39] {
      wire UInt<8> x;
      slot when (i == 0) { x = input.alice[j] ^ input.bob[j]; }
      slot when (i < 4) {
        var Boolean same = input.alice[i] == input.bob[j]; // 840
        x = same ? input.bob[j] : g[i - 1][j].x; // 960
      }
      slot {
        var Boolean same = input.alice[i] == input.bob[j]; // 10080
        x = same ? input.bob[j] : g[i - 1][j].x; // 11520
      }
    }
    var Int<8> k;
    for (k = 0 to 39) output.alice = output.alice ^ g[39][k].x;
    """,
)
# The mask needs only i, so it moves out of the grid.
MOVED_GATES = program(
    BYTES,
    "UInt<8> alice",
    """
    grid g[i = 0 to 9][j = 0 to 29] {
      wire UInt<8> x;
      slot when (j == 0) { x = input.alice[i] ^ input.bob[i]; }
      slot {
        var UInt<8> mask = input.alice[i] & input.bob[i]; // 80
        x = (g[i][j - 1].x ^ input.bob[j]) & mask; // 2320
      }
    }
    var Int<8> k;
    for (k = 0 to 9) output.alice = output.alice ^ g[k][29].x;
    """,
)
KNOWN_COSTS = {
    "straight": STRAIGHT,
    "one adder tree": ONE_ADDER_TREE,
    "twin slots": TWIN_SLOTS,
    "moved gates": MOVED_GATES,
    "windows line ends": STRAIGHT.replace("\n", "\r\n"),
    "old line ends": STRAIGHT.replace("\n", "\r"),
}


@pytest.mark.parametrize("name", KNOWN_COSTS)
def test_lines_have_their_known_costs(inspect, write, name):
    page, _ = inspect(write(KNOWN_COSTS[name]))
    assert ands_by_line(page) == expected_by_line(KNOWN_COSTS[name])
    assert listed_lines(page) == KNOWN_COSTS[name].splitlines()


def test_a_product_keeps_its_adders_when_a_later_sum_takes_them(inspect, write):
    body = "\nvar UInt<8> p = input.alice[0] * input.bob[0];\noutput.alice = p + input.bob[1];\n"
    page, _ = inspect(write(program(BYTES, "UInt<8> alice", body)))
    product, addition = ands_by_line(page).values()
    assert (product, addition) == pytest.approx((41, 7), abs=2)


def test_imported_code_counts_at_the_caller(inspect, write):
    library = write("\n" * 50 + "function UInt<8> both(UInt<8> a, UInt<8> b) { both = a & b; }")
    body = "\noutput.alice = both(input.alice[0], input.bob[0]); // 8\n"
    text = program(BYTES, "UInt<8> alice", body, f'import "{library.name}";')
    assert ands_by_line(inspect(write(text))[0]) == expected_by_line(text)


def test_difference_form_counts_at_the_statement_that_it_replaces(inspect):
    page, report = inspect(EDIT_DISTANCE, "-D", "N=100", "-D", "M=70")
    lines = listed_lines(page)
    costs = {lines[number - 1].split()[0]: ands for number, ands in ands_by_line(page).items()}
    letters = 7 * 100 * 70
    assert costs == {"change": letters, "cost": report["stats"]["and_gates"] - letters}


@pytest.mark.parametrize("name", ["auction", "best_match", "time_warping", "viterbi"])
def test_tracing_accounts_for_all_gates_and_leaves_the_plan_alone(inspect, name):
    source = ROOT / f"examples/{name}.sfdl"
    sizes = [f"-D{size}=5" for size in re.findall(r"const (\w+);", source.read_text())]
    page, report = inspect(source, *sizes)
    assert ands_by_line(page)
    assert report == wavegate("inspect", source, *sizes, "--json").json()


def test_a_long_program_shows_the_lines_that_cost(inspect, write):
    body = "\n" * 50_000 + "output.alice = input.alice[0] & input.bob[0]; // 8\n"
    text = program(BYTES, "UInt<8> alice", body)
    page, _ = inspect(write(text))
    assert ands_by_line(page) == expected_by_line(text)
    assert page.one(id="lines").one("a").attributes["href"] == "#L50005"


def test_a_band_of_a_huge_grid_is_drawn_along_its_diagonal(inspect):
    sizes = ["-D", "N=50000", "-D", "M=50000"]
    page, _ = inspect(ROOT / "examples/banded_distance.sfdl", *sizes)
    whole, start = page.one("article").all(class_="map")
    assert max(abs(x - y) for x, y in points_of(start.one(class_="c0 region"))) > 50
    points = points_of(whole.one(class_="c0 region"))
    assert all(abs(x - y) < 1 for x, y in points)
    side = float(whole.one(class_="vacant").attributes["width"])
    assert (min(points)[0], max(points)[0]) == pytest.approx((0, side), abs=1)


def test_grids_of_one_and_three_dimensions(inspect, write):
    body = """
      grid a[i = 0 to 9] {
        wire UInt<8> x;
        slot when (i == 0) { x = input.alice[0]; }
        slot { x = (a[i - 1].x + input.bob[i]) & 255; }
      }
      grid b[i = 0 to 2][j = 0 to 3][k = 0 to 9] {
        wire UInt<8> x;
        slot when (k == 0) { x = a[i + j].x; }
        slot { x = b[i][j][k - 1].x & a[k].x; }
      }
      output.alice = max(b[*][*][9].x);
    """
    page, _ = inspect(write(program(BYTES, "UInt<8> alice", body)))
    a, b = page.all("article")
    assert (a.one(class_="read").text(), b.one(class_="read").text()) == ("i-1", "i, j, k-1")
    assert [p.text() for p in b.one(class_="sections").all("p")] == [
        f"k = {k}" for k in (0, 1, 4, 9)
    ]


def test_symbolic_sizes_and_an_empty_grid(inspect):
    page, _ = inspect(EDIT_DISTANCE, "--max", "N=50", "--max", "M=40", "-D", "N=0")
    assert "the plan takes N from 0 to 50" in page.one("header").text()
    assert "no slots" in page.one("article").text()


@pytest.mark.parametrize("form", ["plan", "shdl", "bristol"])
def test_a_compiled_source_says_that_it_has_no_lines(inspect, tmp_path, form):
    options = ["--reveal-outputs"] if form == "bristol" else []
    command = ["compile", MILLIONAIRES, "--emit", form, *options]
    assert wavegate(*command, "-o", tmp_path / "out").status == 0
    page, _ = inspect(tmp_path / "out")
    assert "has no source lines" in page.one(id="lines").text()
    assert "No grid" in page.one(id="grids").text()


def test_source_text_stays_text(inspect, tmp_path):
    declarations = f'/* {HOSTILE} é \0 \x1b */ type Mark = alphabet "</b>&";'
    text = program("Mark alice, Mark bob", "Mark alice", "output.alice = input.bob;", declarations)
    source = tmp_path / "<script>.sfdl"
    source.write_bytes(text.encode() + b"\n// caf\xe9 \xed\xa0\xbd \xc3")
    page, _ = inspect(source)
    shown = text.replace("\0", "\u2400").replace("\x1b", "\u241b") + "\n// café í\xa0½ Ã"
    assert listed_lines(page) == shown.splitlines()
    assert 'alphabet "</B>&"' in page.one(id="parties").text()


def test_the_names_in_a_circuit_stay_text(inspect, tmp_path):
    source = tmp_path / "<img src=x>.circuit"
    source.write_text("0 input\n1 input\n2 output gate arity 2 table [0 0 0 1] inputs [0 1]\n")
    source.with_suffix(".fmt").write_text(
        'Alice input integer "<script>" [0]\nBob input integer "b" [1]\n'
        'Bob output integer "</td>" [2]\n'
    )
    page, report = inspect(source)
    assert page.one("h1").text() == report["program"]
    assert "<script>" in page.one(id="parties").text()


def test_the_page_replaces_nothing_but_a_page(tmp_path):
    source = tmp_path / "program.txt"
    source.write_text(MILLIONAIRES.read_text())
    (tmp_path / "library.sfdl").write_text("const K = 1;")
    (tmp_path / "link.html").symlink_to(source)
    os.link(source, tmp_path / "twin.html")
    wavegate("compile", source, "-o", tmp_path / "plan")
    wavegate("compile", source, "--emit", "shdl", "-o", tmp_path / "c.circuit")
    wavegate("keygen", "-o", tmp_path / "my.key")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    cases = [("program.txt", page) for page in ("program.txt", "link.html", "twin.html")]
    cases += [("program.txt", "library.sfdl"), ("c.circuit", "c.fmt"), ("plan", "my.key")]
    cases += [("plan", path) for path in (tmp_path / "plan").rglob("*.*")]
    for name, page in cases:
        assert "not a page" in wavegate("inspect", name, "--html", page, cwd=tmp_path).error(2)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}


def test_a_failure_leaves_the_old_page(write, tmp_path):
    old = wavegate("inspect", EDIT_DISTANCE, "-DN=2", "-DM=2", "--html", "-").out
    page = write(old)
    assert wavegate("inspect", write("program {"), "--html", page).status == 1
    assert page.read_text() == old
    missing = tmp_path / "none/page.html"
    assert "cannot write" in wavegate("inspect", MILLIONAIRES, "--html", missing).error(2)
    assert wavegate("inspect", MILLIONAIRES, "--html", page).out.startswith("Program: ")
    assert page.read_text() == wavegate("inspect", MILLIONAIRES, "--html", "-").out
    assert "standard output" in wavegate("inspect", MILLIONAIRES, "--html", "-", "--json").error(2)
