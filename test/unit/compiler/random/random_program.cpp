#include "test/unit/compiler/random/random_program.h"

#include "test/unit/compiler/random/generator.h"

namespace wavegate::test {
namespace {

std::string helperFunction(Generator &generator) {
  generator.readable = {"p", "q", "f", "Costs[$E]"};
  generator.writable = {"p", "f", "f"};
  generator.statements = {"f = f + $C;", "if (q < p) p = q;", "if ($C) return $C;",
                          "if ($C) return;",
                          "for (k = 3 downto 0 step 2) { if ($C) return $C + k; p -= $C; }"};
  return generator.fill("const Int<8>[5] Costs = [3, -1, 4, 100, -128];\n"
                        "function $T f($T p, $T q) { var Int<4> k; $S $S f = f + $C; }\n",
                        2);
}

/// A grid's position, moved by an offset in each of its dimensions.
struct Neighbour {
  std::string read;
  std::string inside;
};

struct Shape {
  Strings indices;
  Strings lows;
  Strings highs;
};

Neighbour neighbour(Generator &generator, const Shape &shape, const std::vector<int> &direction) {
  std::vector<int> offsets(direction.size());
  for (int distance = 0; distance >= 0;) {
    distance = 0;
    for (size_t k = 0; k < offsets.size(); ++k) {
      offsets[k] = static_cast<int>(generator.below(5)) - 2;
      distance += offsets[k] * direction[k];
    }
  }
  Neighbour result{"g", "true"};
  for (size_t k = 0; k < offsets.size(); ++k) {
    const std::string index = fmt::format("{} + ({})", shape.indices[k], offsets[k]);
    result.read += "[" + index + "]";
    result.inside +=
        fmt::format(" && {0} >= {1} && {0} <= {2}", index, shape.lows[k], shape.highs[k]);
  }
  return result;
}

std::string firstGrid(Generator &generator, const Shape &shape) {
  std::vector<int> direction;
  std::string text = "grid g";
  for (size_t k = 0; k < shape.indices.size(); ++k) {
    direction.push_back(std::stoi(generator.pick({"1", "1", "-1", "2", "-3"})));
    text += fmt::format("[{} = {} to {}]", shape.indices[k], shape.lows[k], shape.highs[k]);
  }
  const std::string i = shape.indices.front();
  const std::string j = shape.indices.back();
  generator.readable = {i,
                        j,
                        "N",
                        "x",
                        "u",
                        "v",
                        "w[$C]",
                        "w[" + j + "]",
                        "known[" + i + "]",
                        "Costs[" + i + " - " + j + "]",
                        "input.alice[" + i + " - 1].p",
                        "input.alice[N - " + i + "].q[" + j + "]",
                        "input.bob[" + j + "]",
                        "input.bob[(" + i + " * " + j + ") % 3]",
                        "f($E, $E)"};
  generator.writable = {"u", "v"};
  generator.statements = {"u = u + 1;", "if (" + i + " > " + j + ") v = $C;"};
  const Strings plain = generator.readable;

  text += generator.fill(" {\n wire $T u; wire $T v;\n");
  if (generator.below(2) == 0) {
    const std::string guard =
        generator.pick({i + " == 0", i + " - " + j + " > 2", j + " >= M - 1",
                        "(" + i + " + " + j + ") % 3 == 0", "2 * " + i + " == " + j});
    text += generator.fill(" slot when (" + guard + ") { $S }\n", 1);
  }
  std::string inside = "true";
  Strings neighbours;
  for (uint32_t count = generator.below(4); count > 0; --count) {
    const Neighbour next = neighbour(generator, shape, direction);
    neighbours.push_back(next.read + generator.pick({".u", ".u", ".v"}));
    inside += " && " + next.inside;
  }
  for (int weight = 0; weight < 4; ++weight)
    generator.readable.insert(generator.readable.end(), neighbours.begin(), neighbours.end());
  text += " slot when (" + inside + ") {\n";
  if (!neighbours.empty())
    text += generator.fill("u = " + generator.pick({"min", "max"}) + "(" + neighbours.front() +
                           " + $K, " + neighbours.back() + " + ($C ? 0 : 1));\n");
  text += generator.fill(generator.pick({"v = $E;", "$S $S", "v = v + $C;"}) + " }\n", 2);
  generator.readable = plain;
  return text + generator.fill(" slot { u = $C; $S }\n}\n", 1);
}

} // namespace

std::string randomProgram(uint32_t seed) {
  Generator generator(seed);
  std::string text = generator.fill(
      "program Random {\n"
      "type Pair = struct {$T p, $T[3] q};\n"
      "type Input = struct {$T alice_a, Pair[2] alice_r, $T bob_b, $T bob_c, UInt<2> bob_k};\n"
      "type Output = struct {$T alice_x, Pair[2] alice_r, $T bob_y, $T[5] bob_w};\n");
  text += helperFunction(generator);
  generator.readable = {"input.alice_a",
                        "input.bob_b",
                        "input.bob_c",
                        "input.bob_k",
                        "x",
                        "y",
                        "n",
                        "k",
                        "w[$E]",
                        "w[k]",
                        "r[$E].p",
                        "r[$E].q[$E]",
                        "f($E, $E)",
                        "Costs[$E]",
                        "input.alice_r[$E].q[input.bob_k]",
                        "(r[0] == r[1])",
                        "sum(w)",
                        "min(small)",
                        "max(w)",
                        "argmax(w)",
                        "small"};
  generator.writable = {"x",       "y",           "n",     "w[$E]",  "w[k]",
                        "r[$E].p", "r[$E].q[$E]", "small", "r[$E].q"};
  generator.statements = {"n = n + 1;",
                          "n = n - $C;",
                          "n = $C ? n + $C : n;",
                          "if ($C) n = n + $C + 2; else n = n - 1;",
                          "x = y > x ? y : x; y = min(x, y);",
                          "x = $C + x;",
                          "r[$C] = r[$C];",
                          "r = $C ? r : input.alice_r;",
                          "if (y < x) x = y;",
                          "w = 0;",
                          "for (k = 0 to 2) { if ($C) n = n + $C; }",
                          "$W += $C; $W ^= $C;",
                          "$W *= $C; $W >>= $C;",
                          "for (k = 4 downto 0) { w[k] -= $C; }",
                          "for (k = -2 to 4 step 3) { $W = $C; }",
                          "for (k = -1 to 1) { $W = $C; }"};
  return text +
         generator.fill(
             "function Output output(Input input) {\n"
             "var $T x = $K; var $T y; var $T n; var Int<4> k; var $I[5] w; var Int<3>[2] small;\n"
             "var Pair[2] r = input.alice_r;\n"
             "x = input.alice_a; y = input.bob_b;\n$S\n$S\n$S\n$S\n"
             "output.alice_x = x + n; output.alice_r = r; output.bob_y = $E;\n"
             "output.bob_w = w;\n}\n}\n");
}

std::string randomRecurrence(uint32_t seed) {
  Generator generator(seed);
  std::string text = generator.fill("program Random {\nconst N; const M;\n"
                                    "type Pair = struct {$T p, $T[3] q};\n"
                                    "type Input = struct {Pair[N] alice, $T[M] bob};\n"
                                    "type Output = struct {Int<70>[4] alice, Int<70>[M] bob};\n");
  text += helperFunction(generator);
  generator.readable = {"input.alice[0].p", "input.bob[M - 1]", "input.bob[1]", "N"};
  text += generator.fill("function Output output(Input input) {\n"
                         "var $T x = $E; var $T[3] w; var Int<8>[4] known; var Int<8> k;\n"
                         "for (k = 0 to 2) { w[k] = $C + k; known[k] = k * k - 2; }\n",
                         2);

  const std::vector<Shape> shapes = {{{"i", "j"}, {"0", "0"}, {"N", "M"}},
                                     {{"i", "j"}, {"-2", "0"}, {"N + 1", "2 * M"}},
                                     {{"j"}, {"0"}, {"N + M"}},
                                     {{"i", "h", "j"}, {"0", "0", "0"}, {"N", "2", "M"}}};
  const Shape &shape = shapes[generator.below(8) % 5 % shapes.size()];
  text += firstGrid(generator, shape);
  std::string corner = "g";
  std::string edge = "g";
  for (size_t k = 0; k < shape.indices.size(); ++k) {
    corner += "[" + generator.pick({shape.highs[k], shape.highs[k], shape.lows[k]}) + "]";
    edge += "[" + (k + 1 < shape.indices.size() ? shape.highs[k] : "k") + "]";
  }
  text += fmt::format("output.alice[0] = {0}.u; output.alice[1] = {0}.v + x;\n"
                      "for (k = 0 to M - 1) output.bob[k] = {1}.u;\n",
                      corner, edge);
  if (generator.below(2) == 0)
    text += fmt::format("x = x + {0}.u;\n"
                        "grid sums[k = 0 to M] {{ wire Int<40> total;\n"
                        " slot {{ total = (k > 0 ? sums[k - 1].total : x) + {1}.v; }} }}\n"
                        "output.alice[2] = sums[M].total; output.alice[3] = x;\n",
                        corner, edge);
  return text + "}\n}\n";
}

std::string randomGuardedRecurrence(uint32_t seed, bool isWide) {
  Generator generator(seed);
  const auto type = [&] {
    const std::string narrow =
        generator.pick({"UInt<3>", "UInt<3>", "UInt<4>", "UInt<5>", "UInt<8>", "Int<4>", "Int<5>",
                        "Int<9>", "UInt<70>"});
    return isWide ? "Int<999>" : narrow;
  };
  const auto statement = [&](const std::string &target) {
    const auto value = [&] {
      return generator.pick({"a", "b", "p", "p", "q", "t", "(a ^ b)", "(i % 5)"});
    };
    const std::string pattern =
        generator.pick({"if ({1} {3} {2}) {0} = {1} - {2};",
                        "{0} = {1} {3} {2} ? {1} - {2} : {2} - {1};",
                        "{0} = {1} {3} {4} ? {1} + 1 : {2};",
                        "{0} = {1} {3} {4} ? {2} : {1} + 1;",
                        "{0} = {1}; if ({0} {3} {4} && a != b) {0} = {0} - 1;",
                        "{0} = {1}; if (a == b || {0} {3} {4}) {0} = b; else {0} = {0} + 1;",
                        "{0} = {1}; if (a {3} b) {0} = {0} + 1;",
                        "{0} = {1} + {2} {3} {4} ? {1} + {2} - {4} : {1} + {2};",
                        "{0} = max({1}, {2}) - min({1}, {5});",
                        "{0} = min({1} + {2}, {4});",
                        "{0} = abs({1} - {2}) + {5} / 4;",
                        "{0} = {1} + ({2} - {1}) / {4};",
                        "{0} = {1} - ({1} >> 1) + ({2} >> 1);",
                        "{0} = {1} - {1} % {2};",
                        "{0} = {1} - ({2} & {5});",
                        "{0} = {2} {3} 0 ? ({1} * 3 + {5}) % {2} : 0;",
                        "{0} = {1} {3} 3 ? ({1} - {2}) * ({1} - {2}) : 0;",
                        "{0} = {1} {3} 3 ? 1 << {1} : {2};",
                        "{0} = {1} + {2};",
                        "{0} = i - {1};",
                        "for (k = 1 to min(i, 12)) if (g[i - k].u {3} {1}) {0} = {0} + 1;",
                        "for (k = 1 to min(i, 12)) {0} = max({0}, g[i - k].v - {1});"});
    const Strings parts = {value(), value(), generator.pick({"<", "<=", ">", ">=", "==", "!="}),
                           generator.pick({"0", "1", "3", "7", "8", "15", "16", "31"}), value()};
    return fmt::format(fmt::runtime(pattern), target, parts[0], parts[1], parts[2], parts[3],
                       parts[4]);
  };
  const Strings parts = {type(), type(), type(), statement("t"), statement("u"), statement("v")};
  const std::array hasMore = {generator.below(2) == 0, generator.below(2) == 0};
  return fmt::format(R"(program Random {{
  const N;
  type Input = struct {{UInt<{6}>[N] alice, UInt<{6}>[N] bob}};
  type Output = struct {{Int<1200>[2] bob}};
  function Output output(Input input) {{
    grid g[i = 0 to N] {{
      wire {0} u;
      wire {1} v;
      slot when (i == 0) {{}}
      slot {{
        var UInt<{6}> a = input.alice[i - 1], b = input.bob[i - 1];
        var {0} p = g[i - 1].u;
        var {1} q = g[i - 1].v;
        var {2} t;
        {3}
        {4}
        {5}
      }}
    }}
    output.bob[0] = sum(g[*].u);
    output.bob[1] = sum(g[*].v);
  }}
}})",
                     parts[0], parts[1], parts[2], hasMore[0] ? parts[3] : "t = b / 2;", parts[4],
                     hasMore[1] ? parts[5] : "v = a / 2;", kGuardedInputBits);
}

} // namespace wavegate::test
