#include "tools/wavegate/arguments.h"

#include "tools/wavegate/console.h"

#include <algorithm>
#include <charconv>

namespace wavegate::command {
namespace {

namespace fs = std::filesystem;

std::optional<int64_t> parseInteger(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") && !text.starts_with("0x-");
  const char *last = text.data() + text.size();
  int64_t value = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (hexadecimal ? 2 : 0), last, value, hexadecimal ? 16 : 10);
  return error == std::errc() && end == last ? std::optional(value) : std::nullopt;
}

plan::SizeValues parseAssignments(const char *flag, const std::vector<std::string> &assignments) {
  plan::SizeValues values;
  for (const std::string &text : assignments) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      fail(Fault::Usage, "{} takes NAME=VALUE, not '{}'", flag, text);
    const std::optional<int64_t> value = parseInteger(text.substr(equals + 1));
    if (!value)
      fail(Fault::Usage, "{} {}: the value must be an integer that fits 64 bits", flag, text);
    const auto &[name, first] = *values.emplace(text.substr(0, equals), *value).first;
    if (first != *value)
      fail(Fault::Usage, "{} gives {} twice, as {} and as {}", flag, name, first, *value);
  }
  return values;
}

void printNotice(const std::string &line) { printDiagnostic(fmt::format("wavegate: {}\n", line)); }

transport::Endpoint endpointOf(const RunArguments &arguments) {
  if (arguments.listen.has_value() == arguments.connect.has_value())
    fail(Fault::Usage, "--as needs exactly one of --listen HOST:PORT and --connect HOST:PORT");
  return transport::Endpoint::parse(arguments.listen ? *arguments.listen : *arguments.connect);
}

} // namespace

fs::path libraryFolder() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() / "share" /
         "wavegate";
}

driver::TaskOptions taskOptions(const RunArguments &arguments) {
  return {arguments.prepare, arguments.prepared, sourceOptions(arguments.source)};
}

plan::ByParty<garble::DeviceOptions> backEndOptions(const RunArguments &arguments) {
  return driver::backEndOptions(arguments.device, arguments.threads, arguments.local,
                                {arguments.prepare, arguments.prepared}, printNotice);
}

driver::SourceOptions sourceOptions(const SourceArguments &arguments) {
  return {parseAssignments("-D", arguments.defines),
          parseAssignments("--max", arguments.maxima),
          {libraryFolder()},
          driver::tilingOf(arguments.schedule, arguments.tile),
          arguments.optimisation != 0,
          arguments.fairplay};
}

std::shared_ptr<driver::Source> loadSource(const SourceArguments &arguments) {
  return driver::Source::load(arguments.path, sourceOptions(arguments));
}

std::shared_ptr<driver::Source> loadSource(const RunArguments &arguments) {
  driver::SourceOptions options = sourceOptions(arguments.source);
  if (arguments.prepare)
    options.garbling = garble::Garbling::BeforeInputs;
  if (arguments.prepared && arguments.source.path.empty())
    return nullptr;
  return driver::Source::load(arguments.source.path, options);
}

driver::Route routeOf(const RunArguments &arguments) {
  const transport::Endpoint endpoint = endpointOf(arguments);
  const auto peer = transport::Fingerprint::parse(arguments.peer);
  const std::chrono::milliseconds timeout = driver::timeoutOf(arguments.timeout);
  driver::Route route({endpoint,
                       arguments.listen.has_value(),
                       {.identity = transport::Identity::load(arguments.key),
                        .peer = peer,
                        .timeout = timeout,
                        .notice = printNotice}});
  if (arguments.listen && endpoint.port == 0)
    printDiagnostic(fmt::format("listening on {}\n", route.endpoint().format()));
  return route;
}

void requireOneStandardInput(std::initializer_list<std::optional<std::string>> paths) {
  if (std::ranges::count_if(paths, [](const auto &path) { return path == "-"; }) > 1)
    fail(Fault::Usage, "only one of SOURCE and the inputs can come from standard input");
}

void requireInput(driver::Source &source, plan::Party party, const InputArguments &input) {
  if (!input.path && source.takesInput(party))
    fail(Fault::Usage, "{} has an input; give {} FILE", plan::nameOf(party), input.flag);
}

void requireInputs(driver::Source &source, const plan::ByParty<InputArguments> &inputs) {
  for (const plan::Party party : plan::kParties)
    requireInput(source, party, inputs[party]);
}

values::Document loadInput(const InputArguments &input) {
  return input.path ? values::Document::load(*input.path, input.options) : values::Document();
}

driver::InputReader inputReader(plan::Party party, const InputArguments &input) {
  return [party, input](driver::Source &source) {
    requireInput(source, party, input);
    return loadInput(input);
  };
}

} // namespace wavegate::command
