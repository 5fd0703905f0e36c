// Whole programs: parties, sizes, imports, encodings and limits.

#include "compiler/frontend/ast.h"
#include "compiler/interpreter/interpreter.h"
#include "runtime/support/files.h"
#include "test/unit/compiler/frontend/running.h"
#include "test/unit/test_data.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace wavegate::test {
namespace {

namespace fs = std::filesystem;
using frontend::CheckOptions;
using testing::HasSubstr;

constexpr const char *kEditDistance = R"(program EditDistance {
  const N;
  const M;
  type Input = struct {Char[N] alice, Char[M] bob};
  type Output = struct {Int<32> alice};
  function Output output(Input input) {
    grid d[i = 0 to N][j = 0 to M] {
      wire Int<32> cost;
      slot when (i == 0 || j == 0) { cost = i + j; }
      slot {
        var Int<2> change = input.alice[i - 1] == input.bob[j - 1] ? 0 : 1;
        cost = min(d[i - 1][j].cost + 1, d[i][j - 1].cost + 1, d[i - 1][j - 1].cost + change);
      }
    }
    output.alice = d[N][M].cost;
  }
})";

/// A parsed program, with the diagnostics that hold its source.
struct Source {
  explicit Source(const std::string &text, const fs::path &path = "test.sfdl",
                  const frontend::ParseOptions &options = {})
      : parsed(frontend::parse(path, text, options, diagnostics)) {}
  frontend::Program check(const CheckOptions &options = {}) {
    return frontend::check(parsed, options, diagnostics);
  }

  frontend::Diagnostics diagnostics;
  frontend::ParsedProgram parsed;
};

std::string repeated(const std::string &text, size_t count) {
  std::string result;
  for (size_t i = 0; i < count; ++i)
    result += text;
  return result;
}

std::string inQuotes(const std::string &text) { return '"' + text + '"'; }

size_t editDistance(const std::string &a, const std::string &b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])}));
  }
  return row.back();
}

TEST(Programs, FairplayCases) {
  const std::optional<fs::path> root = testData("data/fairplay");
  if (!root)
    GTEST_SKIP() << "WAVEGATE_TEST_DATA is not set";
  size_t programs = 0;
  for (const fs::directory_entry &folder : fs::directory_iterator(*root)) {
    if (!folder.is_directory())
      continue;
    const auto results = runCases(folder);
    programs += results.empty() ? 0 : 1;
    for (const auto &[actual, expected] : results)
      EXPECT_EQ(actual, expected) << folder;
  }
  EXPECT_GE(programs, 10);
}

TEST(Programs, EditDistanceMatchesAPlainModel) {
  std::mt19937 random(2);
  const auto text = [&](int64_t length) {
    std::string letters(length, ' ');
    std::ranges::generate(letters, [&] { return "ACGT"[random() % 4]; });
    return letters;
  };
  for (const auto &[n, m] :
       {std::pair<int64_t, int64_t>{0, 0}, {0, 4}, {1, 33}, {31, 2}, {300, 300}}) {
    const std::string a = text(n);
    const std::string b = text(m);
    const Values inputs{inQuotes(a), inQuotes(b)};
    const std::string expected = std::to_string(editDistance(a, b));
    EXPECT_EQ(run(kEditDistance, inputs, {.defines = {{"N", n}, {"M", m}}}).alice, expected);
    EXPECT_EQ(run(kEditDistance, inputs, {.maxima = {{"N", 300}, {"M", 400}}}, {n, m}).alice,
              expected);
  }
}

TEST(Parties, GoByPrefix) {
  const std::string source = R"(program P {
    type Input = struct {Int<8> alice_x, Int<8> carol, Int<8> aliceY};
    type Output = struct {Int<8> total, Int<8> alice};
    function Output output(Input input) {
      output.total = input.alice_x * input.aliceY;
      output.alice = input.carol;
    }
    function Boolean later() {}
  })";
  const Values outputs = run(source, {R"({"alice_x": 3, "aliceY": 5})", "7"});
  EXPECT_EQ(outputs.alice, "7");
  EXPECT_EQ(outputs.bob, "15");
}

TEST(Parties, BobHasEveryInputOfAMisnamedParameter) {
  EXPECT_EQ(run(R"(program P {
    type Both = struct {Int<8> alice};
    function Both output(Both in) { output = in; }
  })",
                {"", "4"})
                .alice,
            "4");
}

TEST(Parties, InputAndOutputArePredefined) {
  EXPECT_EQ(run(R"(program P {
    type AliceInput = Int<8>; type BobInput = Int<8>; type BobOutput = Int<9>;
    function Output output(Input input) { output.bob = input.alice - input.bob; }
  })",
                {"-128", "1"})
                .bob,
            "-129");
}

TEST(Sizes, StaySymbolicOrAreFixed) {
  Source source(
      programOf("Char[Both]", "", "const N; const M; const K = 2; const Both = K * N + M - 1;"));
  EXPECT_THAT(source.parsed.sizeNames, testing::ElementsAre("N", "M"));
  const frontend::Program program = source.check({{{"N", 4}, {"K", 3}}, {{"N", 4}, {"M", 10}}});
  ASSERT_EQ(program.sizes.size(), 1);
  EXPECT_EQ(program.sizes[0].name, "M");
  EXPECT_EQ(program.sizes[0].maximum, 10);
  EXPECT_EQ(program.defined, (plan::SizeValues{{"K", 3}, {"N", 4}}));
  EXPECT_EQ(program.outputs[0].type.length, plan::Affine::variable(0) + 11);
  EXPECT_EQ(program.entry->variables[frontend::Function::kResult].type->cells, 21);
}

TEST(Sizes, MeanTheSameFixedOrSymbolic) {
  const std::string source =
      programOf("struct {Int<8>[N - 1] rest, Int<8> beyond, Boolean same, Int<8> count}", R"(
    var Int<8> i;
    b = a;
    b[N] = 9;
    for (i = 0 to N) output.alice.rest[i] = a[i + 1];
    output.alice.beyond = b[N];
    output.alice.same = a == b;
    output.alice.count = length(a);)",
                "const N; function Int<8> length<k>(Int<8>[k] x) { length = k; }", "Int<8>[N]");
  const auto expect = [&](int64_t size, const std::string &input, const std::string &expected) {
    EXPECT_EQ(run(source, {input, input}, {.defines = {{"N", size}}}).alice, expected);
    EXPECT_EQ(run(source, {input, input}, {.maxima = {{"N", 8}}}, {size}).alice, expected);
  };
  expect(0, "[]", R"({"rest":[],"beyond":0,"same":true,"count":0})");
  expect(3, "[1,2,3]", R"({"rest":[2,3],"beyond":0,"same":true,"count":3})");
}

TEST(Sizes, BadOptionsAreUsageErrors) {
  Source source(programOf("Boolean", "", "const N; const K = 1; const UInt<4> Small = 1;"));
  const auto expectUsage = [&](const CheckOptions &options, const std::string &message) {
    try {
      source.check(options);
      ADD_FAILURE() << "no error: " << message;
    } catch (const Error &error) {
      EXPECT_EQ(error.fault(), Fault::Usage);
      EXPECT_THAT(error.what(), HasSubstr(message));
    }
  };
  expectUsage({.defines = {{"X", 1}}}, "defines=X=1: the program has no constant 'X'");
  expectUsage({.defines = {{"N", -1}}}, "defines=N=-1: a size is from 0");
  expectUsage({.defines = {{"N", 1}, {"Small", 16}}}, "not a value of type 'UInt<4>'");
  expectUsage({.maxima = {{"K", 1}}}, "maxima=K=1: the program has no size");
  expectUsage({{{"N", 6}}, {{"N", 5}}}, "N is 6, which is more than maxima=N=5");
}

TEST(Sizes, OutlineShowsWhichLengthsAreSizes) {
  Source source(R"(program P {
    const N; const M; const Alias = M; const Cells = N * M;
    type Row = alphabet "acgt"[Alias];
    type Input = struct {Row[N] alice, struct {UInt<N>[Cells] x, enum {A, B}[3] y} bob};
    function Input output(Input input) { output = undefined; }
  })");
  const std::vector<plan::Field> fields =
      frontend::outlineInputs(source.parsed, source.diagnostics);
  ASSERT_EQ(fields.size(), 2);
  EXPECT_EQ(fields[0].type.length, plan::Affine::variable(0));
  EXPECT_EQ(fields[0].type.parts[0].length, plan::Affine::variable(1));
  EXPECT_EQ(fields[0].type.parts[0].parts[0].letters, "ACGT");
  EXPECT_EQ(fields[1].party, plan::Party::Bob);
  EXPECT_EQ(fields[1].type.parts[0].length, plan::Affine(0));
  EXPECT_EQ(fields[1].type.parts[0].parts[0].kind, plan::Type::Kind::UInt);
  EXPECT_THAT(fields[1].type.parts[1].parts[0].names, testing::ElementsAre("A", "B"));
}

TEST(Interpreter, RefusesInputsThatDoNotFit) {
  const frontend::Program program = Source(kEditDistance).check({.maxima = {{"N", 2}, {"M", 2}}});
  const auto interpret = [&](const std::vector<int64_t> &sizes, size_t bits) {
    return interpreter::interpret(program, sizes, SecretBits(bits), {});
  };
  EXPECT_EQ(interpret({2, 0}, 16).alice.size(), 32);
  EXPECT_THROW(interpret({2, 0}, 15), Error);
  EXPECT_THROW(interpret({3, 0}, 24), Error);
  EXPECT_THROW(interpret({2}, 16), Error);
}

TEST(Files, EncodingAndLayoutMakeNoDifference) {
  const std::string plain = programOf("Int<8>", "output.alice = a <= b; // note\n");
  const auto replaced = [&](const std::string &from, const std::string &to) {
    std::string text = plain;
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
    return text;
  };
  std::string utf16 = "\xff\xfe";
  for (const char character : plain)
    utf16 += {character, '\0'};
  const std::string expected = Source(plain).parsed.canonicalText;
  for (const std::string &text :
       {replaced("\n", "\r\n"), replaced("\n", "\r"), replaced("note", "caf\xe9"),
        replaced("note", "caf\xc3\xa9"), replaced("<=", "< /* */ ="), "\xef\xbb\xbf" + plain, utf16,
        plain + " anything \xff 'at /* all"})
    EXPECT_EQ(Source(text).parsed.canonicalText, expected) << text;
  EXPECT_EQ(
      Source(replaced("function", "require 1 < 2; filling '$'; function")).parsed.canonicalText,
      expected);
  EXPECT_EQ(Source(plain, "test.sfdl", {.fairplay = true}).parsed.canonicalText, expected);
  EXPECT_NE(Source(replaced("<=", "<")).parsed.canonicalText, expected);
}

TEST(Files, ImportsAreFoundOnceAndKeepTheirOwnNames) {
  const fs::path root = fs::path(testing::TempDir()) / fmt::format("wavegate imports {}", getpid());
  fs::create_directories(root / "library" / "std");
  writeFile(root / "near.sfdl", R"(import "std/far.sfdl"; const Near = Far + 1;)");
  writeFile(root / "library" / "near.sfdl", "this file is not the one");
  const auto load = [&](int far) {
    writeFile(root / "library" / "std" / "far.sfdl",
              fmt::format("const Far = {}; function Int<8> same(Int<8> x) {{ same = x; }}", far));
    return std::make_unique<Source>(
        programOf(
            "UInt<3>", "var Int<8> Far = 1; output.alice = same(Near) + Far;",
            R"(const x = 50; import "near.sfdl"; import "std/far.sfdl"; import "near.sfdl";)"),
        root / "main.sfdl", frontend::ParseOptions{{root / "library"}});
  };
  const auto source = load(4);
  EXPECT_EQ(interpreter::interpret(source->check(), {}, SecretBits(8), SecretBits(8)).alice,
            (SecretBits{0, 1, 1}));
  EXPECT_TRUE(source->diagnostics.all().empty());
  EXPECT_NE(load(5)->parsed.canonicalText, source->parsed.canonicalText);
  fs::remove_all(root);
}

/// Programs that nest `levels` deep, each in its own way.
std::vector<std::string> deepPrograms(size_t levels) {
  const auto assigning = [](const std::string &value, const std::string &declarations = "") {
    return programOf("Int<8>", "output.alice = " + value + ";", declarations);
  };
  const auto calling = [&](const char *generics, const char *type) {
    std::string functions = fmt::format("function Int<8> f0{}({} x) {{}}", generics, type);
    for (size_t i = 1; i <= levels / 5; ++i)
      functions += fmt::format("function Int<8> f{0}{2}({3} x) {{ f{0} = -f{1}(x); }}", i, i - 1,
                               generics, type);
    return assigning(fmt::format("f{}(a)", levels / 5), functions);
  };
  return {assigning("a" + repeated(" + a", levels)),
          assigning(repeated("-", levels) + "a"),
          assigning(repeated("~a + ", levels / 2) + "a"),
          assigning(repeated("(", levels / 4) + "a" + repeated(")", levels / 4)),
          assigning(repeated("a ? b : ", levels) + "a"),
          programOf("Int<8>", repeated("if (a) b = 1; else ", levels) + "b = 2;"),
          programOf("Int<8>", repeated("{", levels / 2) + repeated("}", levels / 2)),
          calling("", "Int<8>"),
          calling("<n>", "Int<n>")};
}

TEST(Limits, DeepNestingRunsOrIsRefused) {
  for (const std::string &source : deepPrograms(frontend::kMaxDepth - 40))
    EXPECT_NO_THROW(run(source, {"0", "0"})) << source.substr(0, 300);
  for (const std::string &source : deepPrograms(10 * frontend::kMaxDepth))
    EXPECT_THAT(diagnose(source), HasSubstr("nested too deeply")) << source.substr(0, 300);
  EXPECT_THAT(diagnose(programOf("Int<8>", "b = a" + repeated("[0]", 20000) + ";")),
              HasSubstr("nested too deeply"));
  EXPECT_THAT(diagnose(programOf("Int<8>" + repeated("[1]", 20000), "")),
              HasSubstr("nested too deeply"));
}

TEST(Limits, GrowthIsCutShort) {
  EXPECT_THAT(diagnose(programOf(
                  "T", "", "type T = struct {};" + repeated("type T = struct {T x, T y};", 30))),
              HasSubstr("this type is too large"));
  EXPECT_THAT(diagnose(programOf("Boolean", "", "const K = 3;" + repeated("const K = K << K;", 9))),
              HasSubstr("this constant has more than"));
  EXPECT_THAT(diagnose(programOf("Boolean", "", "const K = " + repeated("9", 20001) + ";")),
              HasSubstr("a number has at most 20000 digits"));
  // Each function calls the one before it with 4 times as many widths.
  std::string functions = "function Boolean f0<n>(Int<n> x) {}";
  for (int level = 1; level <= 7; ++level)
    functions += fmt::format(
        "function Boolean f{0}<n>(Int<n> x) {{"
        "var Int<4 * n> p; var Int<4 * n + 1> q; var Int<4 * n + 2> r; var Int<4 * n + 3> s;"
        "f{0} = f{1}(p) & f{1}(q) & f{1}(r) & f{1}(s); }}",
        level, level - 1);
  EXPECT_THAT(diagnose(programOf("Boolean", "output.alice = f7(true);", functions)),
              HasSubstr("used in more than 10000 ways"));
  EXPECT_THAT(diagnose(std::string(frontend::kMaxSourceBytes + 1, ' ')),
              HasSubstr("larger than the limit"));
}

TEST(Limits, DamagedProgramsGetADiagnosticOrNone) {
  const std::string source = kEditDistance;
  const std::vector<std::string> pieces{
      "",  "}", "{",    "(",     "]",    "[",      ";",     "*", "d",    "i",   "N",   "'",  "\"",
      "0", ".", "cost", "input", " to ", "const ", "grid ", "~", "\xff", "'A'", "[0]", "min"};
  std::mt19937 random(3);
  size_t refused = 0;
  for (int i = 0; i < 1000; ++i) {
    std::string damaged = source;
    const size_t at = random() % source.size();
    const size_t length = random() % 4;
    damaged.replace(at, length, pieces[random() % pieces.size()]);
    try {
      const std::string text = diagnose(damaged, {.maxima = {{"N", 5}, {"M", 5}}});
      EXPECT_TRUE(text.empty() || text.starts_with("test.sfdl:")) << text;
      refused += text.empty() ? 0 : 1;
    } catch (const Error &error) {
      EXPECT_EQ(error.fault(), Fault::Usage) << damaged; // The damage renamed a size.
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Traps, SpareIdiomaticCode) {
  const auto errors = [](const std::string &body) {
    return diagnose(
        programOf("Boolean", "var Boolean p, q; var UInt<8> u, v; var UInt<16> w;" + body));
  };
  for (const char *body :
       {"p = p & q | a < b;", "p = (p | q) & a == b;", "p = ~p & ~q ^ p;", "p = ~(a == b);",
        "p = ~p == q;", "p = p == true;", "p = p != 0;", "a = a & p;", "a = p ? 1 : 0;", "a = -p;",
        "a = false;", "p = a ? p : false;", "u = ~u;", "w = w & ~u;", "u = u ^ ~v;",
        "w = (~u) & 0xFF;", "a = ~(a + b);", "p = !p && a || q;"})
    EXPECT_EQ(errors(body), "") << body;
  for (const char *body : {"p = p | q & p;", "a = ~a + b;", "p = (a > b) > (a < b);", "a = a + p;",
                           "a = p;", "p = p == 1;", "w = ~u;", "u = (~u) >> 1;", "p = (~u) == v;",
                           "if (~u) a = 1;", "a = a + (q ? p : 0);", "a = a + (p | 0);"})
    EXPECT_THAT(errors(body), HasSubstr("error:")) << body;
}

} // namespace
} // namespace wavegate::test
