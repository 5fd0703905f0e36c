#include "test/unit/compiler/random/generator.h"
#include "test/unit/compiler/random/random_program.h"

namespace wavegate::test {
namespace {

class AlignmentWriter {
public:
  explicit AlignmentWriter(uint32_t seed) : random_(seed) {}

  Alignment write() {
    const auto miss = static_cast<Miss>(oneIn(4) ? 1 + random_.below(3) : 0);
    seeksLeast_ = oneIn(2);
    isBackward_ = oneIn(5);
    far_ = random_.pick({"1000000", "1000000", "30000", "0x7FFFFFFFFFFFFFFF"});
    const bool isAffine = oneIn(4);
    const bool hasFlag = oneIn(5);
    std::string slots;
    if (miss == Miss::None && oneIn(isAffine ? 2 : 4))
      slots += fmt::format("slot when (i - j > 3 || j - i > {}) {{ v = {}; {} }}\n",
                           1 + random_.below(5), far(), isAffine ? "e = v; f = v;" : "");
    slots += borders(miss == Miss::SecretBorder, isAffine);
    slots += "slot {\n" + interior(miss, isAffine, hasFlag) + "}\n";
    const std::string result = read(isAffine, hasFlag);
    return {fmt::format(R"(program Random {{
  const N;
  const M;
  const Int<8>[8][8] Score = {};
  type Input = struct {{UInt<3>[N] alice, UInt<3>[M] bob}};
  type Output = struct {{Int<48> alice, Int<48> bob}};
  function Int<72> better(Int<72> a, Int<72> b) {{ if (a {} b) better = a; else better = b; }}
  function Output output(Input input) {{
    grid g[i = 0 to N][j = 0 to M] {{
      wire {} v{};
      {}
      {}
    }}
    output.alice = g[{}].v;
    output.bob = {};
  }}
}})",
                        table(), seeksLeast_ ? "<" : ">=",
                        miss == Miss::Wrap ? "Int<4>"
                        : far_.size() > 9  ? "Int<70>"
                                           : "Int<32>",
                        isAffine ? ", e, f" : "", hasFlag ? "wire Boolean flag;" : "", slots,
                        isBackward_ ? "0][M" : "N][M", result),
            miss != Miss::None};
  }

private:
  enum class Miss : uint8_t { None, Clamp, SecretBorder, Wrap };

  bool oneIn(size_t count) { return random_.below(count) == 0; }
  [[nodiscard]] std::string far() const { return (seeksLeast_ ? "" : "-") + far_; }
  [[nodiscard]] std::string rows() const { return isBackward_ ? "(N - i)" : "i"; }
  /// A cost that makes a path worse.
  std::string penalty() {
    return fmt::format("{} {}", seeksLeast_ ? '+' : '-', 1 + random_.below(oneIn(2) ? 1 : 5));
  }
  [[nodiscard]] std::string at(int up, int left, const char *wire = "v") const {
    return fmt::format("g[i {} {}][j - {}].{}", isBackward_ ? '+' : '-', up, left, wire);
  }

  std::string table() {
    std::string text;
    for (int k = 0; k < 64; ++k)
      text += fmt::format("{}{}",
                          k == 0       ? "[["
                          : k % 8 == 0 ? "], ["
                                       : ", ",
                          static_cast<int>(random_.below(9)) - 4);
    return text + "]]";
  }

  std::string borders(bool isSecret, bool isAffine) {
    const std::string rest = isAffine ? fmt::format("e = {0}; f = {0};", far()) : "";
    const auto slot = [&](const std::string &when, const std::string &value) {
      return fmt::format("slot when ({}) {{ v = {}; {} }}\n", when, value, rest);
    };
    const std::string top = rows() + " == 0";
    if (isSecret)
      return slot(top, "input.bob[j] * 100") + slot("j == 0", "i");
    const std::string down = penalty();
    const std::string across = penalty();
    switch (random_.below(4)) {
    case 0:
      return slot(top + " || j == 0", fmt::format("7 {} * ({} + j)", down, rows()));
    case 1:
      return slot(top, "0") + slot("j == 0", fmt::format("0 {} * {}", down, rows()));
    case 2:
      return slot(top + " && j == 0", "-3") + slot(top, at(0, 1) + across) +
             slot("j == 0", at(1, 0) + down);
    default:
      return slot(top, fmt::format("0 {} * j", across)) +
             slot("j == 0", fmt::format("0 {} * {}", down, rows()));
    }
  }

  /// Statements that set `wire` to the best of the terms.
  std::string best(const std::string &wire, Strings terms) {
    for (size_t k = terms.size(); k > 1; --k)
      std::swap(terms[k - 1], terms[random_.below(k)]);
    const char *builtIn = seeksLeast_ ? "min" : "max";
    const char *beats = seeksLeast_ ? "<" : ">";
    const uint32_t spelling = random_.below(5);
    if (spelling == 0 && terms.size() == 3)
      return fmt::format(
          "if ({1} {4}= {2} && {1} {4}= {3}) {0} = {1}; else if ({2} {4} {3}) {0} = {2}; "
          "else {0} = {3};\n",
          wire, terms[0], terms[1], terms[2], beats);
    std::string text = fmt::format("{} = {};\n", wire, terms[0]);
    for (size_t k = 1; k < terms.size(); ++k) {
      if (spelling == 1)
        text += fmt::format("if ({1} {2} {0}) {0} = {1};\n", wire, terms[k], beats);
      else if (spelling == 2)
        text += fmt::format("{0} = {1} - {0} {2} 0 ? {1} : {0};\n", wire, terms[k], beats);
      else
        text += fmt::format("{0} = {2}({0}, {1});\n", wire, terms[k],
                            spelling == 3 ? "better" : builtIn);
    }
    return text;
  }

  std::string interior(Miss miss, bool isAffine, bool hasFlag) {
    std::string text =
        fmt::format("var UInt<3> a = input.alice[{} - 1], b = input.bob[j - 1];\n", rows());
    const std::string change =
        random_.pick({"(a == b ? 0 : 1)", "(a == b ? 0 : 1)", "(a == b ? -2 : 3)", "Score[a][b]",
                      "(a < b ? 1 : 0)", "abs(a - b)", "Score[a * a % 8][b]"});
    Strings terms = {fmt::format("({} {} {})", at(1, 1), seeksLeast_ ? '+' : '-', change)};
    for (const int up : {0, 1}) {
      const char *wire = up == 1 ? "e" : "f";
      const std::string step = penalty();
      const std::string gap = "(" + at(up, 1 - up) + step + ")";
      if (isAffine)
        text += best(wire, {"(" + gap + penalty() + ")", "(" + at(up, 1 - up, wire) + step + ")"});
      terms.push_back(isAffine ? wire : gap);
    }
    if (oneIn(10))
      terms.erase(terms.begin() + random_.below(3));
    text += best("v", terms);
    if (miss == Miss::None && oneIn(8))
      text += fmt::format("if ({} > 1 && j > 1 && a != b) {{ {} }}\n", rows(),
                          best("v", {"v", "(" + at(2, 2) + penalty() + ")"}));
    if (oneIn(8))
      text += fmt::format("if (a == b) v = {};\n", at(1, 1));
    if (hasFlag)
      text += fmt::format("flag = {} ^ (v == {});\n", at(0, 1, "flag"), at(1, 1));
    if (miss == Miss::Clamp)
      text += fmt::format("v = {}(v, {});\n", seeksLeast_ ? "min" : "max", seeksLeast_ ? 9 : -9);
    return text;
  }

  std::string read(bool isAffine, bool hasFlag) {
    Strings reads = {"g[N][M].v",
                     "g[N / 2][M / 3].v",
                     "min(g[N][*].v)",
                     "sum(g[*][M].v)",
                     "max(g[*][*].v)",
                     "g[N][0].v + g[0][M].v",
                     "g[N][M / 2].v - g[N / 2][M].v",
                     "g[input.alice[0]][M].v"};
    if (isAffine)
      reads.insert(reads.end(), {"g[N][M].e", "max(g[N / 2][*].f)"});
    if (hasFlag)
      reads = {"g[N / 2][M].flag", "-sum(g[*][M].flag)"};
    return random_.pick(reads);
  }

  Generator random_;
  std::string far_;
  bool seeksLeast_ = false;
  bool isBackward_ = false;
};

} // namespace

Alignment randomAlignment(uint32_t seed) { return AlignmentWriter(seed).write(); }

} // namespace wavegate::test
