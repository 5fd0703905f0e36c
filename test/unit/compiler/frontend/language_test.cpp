// What programs mean: small ones with known answers, through the parser, checker and interpreter.

#include "test/unit/compiler/frontend/running.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::test {
namespace {

struct Example {
  std::string body; ///< Assigns `r`.
  std::string expected;
  std::string declarations;
  std::string result = "Int<32>";
  Values inputs{"0", "0"};
  std::string operand = "Int<8>";
};

std::string outcome(const Example &example) {
  const std::string body =
      fmt::format("var {} r; {} output.alice = r;", example.result, example.body);
  try {
    return run(programOf(example.result, body, example.declarations, example.operand),
               example.inputs)
        .alice;
  } catch (const Error &error) {
    return error.what();
  }
}

void expectAll(std::initializer_list<Example> examples) {
  for (const Example &example : examples)
    EXPECT_EQ(outcome(example), example.expected) << example.declarations << '\n' << example.body;
}

/// Each expression has its value both when the checker folds it and when the interpreter runs it.
void expectValues(std::initializer_list<std::pair<const char *, const char *>> examples) {
  for (const auto &[text, value] : examples)
    expectAll({{fmt::format("r = {};", text), value, "", "Int<200>"},
               {"r = K;", value, fmt::format("const K = {};", text), "Int<200>"}});
}

TEST(Operators, GroupAsInFairplay) {
  expectValues({{"4 | 2 & 3", "2"},
                {"6 ^ 3 & 1", "1"},
                {"2 == 2 < 0", "-1"},
                {"6 & 2 == 2", "6"},
                {"~1 + 2", "-4"},
                {"~1 == 1", "0"},
                {"~1 & 3", "2"},
                {"-1 + 3", "2"},
                {"10 - 3 - 2", "5"},
                {"6 & -2", "6"},
                {"~-3", "2"}});
}

TEST(Operators, AdditionsTakeTheirLevels) {
  expectValues({{"2 + 3 * 4", "14"},
                {"20 / 2 * 5 % 7", "1"},
                {"1 << 2 + 1", "8"},
                {"1 << 2 < 5", "-1"},
                {"1 | 2 && 0", "0"},
                {"1 || 1 && 0", "-1"},
                {"0 || 0 ? 5 : 6", "6"},
                {"1 ? 2 : 0 ? 3 : 4", "2"},
                {"1 ? 0 ? 7 : 8 : 9", "8"},
                {"!0 + 3", "2"},
                {"!5", "0"},
                {"-7 >> 1", "-4"},
                {"7 & ~2", "5"},
                {"5 - -2", "7"},
                {"--3", "3"},
                {"~~3", "3"},
                {"-~3", "4"},
                {"10 + ~1 + 2 & 7", "6"}});
}

TEST(Operators, AreExact) {
  expectValues({{"7 / 2", "3"},
                {"-7 / 2", "-3"},
                {"-7 % 2", "-1"},
                {"7 % -2", "1"},
                {"-128 / -1", "128"},
                {"5 / 0", "0"},
                {"-5 % 0", "-5"},
                {"-100 >> 3", "-13"},
                {"-1 >> 1000", "-1"},
                {"5 >> (1 << 80)", "0"},
                {"5 << -1", "5"},
                {"5 >> -1", "5"},
                {"1 << 100", "1267650600228229401496703205376"},
                {"1 << (1 << 70) >> 262143", "2"},
                {"0xFFFFFFFFFFFFFFFF * 0x10", "295147905179352825840"},
                {"min(3, -2, 7)", "-2"},
                {"max(3, -2, 7)", "7"},
                {"abs(-128)", "128"},
                {"true + true", "-2"},
                {"'A'", "65"},
                {"'\\n' + '\\''", "49"}});
}

std::string randomExpression(std::mt19937 &random, int depth) {
  static const std::vector<std::string> kLeaves{"0",
                                                "1",
                                                "2",
                                                "7",
                                                "128",
                                                "true",
                                                "0x7FFFFFFFFFFFFFFF",
                                                "0x8000000000000000",
                                                "0x10000000000000000"};
  static const std::vector<std::string> kForms{"{} + {}",
                                               "{} - {}",
                                               "{} * {}",
                                               "{} / {}",
                                               "{} % {}",
                                               "{} << ({} % 90)",
                                               "{} >> {}",
                                               "{} & {}",
                                               "{} | {}",
                                               "{} ^ {}",
                                               "{} < {}",
                                               "{} <= {}",
                                               "{} > {}",
                                               "{} >= {}",
                                               "{} == {}",
                                               "{} != {}",
                                               "{} && {}",
                                               "{} || {}",
                                               "min({}, {})",
                                               "max({}, {})",
                                               "-{}",
                                               "~{}",
                                               "!{}",
                                               "abs({})",
                                               "{0} < 0 ? {1} : {0}"};
  if (depth == 0)
    return kLeaves[random() % kLeaves.size()];
  const std::string left = randomExpression(random, depth - 1);
  const std::string right = randomExpression(random, random() % depth);
  return '(' + fmt::format(fmt::runtime(kForms[random() % kForms.size()]), left, right) + ')';
}

// The checker folds with LLVM's integers, and the interpreter computes with GMP's.
TEST(Operators, FoldAsTheyRun) {
  std::mt19937 random(1);
  for (int i = 0; i < 400; ++i) {
    const std::string text = randomExpression(random, 4);
    expectAll({{"r = K - " + text + ";", "0", "const K = " + text + ";", "Int<2000>"}});
  }
}

TEST(Integers, StoringKeepsTheLowBits) {
  for (const int bits : {1, 7, 13, 31, 33, 65})
    expectAll({{"r = -1;", "-1", "", fmt::format("Int<{}>", bits)}});
  expectAll({
      {"r = 200;", "-56", "", "Int<8>"},
      {"r = -1;", "255", "", "UInt<8>"},
      {"r = 6;", "false", "", "Boolean"},
      {"r = true;", "-1"},
      {"r = a / b;", "128", "", "Int<9>", {"-128", "-1"}},
      {"r = a >> 3;", "-13", "", "Int<32>", {"-100", "0"}, "Int<12>"},
      {"var UInt<16> x = 5; x = ~x; x = x >> 12; r = x;", "15"},
      {"a = ~a; a = a >> 12; r = a;", "15", "", "Int<32>", {"5", "0"}, "UInt<16>"},
      {"r[0] = 200 >> a; r[1] = 200 >> b;", "[25,0]", "", "Int<32>[2]", {"3", "40"}},
      {"var Char c = -1; r = c;", "255"},
      {"r = K;", "-56", "const Int<8> K = 200 & 255;"},
  });
}

TEST(FairplayDefects, ArithmeticIsRight) {
  expectAll({
      {"r = a + b;", "-1", "", "Int<8>", {"-1", "0"}, "Int<4>"},                  // D1
      {"r = a - b;", "2", "", "Int<8>", {"5", "3"}, "Int<4>"},                    // D1
      {"r = a < b;", "false", "", "Boolean", {"100", "-100"}},                    // D2
      {"r = a > b;", "false", "", "Boolean", {"-128", "0"}},                      // D2
      {"r = a - b;", "8", "", "Int<5>", {"0", "-8"}, "Int<4>"},                   // D3
      {"r = a == -1;", "true", "", "Boolean", {"-1", "0"}},                       // D3
      {"r = 5 - true;", "6"},                                                     // D3
      {"r = a - 1; r = r - b;", "13", "", "Int<8>", {"20", "6"}},                 // D4
      {"r = a == 0; r = a == 5;", "false", "", "Boolean", {"3", "0"}},            // D4
      {"r = b ^ (a ^ b);", "12", "", "Int<8>", {"12", "10"}},                     // D8
      {"r = (4 & 4) | 0;", "4"},                                                  // D9
      {"var E e = Z; r = e;", "2", "type E = enum {X, Y, Z};"},                   // D10
      {"var E e = 5; r = e == F;", "-1", "type E = enum {A, B, C, D, E, F, G};"}, // D10
      {"r = 9007199254740993;", "9007199254740993", "", "Int<64>"},               // D11
  });
}

TEST(FairplayDefects, StorageIsRight) {
  const std::string next = "function Int<8> next(Int<8> x) { next = x + 1; }";
  const std::string plus = "function Int<8> plus(Int<8> x, Int<8> y) { plus = x + y; }";
  expectAll({
      {"if (a == 1) r = 5;", "0"},               // D5
      {"r[1] = 7;", "[0,7,0]", "", "Int<8>[3]"}, // D5
      {"r = f() + f();", "2", "function Int<8> f() { var Int<8> n; n = n + 1; f = f + n; }"},
      {"r = next(1) + next(3);", "6", next},   // D6
      {"r = plus(1, plus(3, 1));", "5", plus}, // D6
      {"r[0] = f(1); r[1] = f(3);", "[3,7]", "function Int<8> f(Int<8> x) { f = x + x + 1; }",
       "Int<8>[2]"}, // D7
      {"r[a].y = 4;",
       R"([{"x":0,"y":0},{"x":0,"y":4}])",
       "",
       "struct {Int<4> x, Int<4> y}[2]",
       {"1", "0"}},                                                             // D12
      {"var Int<8> tmp0; tmp0 = next(-1) + next(a + 1); r = tmp0;", "2", next}, // D12
      {"var struct {} nothing; r = nothing + 3;", "3"},                         // D12
  });
}

TEST(Lexing, FollowsFairplay) {
  expectValues({{"007", "7"},
                {"1 < = 1", "-1"},
                {"1 = = 1", "-1"},
                {"1 ! = 1", "0"},
                {"1 >/**/= 2", "0"},
                {"1 /* a /* b **/ + 1 // c\n", "2"},
                {"5-3", "2"}});
}

TEST(Names, FollowFairplay) {
  expectAll({
      {"var int int = 3; r = int;", "3", "type int = Int<8>;"},
      {"var K x = K; r = x;", "-3", "const K = 5; type K = Int<3>;"},
      {"r = K + f();", "3", "const K = 1; function Int<8> f() { f = K; } const K = K + 1;"},
      {"var T x = 9; r = x;", "9", "type T = Int<2>; type T = Int<8>;"},
      {"var Int<8> K; K = 2; r = K;", "7", "const K = 7;"},
      {"var Int<8>[2] K; K[1] = 2; r = K[1];", "2", "const K = 7;"},
      {"r = Late;", "1", "function Boolean f() { var enum {Early, Late,} e; }"},
  });
}

TEST(Names, NewWordsAreNotReserved) {
  for (const char *word : {"grid", "wire", "slot", "when", "import", "circuit", "as", "alphabet",
                           "UInt", "Char", "min", "max", "abs", "sum", "require", "filling"})
    expectAll({{fmt::format("var {0} {0}; {0}[1] = 4; r = {0}({0}[1], 3);", word), "7",
                fmt::format("type {0} = Int<8>[2];"
                            "function Int<8> {0}(Int<8> x, Int<8> y) {{ {0} = x + y; }}",
                            word)}});
}

TEST(Aggregates, AreBitStrings) {
  expectAll({
      {"r = 6;", "[false,true,true]", "", "Boolean[3]"},
      {"var Boolean[3] x = 6; r = x;", "-2"},
      {"var UInt<2>[2] x = -1; r = x;", "15"},
      {"var struct {UInt<4> low, Int<4> high} x; x.low = 1; x.high = -1; r = x;", "-15"},
      {"var Int<4>[2] x; x[0] = 1; x[1] = -2; r = x;", "[-31,-1]", "", "Int<8>[2]"},
      {"r[0] = 15; r = r + 1;", "[0,1]", "", "UInt<4>[2]"},
      {"r[1] = 3; r = 0;", "[0,0]", "", "Int<4>[2]"},
      {"r[2][1] = 1;", "[[0,0],[0,0],[0,1]]", "", "Int<4>[2][3]"},
      {"r[0] = a == b; r[1] = a != b; r[2] = a < b;",
       "[false,true,false]",
       "",
       "Boolean[3]",
       {"[1,3]", "[7,2]"},
       "Int<4>[2]"},
      {"if (a) r = 1; if (b) r = r + 2;", "1", "", "Int<8>", {"[0,4]", "[0,0]"}, "Int<4>[2]"},
      {"r = a[0] > b[0] ? a : b;", "[7,2]", "", "Int<4>[2]", {"[1,3]", "[7,2]"}, "Int<4>[2]"},
      {"r = (a[0] == 1 ? 0 : b)[1];", "0", "", "Int<8>", {"[1,3]", "[7,2]"}, "Int<4>[2]"},
      {"var Char[5000000] x; x[4999999] = 3; x = 0; r = x[4999999];", "0"},
  });
}

TEST(Aggregates, IgnoreIndicesOutOfRange) {
  expectAll({
      {"var Int<8>[3] x; x[0] = 9; x[1] = a; x[2] = 4; r = x[0] + x[2];", "13"},
      {"r[0] = T[a]; r[1] = T[b]; r[2] = T[-1];",
       "[7,0,0]",
       "const Int<8>[3] T = [5, 6, 7];",
       "Int<8>[3]",
       {"2", "3"}},
      {"r[2] = 1; r[-1] = 1; r[1 << 64] = 1;", "[0,0]", "", "Int<8>[2]"},
      {"r[0][2] = 1; r[1][0] = 5; r[0][0] = r[0][2];", "[[0,0],[5,0]]", "", "Int<8>[2][2]"},
  });
}

TEST(Statements, Loops) {
  expectAll({
      {"for (a = 1 to 4) r = r + a; r = r * 10 + a;", "104"},
      {"a = 9; for (a = 3 to 2) r = 1; r = r + a;", "9"},
      {"for (a = 1 to 3) { a = 100; r = r + 1; }", "3"},
      {"var Int<2> i; for (i = 0 to 3) r = r * 10 + i;", "79"},
      {"for (a = 1 to 3) for (b = a to 3) r = r + 1;", "6"},
      {"b = 2; for (a = 0 to b) { b = 50; r = r + 1; }", "3"},
      {"for (r[1] = 0 - 1 to 2) r[0] = r[0] + 1;", "[4,2]", "", "Int<8>[2]"},
      {"for (a = 1 to 3) { var Int<8> x; x = x + 1; r = r + x; }", "3"},
  });
}

TEST(Statements, BranchesAndScopes) {
  expectAll({
      {"if (1) if (0) r = 1; else r = 2;", "2"},
      {"if (0) if (0) r = 1; else r = 2;", "0"},
      {"if (2) r = 1;", "1"},
      {"a = 5; { var Int<8> a = a + 1; r = a; } r = r * 10 + a;", "65"},
      {"const W = 2 + 1; var Int<W> x = 7; r = x;", "-1"},
      {"a = 1; r = f(a) + a;", "6", "function Int<8> f(Int<8> x) { x = 5; f = x; }"},
      {"r = f(9);", "1", "function Int<8> f(Int<3> x) { f = x; }"},
  });
}

TEST(Constants, Tables) {
  const std::string matrix = "const Int<8>[2][3] M = [[1, 2], [3, 4], [5, -6],];";
  expectAll({
      {"r = M[a];", "[5,-6]", matrix, "Int<8>[2]", {"2", "0"}},
      {"r = K;", "4", matrix + "const Row = M[1]; const K = Row[1] + (Row[0] > 3 ? M[3][0] : 0);"},
      {"r = K;", "-1531", matrix + "const K = M[2] + 0;"},
      {"r = K;", "-1", matrix + "const Int<8>[2] P = [3, 4]; const K = M[1] == P && M[0] != P;"},
      {"r = K;", "8",
       "const struct {Boolean f, UInt<4>[2] g} S = [true, [7, 8]]; const K = S.g[1];"},
      {"r = T;", R"("a\tb")", R"(const Char[3] T = "a\tb";)", "Char[3]"},
  });
}

TEST(Alphabets, GiveLettersTheirCodes) {
  const std::string base = R"(type Base = alphabet "acgt";)";
  expectAll({
      {"var Base x = 'g'; r = x;", "2", base},
      {"r[0] = a[0] == 'T'; r[1] = 'C' < a[1];",
       "[true,false]",
       base,
       "Boolean[2]",
       {R"("TA")", R"("AA")"},
       "Base[2]"},
      {"r = f('T');", "3", base + "function Int<8> f(Base x) { f = x; }"},
      {"r[0] = a ? 'C' : 'G'; r[1] = T[1]; r[2] = U[0];", R"("GTC")",
       base + R"(const Base[2] T = ['A', 'T']; const Base[1] U = "c";)", "Base[3]"},
      {"var Base x; r = a ? x : 'T';", "3", base},
      {"var Base[2] x = -1; r = x;", "15", base},
      {"var alphabet \"ACGTN\"[2] x = -1; r = x;", "63"},
      {"var enum {P, Q, R, S}[2] x = -1; r = x;", "63"},
  });
}

TEST(Generics, TakeWidthsAndLengthsFromArguments) {
  const std::string add = "function Int<n + 1> add<n>(Int<n> x, Int<n> y) { add = x + y; }";
  const std::string sort = R"(
    function UInt<w>[k] sort<w, k>(UInt<w>[k] items) {
      const Last = k - 1;
      var Int<32> pass, i;
      sort = items;
      for (pass = 1 to Last)
        for (i = 0 to Last - pass) {
          var UInt<w> low = min(sort[i], sort[i + 1]);
          sort[i + 1] = max(sort[i], sort[i + 1]);
          sort[i] = low;
        }
    })";
  expectAll({
      {"r = add(add(a, b), add(a, 1));", "382", add, "Int<32>", {"127", "127"}},
      {"r = add(100, a);", "100", add},
      {"r = sort(a);", "[1,2,4,7]", sort, "UInt<3>[4]", {"[7,1,4,2]", "[0,0,0,0]"}, "UInt<3>[4]"},
      {"r = twice(a);",
       "200",
       add + "function Int<9> twice<m>(Int<m> x) { twice = add(x, x); }",
       "Int<32>",
       {"100", "0"}},
      {"r = f(a);", "9", "const K = 1; function Int<8> f<n>(Int<n> x) { f = n + K; } const K = 5;"},
  });
}

TEST(Grids, FollowDependencesInAnyDirection) {
  expectAll({
      // Lattice paths, counted backwards from the far corner.
      {R"(grid p[i = -2 to 2][j = 0 to 4] {
            wire Int<32> n;
            slot when (i == 2 || j == 4) { n = 1; }
            slot { n = p[i + 1][j].n + p[i][j + 1].n; }
          }
          r = p[-2][0].n;)",
       "70"},
      // Catalan numbers: a loop whose bounds depend on the index.
      {R"(grid c[i = 0 to 10] {
            wire Int<32> n;
            slot when (i == 0) { n = 1; }
            slot { for (k = 0 to i - 1) n = n + c[k].n * c[i - 1 - k].n; }
          }
          r = c[10].n;)",
       "16796"},
      // A knapsack of room 7 takes the items of weight 3 and 4.
      {R"(grid best[i = 0 to 3][room = 0 to 7] {
            wire Int<16> value;
            slot when (i == 0) {}
            slot {
              value = best[i - 1][room].value;
              if (room >= W[i - 1]) value = max(value, best[i - 1][room - W[i - 1]].value + V[i - 1]);
            }
          }
          r = best[3][7].value;)",
       "9", "const Int<8>[3] W = [5, 3, 4]; const Int<8>[3] V = [7, 4, 5];"},
      // A chain of 100,000 positions, demanded from the wrong end.
      {R"(grid g[i = 0 to 100000] { wire Int<32> n; slot { n = i < 100000 ? g[i + 1].n + 1 : 0; } }
          r = g[0].n;)",
       "100000"},
  });
}

TEST(Grids, HaveTheirOwnNamesAndSeeEarlierValues) {
  expectAll({
      {R"(a = 2;
          grid g[i = 0 to 1][j = 0 to 1][k = 0 to 1] {
            wire Int<8>[2] pair;
            wire Int<8> b;
            slot { pair[k] = a * (4 * i + 2 * j + k); b = b + 1; }
          }
          a = 50;
          grid h[i = 0 to 0] { wire Int<8> n; slot { n = g[1][0][1].pair[1] + g[1][1][1].b + a; } }
          r = h[0].n + g[1][0][1].pair[0] + b;)",
       "61", "const i = 9;"},
      {"for (a = 1 to 3) { grid g[i = 0 to 0] { wire Int<8> n; slot { n = a; } } r = r + g[0].n; }",
       "6"},
      {"grid g[i = 1 to 0] { wire Int<8> n; slot { n = g[9].n; } } r = 1;", "1"},
  });
}

TEST(Grids, FailWithAPosition) {
  const auto grid = [](const char *slots) {
    return fmt::format("grid g[i = 0 to 3] {{ wire Int<8> n; {} }}", slots);
  };
  expectAll({
      {grid("slot { n = g[3 - i].n; }"), "g[3] depends on itself"},
      {grid("slot { n = g[i].n; }"), "g[0] depends on itself"},
      {grid("slot { n = g[i - 1].n; }"), "g[-1] is outside the grid"},
      {grid("slot when (i != 2) {}"), "g[2] has no slot"},
  });
}

} // namespace
} // namespace wavegate::test
