// Nests of plain loops over arrays. Subscripts may stray, which Fairplay's meanings allow.
#include "test/unit/compiler/random/generator.h"
#include "test/unit/compiler/random/random_program.h"

namespace wavegate::test {
namespace {

class NestWriter {
public:
  explicit NestWriter(uint32_t seed) : g_(seed) {}

  std::string program() {
    const std::string first = type();
    const std::string second = g_.below(2) == 0 ? first : type();
    std::string text = fmt::format(
        R"(program Nest {{
  const N; const M;
  const Int<8>[6] Table = [3, 0, 5, 1, 1, 4];
  type A = {0}; type B = {1};
  type Pair = struct {{A first, Boolean flag}};
  type Input = struct {{struct {{A[N] x, A k}} alice, struct {{B[M] y, B[M][N] z, UInt<3> at}} bob}};
  type Output = struct {{struct {{A[N] a, A[N] b, A s, B t}} alice, struct {{B[M][N] m, B[7] c, Pair[M] p, Boolean f, Int<8> k}} bob}};
  function A total(B[M] row, A start) {{
    var Int<32> n;
    total = start;
    for (n = 0 to M - 1) {2}
  }}
  function Int<8> place(B[M] row, A wanted) {{
    var Int<32> n;
    for (n = 0 to M - 1) if (row[n] >= wanted) return n;
    return -1;
  }}
  function A[N] turned(A[N] items) {{
    var Int<32> n;
    for (n = 1 to N - 1) items[n] = items[n] {3} items[n - 1];
    turned = items;
  }}
  function Output output(Input input) {{
    var Int<32> i, j, h; var Int<8> k; var A s, u; var B t; var Boolean f;
    var A[N] a, b; var B[M][N] m; var B[7] c; var Pair[M] p;
)",
        first, second,
        g_.pick({"total += row[n];", "total = max(total, row[n]);", "total = 2 * total ^ row[n];",
                 "if (row[n] < total) total = row[n];"}),
        g_.pick({"+", "^", "-"}));
    for (const char *start : {"a = input.alice.x;", "m = input.bob.z;", "s = input.alice.k;",
                              "t = 1;", "c[2] = input.bob.at;", "b[1] = 2;"})
      if (g_.below(2) == 0)
        text += fmt::format("    {}\n", start);
    for (uint32_t count = 1 + g_.below(3); count-- > 0;)
      text += "    " + (g_.below(5) == 0 ? statement(2) : loop(3)) + "\n";
    for (const char *end : {"alice.a = a", "alice.b = b", "alice.s = s", "alice.t = t", "bob.m = m",
                            "bob.c = c", "bob.p = p", "bob.f = f", "bob.k = k + j"})
      if (g_.below(4) != 0)
        text += fmt::format("    output.{};\n", end);
    return text + "  }\n}\n";
  }

private:
  std::string type() {
    return g_.pick(
        {"Int<3>", "UInt<3>", "Int<5>", "UInt<4>", "Int<8>", "UInt<8>", "UInt<1>", "Int<16>"});
  }

  /// Fills the markers from left to right: '@ a counter, '# a subscript, '? a condition, '$ a
  /// value, '~ a term that reads no variable, '^ a neighbour, and '; a statement.
  std::string fill(const std::string &pattern, int depth) {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) {
      const char marker = pattern[i] == '\'' ? pattern[++i] : '\0';
      text += marker == '@'   ? counter()
              : marker == '#' ? subscript()
              : marker == '?' ? condition()
              : marker == '$' ? value(depth)
              : marker == '~' ? term()
              : marker == '^' ? neighbour()
              : marker == ';' ? statement(depth - 1)
                              : std::string(1, pattern[i]);
    }
    return text;
  }

  std::string counter() {
    return counters_.empty()  ? g_.pick({"0", "1", "2"})
           : g_.below(2) == 0 ? counters_.back()
                              : g_.pick(counters_);
  }

  std::string shift() {
    const std::string amount = g_.pick({"input.bob.at", "input.bob.at", "input.alice.k", "u",
                                        "input.bob.y[i]", "2 * input.bob.at", "b[i]"});
    const std::string sum =
        fmt::format("{} {} {}", g_.pick({"'@", "'@", "'@ + '@", "N - '@", "'@ / 2", "'@ + 7"}),
                    g_.pick({"+", "-"}), amount);
    return fill(fmt::format(fmt::runtime(g_.pick({"{}", "{}", "{}", "{}", "({}) % 3", "({}) % 4",
                                                  "({}) & 3", "({}) % N", "({}) / 2"})),
                            sum),
                0);
  }

  /// One of several secrets that have the same form, plus a constant.
  std::string neighbour() {
    const std::string amount =
        g_.pick({"input.alice.x['@]", "input.bob.y['@]", "a['@]", "b['@]", "b[0]", "s", "u"});
    return fill(fmt::format(fmt::runtime(g_.pick({"{} + {}", "{1} - {0}", "({} + {}) & 3"})),
                            amount, g_.below(3)),
                0);
  }

  std::string subscript() {
    if (g_.below(3) != 0)
      return fill(g_.pick({"'@", "'@", "'@", "'@ - 1", "'@ + 1"}), 0);
    if (g_.below(4) == 0)
      return shift();
    if (g_.below(6) == 0)
      return fill(g_.pick({"input.bob.at", "input.bob.y['@]", "Table['@]", "'@ * '@", "k", "s"}),
                  0);
    return fill(
        g_.pick({"0", "2", "'@ - 2", "'@ + '@", "'@ - '@", "2 * '@", "2 * '@ + 1", "N - 1 - '@",
                 "'@ % 2", "'@ / 2", "'@ ^ 1", "('@ + 1) % 3", "min('@, 3)", "M - 1", "'@ >> 1"}),
        0);
  }

  std::string condition() {
    return fill(g_.pick({"'@ > 1", "'@ == 0", "'@ != '@", "'@ < '@", "'@ % 2 == 0", "('@ & 2) == 0",
                         "'@ + '@ < N", "N > 3", "Table['@] > 1", "'~ < '~", "'~ == '~", "'$ < '$",
                         "input.bob.at > 2", "f", "'@ > 0 && '~ > 1", "'@ == 0 || '@ == 0",
                         "'@ % 3 != 1", "'@ % 3 == 2 && '~ > 1"}),
                0);
  }

  std::string term() {
    return fill(g_.pick({"input.alice.x['#]", "input.alice.x['#]", "input.bob.y['#]",
                         "input.bob.z['#]['#]", "input.alice.k", "'@", "1", "3"}),
                0);
  }

  std::string value(int depth) {
    if (depth <= 0 || g_.below(3) == 0)
      return g_.below(3) == 0 ? term()
                              : fill(g_.pick({"a['#]", "a['#]", "b['#]", "m['#]['#]", "m['#]['#]",
                                              "c['#]", "p['#].first", "s", "t", "u", "k"}),
                                     0);
    return fill(g_.pick({"('$ + '$)", "('$ - '$)", "('$ ^ '$)", "('$ * '~)", "min('$, '$)",
                         "max('$, '$)", "(('?) ? '$ : '$)", "('$ >> 1)", "('$ & '$)"}),
                depth - 1);
  }

  std::string place() {
    return fill(
        g_.pick({"a['#]", "a['#]", "b['#]", "m['#]['#]", "c['#]", "p['#].first", "s", "t", "u"}),
        0);
  }

  std::string accumulation() {
    const std::string target = place();
    const std::string added =
        g_.below(4) == 0 ? value(1) : fill(g_.pick({"'~", "'~", "('~ + '~)", "('~ * '~)"}), 0);
    const std::string pattern = g_.pick(
        {"{0} += {1};", "{0} += {1};", "{0} -= {1};", "{0} ^= {1};", "{0} |= {1};", "{0} &= {1};",
         "{0} = {1} + {0} + '~;", "{0} = max({0}, {1});", "{0} = min({1}, {0}, '~);",
         "if ({1} > {0}) {0} = {1};", "if ({0} >= {1} && ('?)) {0} = {1};", "if ('?) {0} += {1};",
         "if ('?) {0} += {1}; else {0} -= 1;", "{0} = {1} - {0};", "{0} = 2 * {0} + {1};",
         "if ('?) {0} = max({0}, {1});", "if ({1} > {0}) {{ {0} = {1}; k = '@; }}"});
    return fill(fmt::format(fmt::runtime(pattern), target, added), 0);
  }

  /// Variables that take their values from one pass, and near misses of that.
  std::string selection() {
    const std::string pattern = g_.pick(
        {"if ({0} {1} s) {{ s = {0}; k = '@; }}", "if (s {1} {0}) {{ t = '~; s = {0}; k = '@; }}",
         "if (('?) && {0} {1} s) {{ s = {0}; t = '~; }}", "if ({0} {1} s) k = '@; s = max(s, {0});",
         "if ('?) {{ if ({0} {1} s) {{ c[1] = '~; s = {0}; }} }}", "if ({0} == '~) t = '~;",
         "if ({0} {1} '~) {{ t = '~; k = '@; }} else if ('?) {{ t = 1; k = 2; }}",
         "if (!f && {0} {1} '~) {{ f = true; k = '@; }}", "if (k == 0 && {0} > 1) k = '@ + 1;",
         "if ({0} {1} 1) {{ if (!f) t = '~; f = true; }}",
         "if ('@ == 0 || {0} {1} s) {{ s = {0}; k = '@; }}",
         "if (k {1} 0 && {0} > 1) {{ k = '@; t = '~; }}", "k = place(input.bob.z['#], '~);"});
    const std::string key = fill("input.alice.x['#]", 0);
    return fill(fmt::format(fmt::runtime(pattern), key, g_.pick({"<", "<=", ">", ">="})), 0);
  }

  /// A grid that may run as a loop over its rows.
  std::string rows() {
    const std::string element =
        g_.pick({"x", "3 - x", "x - input.bob.y[r - 1]", "x + input.bob.at"});
    return fmt::format("{{ grid g[r = 0 to M] {{ wire A[4] w; slot when (r == 0) {{ w[1] = s; }} "
                       "slot {{ var A[4] old = g[r - 1].w; {} for (x = 0 to 3) w[x] = {}[{}] {} "
                       "input.bob.y[r - 1]; }} }} u = g[M].w[3]; t = g[M].w[input.bob.at]; }}",
                       g_.pick({"", "w = old;"}), g_.pick({"old", "old", "w"}), element,
                       g_.pick({"+", "^"}));
  }

  std::string statement(int depth) {
    if (g_.below(8) == 0)
      return selection();
    if (counters_.empty() && g_.below(4) == 0)
      return rows();
    const uint32_t kind = g_.below(depth > 0 ? 16 : 10);
    if (kind < 4)
      return accumulation();
    if (kind < 8) {
      const std::string target = place();
      return target + " = " + value(2) + ";";
    }
    if (kind == 8) {
      const std::string left = place();
      const std::string right = place();
      return fmt::format("if ({0} > {1}) {{ u = {0}; {0} = {1}; {1} = u; }}", left, right);
    }
    if (kind == 9)
      return fill(g_.pick({"a = b;",
                           "b = a;",
                           "m['#] = m['#];",
                           "k += 1;",
                           "k -= 2;",
                           "f = f || '?;",
                           "if ('?) f = true;",
                           "f = f && ('?);",
                           "s = total(m['#], s);",
                           "a['#] = total(input.bob.z['#], 0);",
                           "b = turned(a);",
                           "p['#] = p['#];",
                           "p['#].flag = '?;",
                           "f = a == b;",
                           "t = sum(c);",
                           "s = max(a);",
                           "a = 0;",
                           "a['#] = input.alice.x['^] + input.bob.y['^] - input.alice.x['^];",
                           "b['^] += b['^];",
                           "t = c['^] ^ m['^]['#] ^ a['^];",
                           "{ var A[N] own; own['#] = '$; own['#] += '$; b['#] = own['#]; }",
                           ("{ grid g[x = 0 to M] { wire A w; slot when (x == 0) { w = s; } "
                            "slot { w = g[x - 1].w + input.bob.y[x - 1]; } } "
                            "u = g[M].w + max(g[*].w) + g[input.bob.at].w; }")}),
                  1);
    if (kind < 13)
      return fill(g_.pick({"if ('?) { '; }", "if ('?) { '; } else { '; }", "{ '; '; }"}), depth);
    return loop(depth);
  }

  std::string loop(int depth) {
    static const Strings names = {"i", "j", "h"};
    if (counters_.size() == names.size())
      return statement(0);
    const std::string range =
        fill(g_.pick({"0 to N - 1", "0 to N - 1", "1 to N - 1", "0 to M - 1", "0 to M - 1",
                      "0 to 6", "1 to 3", "N - 1 downto 0", "0 to N step 2", "M downto 1 step 3",
                      "0 to '@", "'@ + 1 to N - 1", "max(0, '@ - 2) to min(M - 1, '@ + 1)",
                      "0 to N / 2 - 1", "0 to N - N % 4", "N % 3 to (N >> 2 << 1) + N % 2",
                      "'@ to '@ + 2", "0 to Table['@]"}),
             0);
    const std::string &name = counters_.emplace_back(names[counters_.size()]);
    std::string text = fmt::format("for ({} = {}) {{", name, range);
    for (uint32_t count = 1 + g_.below(2) * g_.below(3); count-- > 0;)
      text += " " + (depth > 1 && g_.below(3) == 0 ? loop(depth - 1) : statement(depth - 1));
    counters_.pop_back();
    return text + " }";
  }

  Generator g_;
  Strings counters_;
};

} // namespace

std::string randomNest(uint32_t seed) { return NestWriter(seed).program(); }

} // namespace wavegate::test
