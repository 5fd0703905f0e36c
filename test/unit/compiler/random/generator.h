#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

namespace wavegate::test {

using Strings = std::vector<std::string>;

/// Fills the markers of a pattern from left to right, so that a seed gives one program on any
/// compiler: $E expression, $C small expression, $T scalar type, $I integer type, $S statement,
/// $W place to write.
class Generator {
public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  uint32_t below(size_t count) { return random_() % count; }
  std::string pick(const Strings &choices) { return choices[below(choices.size())]; }

  std::string fill(const std::string &pattern, int depth = 3) {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '$' ? expand(pattern[++i], depth) : std::string(1, pattern[i]);
    return text;
  }

  Strings readable;
  Strings writable;
  Strings statements;

private:
  std::string expand(char marker, int depth) {
    switch (marker) {
    case 'T':
      return below(10) == 0 ? "Boolean" : integerType();
    case 'I':
      return integerType();
    case 'W':
      return fill(pick(writable), 1);
    case 'S':
      return statement(depth);
    case 'K':
      return constant();
    case 'C':
      return expression(std::min(depth, 1));
    default:
      return expression(depth);
    }
  }

  std::string integerType() {
    static const std::vector<int> widths = {1, 2, 3, 3, 4, 5, 7, 8, 8, 9, 13, 16, 31, 33, 64, 65};
    const int width = widths[below(widths.size())];
    return fmt::format("{}Int<{}>", below(2) == 0 ? "U" : "", width);
  }

  std::string constant() {
    if (below(3) != 0)
      return fmt::format("({})", static_cast<int>(below(12)) - 3);
    return pick({"true", "127", "128", "255", "(-128)", "1000", "0xFFFFFFFF", "0x8000000000000000",
                 "(-0x8000000000000000)", "16", "64"});
  }

  std::string expression(int depth) {
    if (depth <= 0 || below(6) == 0)
      return depth < -1 || below(4) == 0 ? constant() : fill(pick(readable), depth - 1);
    static const Strings patterns = {"($E + $E)",
                                     "($E + $E)",
                                     "($E - $E)",
                                     "($E - $E)",
                                     "($C * $C)",
                                     "($E * $K)",
                                     "($C / $C)",
                                     "($C % $C)",
                                     "($E / $K)",
                                     "($E % $K)",
                                     "($E >> $C)",
                                     "($E >> $K)",
                                     "($E << ($C & 7))",
                                     "($E << 3)",
                                     "($E < ($C << ($C & 255)))",
                                     "(($C & ($C << ($C & 255))) != 0)",
                                     "($C / ($C << ($C & 255)))",
                                     "($E & $E)",
                                     "($E | $E)",
                                     "($E ^ $E)",
                                     "($E < $E)",
                                     "($E <= $E)",
                                     "($E > $E)",
                                     "($E >= $E)",
                                     "($E == $E)",
                                     "($E != $E)",
                                     "($E && $E)",
                                     "($E || $E)",
                                     "(!$E)",
                                     "(-$E)",
                                     "(~($E + 0))",
                                     "abs($E)",
                                     "min($E, $E)",
                                     "max($E, $E, $C)",
                                     "($E ? $E : $E)"};
    return fill(pick(patterns), depth - 1);
  }

  std::string statement(int depth) {
    static const Strings simple = {"$W = $E;", "$W = $E;", "$W = $C;", "$W = $C << $C;"};
    static const Strings nested = {"if ($C) { $S }", "if ($E) { $S $S } else { $S }",
                                   "if ($C < $C) { $S } else if ($C) { $S }"};
    if (depth <= 0 || below(2) == 0)
      return fill(pick(below(2) == 0 ? simple : statements), depth <= 0 ? 0 : 2);
    return fill(pick(nested), depth - 1);
  }

  std::mt19937 random_;
};

} // namespace wavegate::test
