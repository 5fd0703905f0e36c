#include "test/unit/compiler/frontend/running.h"

#include "compiler/frontend/ast.h"
#include "compiler/interpreter/interpreter.h"
#include "runtime/support/files.h"
#include "runtime/values/input.h"
#include "test/unit/values/as_json.h"

#include <nlohmann/json.hpp>

namespace wavegate::test {

using plan::Party;

Values run(const std::string &source, const Values &inputs, const frontend::CheckOptions &options,
           const std::vector<int64_t> &sizes) {
  frontend::Diagnostics diagnostics;
  const frontend::Program program = frontend::check(
      frontend::parse("test.sfdl", source, {.fairplay = true}, diagnostics), options, diagnostics);
  std::vector<std::string> names;
  names.reserve(program.sizes.size());
  for (const frontend::Size &size : program.sizes)
    names.push_back(size.name);
  const auto encode = [&](const std::string &json, Party party) {
    return values::encode(json.empty() ? values::Document()
                                       : values::Document::fromBytes(json, "input"),
                          plan::fieldsOf(program.inputs, party), names, sizes);
  };
  const interpreter::Outputs outputs = interpreter::interpret(
      program, sizes, encode(inputs.alice, Party::Alice), encode(inputs.bob, Party::Bob));
  return {values::formatJson(outputs.alice, plan::fieldsOf(program.outputs, Party::Alice), sizes),
          values::formatJson(outputs.bob, plan::fieldsOf(program.outputs, Party::Bob), sizes)};
}

std::string diagnose(const std::string &source, const frontend::CheckOptions &options) {
  frontend::Diagnostics diagnostics;
  try {
    (void)frontend::check(frontend::parse("test.sfdl", source, {}, diagnostics), options,
                          diagnostics);
  } catch (const SourceError &error) {
    return error.what();
  }
  return formatDiagnostics(diagnostics.all());
}

std::string programOf(const std::string &result, const std::string &body,
                      const std::string &declarations, const std::string &operand) {
  return fmt::format(R"(program Test {{
  {2}
  type Input = struct {{{3} alice, {3} bob}};
  type Output = struct {{{0} alice}};
  function Output output(Input input) {{
    var {3} a = input.alice, b = input.bob;
    {1}
  }}
}})",
                     result, body, declarations, operand);
}

std::vector<std::pair<std::string, std::string>> runCases(const std::filesystem::path &folder) {
  using nlohmann::json;
  const std::string source = readFile(folder / "program.sfdl", frontend::kMaxSourceBytes);
  const json file = json::parse(readFile(folder / "cases.json", frontend::kMaxSourceBytes));
  std::vector<std::pair<std::string, std::string>> results;
  for (const json &each : file.at("cases")) {
    const Values outputs = run(source, {each.at("alice").dump(), each.at("bob").dump()});
    json actual{{"alice", json::parse(outputs.alice)}};
    if (outputs.bob != "null")
      actual["bob"] = json::parse(outputs.bob);
    results.emplace_back(actual.dump(), each.at("outputs").dump());
  }
  return results;
}

} // namespace wavegate::test
