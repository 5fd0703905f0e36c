#include "test/unit/compiler/random/generator.h"
#include "test/unit/compiler/random/random_program.h"

namespace wavegate::test {
namespace {

/// Puts a part in the place of each @. A braced list is drawn in the same order on any compiler.
std::string withParts(std::string text, const Strings &parts) {
  for (const std::string &part : parts)
    text.replace(text.find('@'), 1, part);
  return text;
}

class ShiftProgram {
public:
  explicit ShiftProgram(uint32_t seed) : generator_(seed), isCube_(generator_.below(4) == 0) {}

  std::string write() {
    const std::string low = pick({"0", "0", "1", "(-3)"});
    const std::string columns = withParts("[c = @ to M + 1]", {low});
    const std::string depth = isCube_ ? "[h = 0 to 3]" : "";
    std::string text =
        withParts("program Random {\nconst N; const M; const Int<3>[3] Step = [2, -1, 3];\n"
                  "type Input = struct {@[N + 1] alice, UInt<5>[M + 5] alice_row, @[N + 1] bob,\n"
                  "  UInt<2>[M + 5] bob_row, Int<6>[11] bob_list};\n"
                  "type Output = struct {Int<20>[M + 2] alice, Int<20>[16] bob};\n"
                  "function Output output(Input input) {\n",
                  {amountType(), amountType()});
    text +=
        withParts("grid g[x = 0 to N]@@ { wire Int<20> v; wire UInt<3>[2] u;\n", {columns, depth});
    text += withParts(
        "slot when (x == 0) { v = @; u[1] = @; }\n",
        {pick({"7 + c", "5", "input.alice_row[c + 3] + 1"}), pick({"3", "input.bob_row[c + 3]"})});
    if (generator_.below(4) == 0)
      text += "slot when (c == 1) { v = -9; }\n";
    text += withParts("slot { v = @.v + input.bob_row[c + 3];\n", {earlier("c")});
    text += guarded(withParts("v = @ + @.v;", {pick({"v", "1", "-v"}), earlier(index("c"))}));
    if (generator_.below(3) == 0)
      text += guarded(withParts("u = @.u;", {earlier(index("c"))}));
    text += "v = v + u[1]; } }\n";
    const std::string end = isCube_ ? "[2]" : "";
    text += withParts("grid t[x = 0 to N][c = 0 to M] { wire Int<20> v; slot { "
                      "v = g[x][c + 1]@.v ^ g[@]@.v; } }\n",
                      {end, pick({"x][c + 1", "x][" + index("c"), index("x") + "][c + 1"}), end});
    text +=
        withParts("output.alice[0] = sum(t[*][*].v); output.alice[1] = g[N][M + 1]@.v;\n", {end});
    text += withParts("var Int<8> n; for (n = 0 to 15) output.bob[n] = input.bob_list[@];\n",
                      {listIndex()});
    return text + "}\n}\n";
  }

private:
  std::string pick(const Strings &choices) { return generator_.pick(choices); }

  std::string amountType() {
    return pick({"UInt<1>", "UInt<2>", "UInt<3>", "Int<2>", "Int<3>", "UInt<6>", "Int<70>"});
  }

  std::string earlier(const std::string &column) {
    const std::string depth = !isCube_        ? ""
                              : column == "c" ? "[h]"
                                              : pick({"[h]", "[0]", "[h - input.bob[x]]"});
    // A slot has room for only one more index.
    const bool isPlain = depth.size() > 3 && column != "c";
    return withParts("g[@][@]@", {pick({"x - 1", "x - 1", "x - 1", "0"}),
                                  isPlain ? "c + 1 - input.alice[x]" : column, depth});
  }

  std::string index(const std::string &own) {
    const std::string offset =
        pick({own, own, own, own + " + 2", "M - " + own, "2 * " + own + " - x", "0", "40",
              own + " + Step[x % 3]", own + " / 2"});
    const std::string amount =
        pick({"input.alice[x]", "input.alice[x]", "input.bob[x]", "input.alice[x] - input.bob[0]",
              "(input.alice[x] ^ input.bob[x])", "input.bob_row[c + 3]", "(input.bob[x] & 3)",
              isCube_ ? "input.bob[0]" : "(g[0][1].u[1] ^ input.bob[0])"});
    return withParts("@ @ @", {offset, pick({"-", "-", "+"}), amount});
  }

  std::string guarded(const std::string &statement) {
    return pick({"", "", "if (c >= input.alice[x]) ", "if (c > 2) ", "if (x % 2 == 1) ",
                 "if (c % 3 != 0) ", "if (x + c < 6) ", "for (k = 0 to 1) "}) +
           statement + "\n";
  }

  std::string listIndex() {
    const std::string sum = withParts(
        "@ @ @", {pick({"n", "n - 4", "12 - n", "2 * n"}), pick({"-", "+"}),
                  pick({"input.alice[0]", "input.bob[N]", "input.alice[0] + input.bob[0]"})});
    return generator_.below(3) != 0 ? sum : withParts("(@) & @", {sum, pick({"15", "7", "31"})});
  }

  Generator generator_;
  bool isCube_;
};

} // namespace

std::string randomShifts(uint32_t seed) { return ShiftProgram(seed).write(); }

} // namespace wavegate::test
