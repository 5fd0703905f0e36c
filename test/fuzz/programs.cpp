#include "compiler/compile.h"
#include "compiler/frontend/ast.h"
#include "compiler/interpreter/interpreter.h"
#include "test/fuzz/targets.h"

namespace wavegate::fuzz {
namespace {

/// A program that compiles must also agree with the interpreter.
void readProgram(std::string_view bytes) {
  frontend::Diagnostics diagnostics;
  const frontend::ParsedProgram parsed =
      frontend::parse(kSourceFolder / "examples/fuzz.sfdl", std::string(bytes),
                      {{kSourceFolder / "stdlib"}, bytes.size() % 3 == 0}, diagnostics);
  std::ignore = frontend::outlineInputs(parsed, diagnostics);
  frontend::CheckOptions options;
  for (const std::string &name : parsed.sizeNames)
    (bytes.size() % 4 == 0 ? options.maxima : options.defines)[name] = 4;
  const frontend::Program program = frontend::check(parsed, options, diagnostics);
  const plan::Plan plan = compiler::compile(program, diagnostics);
  if (const std::optional<ClearRun> run = runIfSmall(plan)) {
    const auto [alice, bob] =
        interpreter::interpret(program, run->sizes, run->inputs[0], run->inputs[1]);
    require(alice == run->outputs[0] && bob == run->outputs[1], "the interpreter agrees");
  }
}

Cases programSeeds() {
  Cases seeds;
  for (const char *name :
       {"auction", "banded_distance", "best_match", "edit_distance", "keyed_lookup", "lcs",
        "millionaires", "padded_distance", "time_warping", "viterbi"})
    seeds.push_back(contentsOf(kSourceFolder / "examples" / (std::string(name) + ".sfdl")));
  seeds.emplace_back(R"(program P {
    const UInt<4>[2][2] T = [[1, 0x2], [3, 'A' % 7]];
    require T[1][0] > 2;
    filling 'x';
    type E = enum {a, b, c};
    type S = struct {E e, Boolean f, alphabet "xyz"[2] g};
    type Input = struct {S[2] alice, Int<5> bob};
    type Output = struct {Int<9> alice, S bob};
    function Int<n> f<n>(Int<n> x) { f = -x / 3 << 1 >> abs(x) ^ ~x; }
    function Output output(Input input) {
      var Int<6> i, s = 1;
      for (i = 0 to 1) if (input.alice[i].e == b || !s) s = f(s) * T[i][input.bob]; else s = s - i;
      output.alice = s >= 2 && s != 3 ? s | 8 : min(s, input.bob & 6);
      output.bob = input.alice[s];
    }
  })");
  return seeds;
}

} // namespace

const Target kPrograms{"sfdl", readProgram, programSeeds};

} // namespace wavegate::fuzz
