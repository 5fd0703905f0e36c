#include "test/unit/compiler/random/generator.h"
#include "test/unit/compiler/random/random_program.h"

#include <fmt/format.h>

namespace wavegate::test {
namespace {

/// Writes a program around a grid g with the wires u and v. Its slots are written in terms of how
/// far each index has come, so that they serve whichever way it runs.
class DynamicProgram {
public:
  explicit DynamicProgram(uint32_t seed) : generator_(seed) {
    const std::vector<std::vector<Axis>> shapes = {
        {{"i", "0", "N"}, {"j", "0", "M"}},
        {{"i", "0", "N"}, {"j", "0", "M"}},
        {{"i", "(-2)", "N"}, {"j", "1", "(M + 2)"}},
        {{"i", "0", "(N + M)"}},
        {{"i", "0", "N"}, {"h", "0", "2"}, {"j", "0", "M"}}};
    axes_ = shapes[generator_.below(shapes.size())];
    for (Axis &axis : axes_)
      axis.rises = generator_.below(4) != 0;
  }

  std::string write() {
    std::string text = generator_.fill(
        "program Random {\nconst N; const M; const UInt<3>[6] Weight = [2, 0, 5, 1, 3, 7];\n"
        "type Place = struct {Int<9> a, Int<9> b, Int<9> c};\n"
        "type Input = struct {UInt<3>[N] alice, Int<5> alice_at, Int<3>[M] bob, UInt<4> bob_at};\n"
        "type Output = struct {Int<70>[12] alice, Int<70>[12] bob};\n"
        "function Int<16> gap(Int<16> k) { gap = 2 + 3 * k; }\n"
        "function Output output(Input input) {\nvar Int<5> x = input.alice_at;\n");
    text += firstGrid();
    for (int k = 0; k < 3; ++k)
      text += result("g", "u", k) + result("g", "v", 4 + k);
    if (generator_.below(2) == 0)
      text += secondGrid() + result("t", "w", 8) + result("t", "w", 9);
    return text + "}\n}\n";
  }

private:
  struct Axis {
    std::string index;
    std::string low;
    std::string high;
    bool rises = true;

    [[nodiscard]] std::string come() const {
      return rises ? fmt::format("({} - {})", index, low) : fmt::format("({} - {})", high, index);
    }
    [[nodiscard]] std::string back(const std::string &steps) const {
      return fmt::format("{} {} ({})", index, rises ? '-' : '+', steps);
    }
    [[nodiscard]] std::string start() const { return rises ? low : high; }
  };

  std::string pick(const Strings &choices) { return generator_.pick(choices); }

  [[nodiscard]] std::string header(const char *name) const {
    std::string text = fmt::format("grid {}", name);
    for (const Axis &axis : axes_)
      text += fmt::format("[{} = {} to {}]", axis.index, axis.low, axis.high);
    return text + " {\n";
  }

  /// A position of a grid, with these indices in place of the first and the last of the slot's own.
  [[nodiscard]] std::string at(const char *grid, const std::string &first,
                               const std::string &last = "") const {
    std::string text = grid;
    for (const Axis &axis : axes_)
      text += fmt::format("[{}]", &axis == &axes_.front() && !first.empty() ? first
                                  : &axis == &axes_.back() && !last.empty() ? last
                                                                            : axis.index);
    return text;
  }

  std::string wire() { return pick({".u", ".u", ".v"}); }

  std::string local() {
    return pick(
        {"input.alice[i - 1]", fmt::format("input.bob[{}]", axes_.back().index), "x", "1", "i",
         "Weight[i % 6]",
         fmt::format("(input.alice[i] == input.bob[{} - 1] ? 3 : -2)", axes_.back().index)});
  }

  std::string neighbour() {
    const Axis &a = axes_.front();
    const Axis &b = axes_.back();
    const std::string weight = "Weight[i % 6]";
    const std::string name = wire();
    switch (generator_.below(axes_.size() == 1 ? 2 : 7)) {
    case 0:
      return at("g", a.back("1")) + name;
    case 1:
      return fmt::format("({} >= 3 ? {}{} : 1)", a.come(), at("g", a.back("3")), name);
    case 2:
      return at("g", a.back("1"), b.back("1")) + name;
    case 3:
      return at("g", a.back(fmt::format("min({}, 2)", a.come()))) + name;
    default:
      return byRows_ ? fmt::format("({} >= {} ? {}{} : 0)", b.come(), weight,
                                   at("g", a.back("1"), b.back(weight)), name)
                     : at("g", "", b.back("1")) + name;
    }
  }

  std::string recurrence() {
    const std::string pattern =
        pick({"max({0} + {3}, {1} - 2, {2} - 1, 0)", "min({0} + 1, {1} + 1, {2} + {3})",
              "{3} > 0 ? {0} + 1 : max({1}, {2})", "{0} + {3}", "{0} + {1} - {3}",
              "({0} ^ {1}) + {3}", "min({0} + {3}, 20)", "2 * {0} - {1}", "{3}",
              "({0} < {1} ? {0} : {1}) + abs({3})", "({0} >> 1) + {3} - ({1} > {2} ? 1 : 0)"});
    const Strings parts = {neighbour(), neighbour(), neighbour(), local()};
    return fmt::format(fmt::runtime(pattern), parts[0], parts[1], parts[2], parts[3]);
  }

  std::string loop() {
    const bool downward = axes_.size() == 1 || byRows_ || generator_.below(2) == 0;
    const Axis &axis = downward ? axes_.front() : axes_.back();
    const std::string name = wire();
    const auto back = [&](const std::string &steps) {
      return (downward ? at("g", axis.back(steps)) : at("g", "", axis.back(steps))) + name;
    };
    const std::string far = axis.come();
    const std::string span =
        axis.rises ? axis.low + " to " + axis.back("1") : axis.back("1") + " to " + axis.high;
    const std::string earlier = (downward ? at("g", span) : at("g", "", span)) + name;
    const std::string pattern =
        pick({"for (k = 1 to {0}) u = max(u, {1} - gap(k));",
              "for (k = 0 to {0} - 1) u = max(u, {2} - gap({0} - k));",
              "for (k = 1 to min({0}, 10)) v = min(v, {1} + k + {3});",
              "for (k = 2 to {0}) if ({1} + y > u) u = {1} + y;",
              "for (k = 1 to {0}) if (input.alice[k] < y) u = max(u, {1} + 1);",
              "for (k = 1 to {0}) {{ y = {1}; v = v + (y & 3); }} u = u + y;",
              "for (k = 1 to {0}) {{ u = u ^ {1}; v = v | input.bob[k]; }}",
              "for (k = 1 to {0}) if ({1} > u) {{ u = {1}; v = k; }}",
              "for (k = 1 to {0}) y = (y >> 1) + {1}; u = y;",
              "for (n = 1 to {0}) ok = ok || {3} > n - 4; v = v + n + (ok ? 1 : 0);",
              "for (k = 1 to {0}) for (l = 0 to 1) u = min(u, {1} + l);",
              "for (k = 1 to {0}) n = n + k; v = v + n;",
              "if (y > 1) for (k = 1 to {0}) if (k % 2 == 0) v = v - input.alice[k];",
              "if (i % 3 == 1) for (k = 1 to {0}) u = max(u, {1});",
              "for (k = {0} - 2 to {0}) v = v + input.bob[k];",
              "for (k = 1 to min({0}, 12) / 2) u = max(u, {1} + 1);",
              "for (k = 0 to 4) if (y > 0 && k > 0 && k * k <= {0}) u = u + {1};",
              "for (k = 1 to 3) if (y < 0 || k > {0}) v = v + 1; else u = u - {1};",
              "for (k = 1 to {0}) u = u - input.alice[k];",
              "u = u + (sum({4}) & 7);",
              "v = min({4}) + 1;",
              "v = argmax({4});"});
    return fmt::format(fmt::runtime(pattern), far, back("k"), back(far + " - k"), local(),
                       earlier) +
           "\n";
  }

  std::string firstGrid() {
    byRows_ = generator_.below(4) == 0;
    const Strings types = {"Int<32>", "Int<32>", "Int<64>", "UInt<40>",
                           "Int<7>",  "UInt<5>", "Int<80>"};
    std::string text = header("g") + fmt::format("wire {} u; ", pick(types));
    text += fmt::format("wire {} v;\n", pick(types));
    const std::string a = axes_.front().come();
    const std::string b = axes_.back().come();
    const Strings borders = {
        "u = 1000000;",  "",          "u = i; v = -3;", "u = 2; v = 2;", "u = 7; v = input.bob[i];",
        "u = x; v = x;", "u = i * i;"};
    const Strings guards = {fmt::format("{0} - {1} > 2 || {1} - {0} > 3", a, b),
                            fmt::format("{0} - {1} > 0 || {1} - {0} > 0", a, b),
                            fmt::format("{} > 2 * {} + 1", a, b), "i % 4 == 2", "i == 3"};
    if (generator_.below(2) == 0) {
      text += fmt::format("slot when ({}) ", pick(guards));
      text += fmt::format("{{ {} }}\n", pick(borders));
    }
    text += fmt::format("slot when ({} == 0 || {} == 0) {{ {} }}\n", a, b, pick(borders));
    text += fmt::format("slot {{ var Int<12> y = {}; var Int<12> n; var Boolean ok;\n", local());
    for (const char *name : {"u", "v"})
      if (generator_.below(5) != 0)
        text += fmt::format("{} = {};\n", name, recurrence());
    for (uint32_t loops = generator_.below(5) / 2; loops > 0; --loops)
      text += loop();
    return text + "}\n}\n";
  }

  std::string secondGrid() {
    const Axis &a = axes_.front();
    const std::string before =
        pick({"", "", "x = max(" + at("g", "*", axes_.size() > 1 ? "*" : "") + ".v);\n"});
    const std::string own = at("g", "") + ".u";
    const std::string value =
        pick({own + " + x", fmt::format("{} + (i < {} ? {}.v : 0)", own, a.high, at("g", "i + 1")),
              fmt::format("max({}, i < {} ? {}.w : 0)", own, a.high, at("t", "i + 1")),
              fmt::format("{} + (i > {} ? {}.w : x)", own, a.low, at("t", "i - 1")),
              fmt::format("min({}.v) + {}", at("g", "*"), own),
              fmt::format("i % 2 == 0 ? {} : 5", own)});
    return (axes_.size() == 2 ? before : "") + header("t") +
           fmt::format("wire Int<90> w; slot {{ w = {}; }}\n}}\n", value);
  }

  /// A statement that puts something of a grid in outputs `number` of both parties.
  std::string result(const char *grid, const char *name, int number) {
    const bool isSecret = generator_.below(4) == 0;
    std::string read = grid;
    std::string index;
    for (const Axis &axis : axes_) {
      const std::string chosen = isSecret
                                     ? pick({"input.bob_at", "input.alice_at",
                                             number == 0 ? "x" : "output.alice[0]", axis.high})
                                     : pick({"*", "*", "*", "*", axis.low + " + 1 to " + axis.high,
                                             axis.high, axis.start()});
      if (chosen == "*" || chosen.find(" to ") != std::string::npos)
        index += "." + axis.index;
      read += "[" + chosen + "]";
    }
    read += fmt::format(".{}", name);
    if (index.empty())
      return fmt::format("output.alice[{}] = {};\n", number, read);
    const std::string call =
        fmt::format("{}({})", pick({"min", "max", "sum", "argmin", "argmax"}), read);
    if (!call.starts_with("arg") || index.size() == 2)
      return fmt::format("output.alice[{}] = {};\n", number, call);
    if (index.size() == 6)
      return fmt::format("{{ var Place p = {}; output.bob[{}] = p; }}\n", call, number);
    return fmt::format("output.alice[{0}] = {1}{2}; output.bob[{0}] = {1}{3};\n", number, call,
                       index.substr(0, 2), index.substr(2));
  }

  Generator generator_;
  std::vector<Axis> axes_;
  bool byRows_ =
      false; // Every read steps back along the first index, so the last need not be affine.
};

} // namespace

std::string randomDynamicProgram(uint32_t seed) { return DynamicProgram(seed).write(); }

} // namespace wavegate::test
