"""`+=`, `downto`, `step`, `return` and reductions of arrays mean what Python makes of them."""

import itertools
import random

import pytest

from harness import program, wavegate

OPERATORS = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"]
FIVE = [3, -128, 127, 0, 127]


@pytest.fixture
def results(write, inputs):
    """What Bob gets for Alice's array `a`, in `count` numbers `r`."""

    def run(body, count, *options, a=FIVE, declarations="", array="Int<8>[N]"):
        body = f"""var {array} a = input.alice; var Int<40>[{count}] r; var Int<16> i, j;
                   {body} output.bob = r;"""
        fields = f"{array} alice", f"Int<40>[{count}] bob"
        source = write(program(*fields, body, f"const N; {declarations}"))
        command = ["simulate", "--json", source, *inputs(a, None), *options]
        return wavegate(*command).outputs()["bob"]

    return run


def test_an_update_is_the_assignment_in_full(results):
    def body(form):
        return "".join(
            f"r[{k}] = a[1] * 7; {form.format(f'r[a[3] + {k}]', op, 'a[0] - 1 | 1')}"
            for k, op in enumerate(OPERATORS)
        )

    x = -896
    expected = [x + 3, x - 3, x * 3, -298, -2, x << 3, x >> 3, x & 3, x | 3, x ^ 3]
    assert results(body("{0} {1}= {2};"), 10) == expected
    assert results(body("{0} = {0} {1} ({2});"), 10) == expected


def test_the_new_words_are_still_names(results):
    body = """const step = 2; var Int<8> downto = 4, sum; var Int<8>[2] return;
              sum=-1; return[0] = step; return[1] -= sum;
              for (sum = downto downto step step step) r[0] += sum;
              r[1] = return[0]; r[2] = return[1]<=sum ? f(3) : 0;"""
    f = "function Int<8> f(Int<8> return) { return += 1; return = return * 2; return -return; }"
    assert results(body, 3, declarations=f) == [6, 2, -8]


def numbers(first, word, last, step):
    return range(first, last + 1, step) if word == "to" else range(first, last - 1, -step)


@pytest.mark.parametrize("n", [0, 1, 4, 5])
@pytest.mark.parametrize("options", [[], ["--max=N=7"]])
def test_a_loop_steps_and_leaves_its_counter(n, options, results):
    ranges = [("0", "to", "N - 1"), ("N - 1", "downto", "0"), ("N + 2", "downto", "3")]
    loops = list(itertools.product(ranges, [1, 2, 3, 9]))
    body, expected = "", []
    for k, ((first, word, last), step) in enumerate(loops):
        low = int(last) if word == "downto" else 0
        body += f"""i = -9; for (i = {first} {word} {last} step {step})
                    r[{2 * k}] = r[{2 * k}] * 3 + a[i - {low}]; r[{2 * k + 1}] = i;"""
        total, i = 0, -9
        for i in numbers(eval(first, {"N": n}), word, eval(last, {"N": n}), step):
            total = total * 3 + FIVE[i - low]
        expected += [total, i]
    assert results(body, len(expected), *options, a=FIVE[:n]) == expected


@pytest.mark.parametrize("options", [[], ["--max=N=40"]])
def test_a_loop_steps_in_a_slot(options, results):
    a = random.Random(1).choices(range(-128, 128), k=30)
    body = """grid g[k = 0 to N - 1] {
                wire Int<32> down, odd, chain, last;
                slot {
                  var Int<8> m;
                  for (m = k downto 0) down += a[m] * m;
                  last = m;
                  for (m = k - 1 downto 0 step 2) odd += g[m].down;
                  for (m = k downto 1) chain = (chain * 3 + a[m]) & 255;
                }
              }
              r[0] = sum(g[*].down); r[1] = sum(g[*].odd);
              r[2] = sum(g[*].chain); r[3] = sum(g[*].last);"""
    down = [sum(a[m] * m for m in range(k + 1)) for k in range(30)]
    odd = [sum(down[:k][::-2]) for k in range(30)]
    chain = [sum(a[m] * 3 ** (m - 1) for m in range(1, k + 1)) & 255 for k in range(30)]
    assert results(body, 4, *options, a=a) == [sum(down), sum(odd), sum(chain), 0]


def draw_block(rng, depth, counters):
    """The same statements in SFDL, and as lines of Python."""
    text, lines = "", []
    for _ in range(rng.randint(1, 3)):
        index = rng.choice([*counters, "0", "4"])
        value = rng.choice([f"a[{index}]", index, "x", "N"])
        test = rng.choice([f"a[{index}] > 0", f"x < a[{index}]", f"{index} == 2", "N > 4"])
        kind = rng.choice(["add", "set", "return", "if", "if", "if", "for", "block"])
        if kind == "add" or (depth == 0 and kind not in ("set", "return")):
            text += f"x += {value} + 1;"
            lines.append(f"x += {value} + 1")
        elif kind == "set":
            text += f"F = x - {value};"
            lines.append(f"F = x - {value}")
        elif kind == "return":
            bare = rng.random() < 0.3
            text += f"if ({test}) " * (depth > 1) + ("return;" if bare else f"return x ^ {value};")
            lines.append(f"if {test}: " * (depth > 1) + f"return {'F' if bare else 'x ^ ' + value}")
        else:
            heads = [(f"if ({test})", f"if {test}:"), ("else", "else:")][: rng.randint(1, 2)]
            inner = counters
            if kind == "for":
                inner = [*counters, f"i{depth}"]
                bounds = *rng.choice([(0, "to", 4), (4, "downto", 1)]), rng.randint(1, 3)
                head = "for ({} = {} {} {} step {})".format(inner[-1], *bounds)
                heads = [(head, f"for {inner[-1]} in {numbers(*bounds)}:")]
            elif kind == "block":
                heads = [("", "if True:")]
            for head, python_head in heads:
                body, body_lines = draw_block(rng, depth - 1, inner)
                text += f"{head} {{ {body} }}"
                lines += [python_head, *(" " + line for line in body_lines)]
    return text, lines


@pytest.mark.parametrize("seed", range(6))
def test_random_returns_agree_with_python(seed, results):
    rng = random.Random(seed)
    arrays = [rng.choices(range(-9, 10), k=5) for _ in range(4)]
    declarations, body, expected = "", "", []
    for k in range(25):
        text, lines = draw_block(rng, 3, [])
        declarations += f"""function Int<40> f{k}(Int<8>[5] a) {{
            var Int<40> x; var Int<8> i1, i2, i3; {text} F += x; }}\n""".replace("F", f"f{k}")
        model = {"N": 4}
        exec("\n ".join(["def f(a):", "F = x = 0", *lines, "return F + x"]), model)
        body += f"for (i = 0 to 3) r[{4 * k} + i] = f{k}(a[i]);"
        expected += map(model["f"], arrays)
    options = ["--max=N=6"] * (seed % 2)
    assert (
        results(body, 100, *options, a=arrays, declarations=declarations, array="Int<8>[5][N]")
        == expected
    )


GUARDED = """
function Int<8> at<n>(Int<8>[n] a, Int<8> k) {
  if (k >= n) return -1;
  return a[k];
}
function Int<8> find<n>(Int<8>[n] a, Int<8> x) {
  var Int<8> k;
  for (k = 0 to 9) {
    if (k >= n) return -1;
    if (a[k] == x) return k;
  }
}
function Int<8> third<n>(Int<8>[n] a) {
  if (n < 3) { if (n < 9) return 0; }
  require n >= 3;
  grid g[k = 0 to n - 1] { wire Int<8> x; slot { x = a[k]; } }
  return g[2].x;
}"""


@pytest.mark.parametrize("n", [0, 2, 5])
@pytest.mark.parametrize("options", [[], ["--max=N=7"]])
def test_a_public_return_guards_what_follows(n, options, results):
    a = FIVE[:n]
    body = "r[0] = at(a, 1); r[1] = at(a, 9); r[2] = find(a, 127); r[3] = third(a);"
    expected = [a[1] if n > 1 else -1, -1, 2 if n > 2 else -1, a[2] if n > 2 else 0]
    assert results(body, 4, *options, a=a, declarations=GUARDED) == expected


def test_a_public_return_ends_a_loop_after_secret_ones(results):
    declarations = GUARDED.replace("if (k >= n)", "if (k == n)")
    assert results("r[0] = find(a, 0); r[1] = find(a, 1);", 2, declarations=declarations) == [3, -1]


def test_output_may_return(write, inputs):
    body = "output.bob = 1; if (input.alice) return; output.bob = 2;"
    source = write(program("Boolean alice", "Int<8> bob", body))
    for alice, bob in [(True, 1), (False, 2)]:
        assert wavegate("simulate", "--json", source, *inputs(alice, None)).outputs()["bob"] == bob


@pytest.mark.parametrize("a", [[], [-7], FIVE, [127] * 7, [-128] * 7, [-3, -1, -3, -1]])
@pytest.mark.parametrize("options", [[], ["--max=N=7"]])
def test_an_array_is_reduced(a, options, results):
    body = "r[0] = sum(a); r[1] = min(a); r[2] = max(a); r[3] = argmin(a); r[4] = argmax(a);"
    expected = [sum(a), min(a), max(a), a.index(min(a)), a.index(max(a))] if a else [0] * 5
    assert results(body, 5, *options, a=a) == expected


@pytest.mark.parametrize("options", [[], ["--max=N=4"]])
def test_nested_arrays_rows_and_tables_are_reduced(options, results):
    a = [[255, 254, 9], [7, 255, 255], [8, 200, 10]]
    table = "const Int<8>[3][2] T = [[1, -5, 2], [9, 9, 3]]; const Total = sum(T);"
    body = """r[0] = sum(a); r[1] = min(a); r[2] = max(a[2]); r[3] = sum(a[a[1][0] - 6]);
              var Boolean[Total] flags; flags[1] = a[0][0] > 0; flags[18] = true;
              r[4] = -sum(flags); r[5] = argmin(T[0]); r[6] = max(T[a[1][0] & 1]);
              grid g[k = 0 to N - 1] { wire UInt<10> row; slot { row = sum(a[k]); } }
              r[7] = max(g[*].row);"""
    found = results(body, 8, *options, a=a, declarations=table, array="UInt<8>[3][N]")
    assert found == [1253, 7, 200, 517, 2, 1, 9, 518]


REFUSED = {
    "r += a[0] < 2;": "write '(a[0] < 2 ? 1 : 0)'",
    "a += 1;": "arithmetic would take",
    "r /= 0;": "divisor is 0",
    "for (i = 0 to 3) i += 1;": "counts a loop",
    "K += 1;": "cannot assign to 'K'",
    "for (i = 0 downto K - 1) r += 1;": "write '0 to K - 1'",
    "for (i = K - 1 to 0 step 2) r += 1;": "write 'K - 1 downto 0'",
    "for (i = 0 to 3 step 0) r += 1;": "a step must be positive, and this is 0",
    "for (i = 3 to 0 step -1) r += 1;": "downto",
    "for (i = 0 to 3 step r) r += 1;": "a step must be constant",
    "for (i = 0 to 3 step 1 << 64) r += 1;": "a step is too large",
    "for (i = a[0] downto 0) r += 1;": "loop from a public maximum",
    "for (i = 0 to 200 step 50) r += 1;": "cannot hold 200",
    "for (i = 0 downto -200 step 70) r += 1;": "cannot hold -140",
    "for (i = 4 downto 0) r += a[i];": "no element 4",
    "var Int<64> k; for (k = (1 << 63) - 1 downto -(1 << 63)) r += 1;": "64 bits",
    "grid g[k = 0 to 1] { wire Int<8> x; slot { return; } }": "a slot cannot return",
    "for (output.bob = 0 to 3) if (a[0]) return;": "cannot be its counter",
    "if (a[0]) return; r = a[4];": "no element 4",
    "if (a[0]) return; " * 2000: "nested too deeply",
    "r = sum(r);": "must be an array",
    "var Boolean[3] b; r = sum(b);": "this sum is negative",
    "var Boolean[3] b; r = max(b);": "less than 'false'",
    "var struct {Int<8> x}[2] s; r = min(s);": "only numbers can be reduced",
    "var Int<8>[2][2] s; r = argmin(s);": "this array holds 'Int<8>[2]'",
    "const S = sum(a);": "must be constant",
}


@pytest.mark.parametrize("body", REFUSED, ids=lambda body: body[:60])
def test_a_mistake_is_refused(body, write):
    whole = f"var Int<8>[4] a = input.alice; var Int<32> r; var Int<8> i; {body} output.bob = r;"
    ended = wavegate(
        "inspect", write(program("Int<8>[4] alice", "Int<32> bob", whole, "const K = 4;"))
    )
    assert ended.status == 1
    assert REFUSED[body] in ended.err


def test_a_counter_need_hold_only_the_numbers_that_it_takes(results):
    body = "var UInt<8> k; for (k = 0 to 299 step 100) r[0] += k; for (k = 2 downto 0) r[1] += k;"
    assert results(body, 2) == [300, 3]
