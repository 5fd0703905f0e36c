#include "tools/python/core/requests.h"

namespace wavegate::python {
namespace {

/// A file with a bare number or string might also be read as text or as a table. This cannot.
SecretText asPlainJson(std::string_view json, std::span<const plan::Field> fields,
                       const std::string &name) {
  if (json.starts_with('[') || json.starts_with('{') || fields.empty())
    return SecretText(json);
  if (fields.size() > 1)
    fail(Fault::Input, "{} has several fields, such as {}; give a dict", name, fields[0].name);
  SecretText wrapped(fmt::format(R"({{"{}":)", fields[0].name));
  wrapped.append(json);
  wrapped.append("}");
  return wrapped;
}

session::Input inputOf(const InputRequest &input, const std::string &name) {
  if (input.form == "none")
    return {};
  if (input.form == "file")
    return session::fileInput(input.path, input.options);
  return [input, name](std::span<const plan::Field> fields) {
    const std::string_view content = input.content->expose();
    if (input.form == "refused")
      fail(Fault::Input, "{}: {}", name, content);
    if (input.form == "content")
      return values::Document::fromBytes(content, name, input.options);
    values::InputOptions checked = input.options;
    checked.doubtsStrings = input.form == "json";
    if (input.form == "literal")
      checked.format = "json";
    return values::Document::fromBytes(asPlainJson(content, fields, name).expose(), name, checked);
  };
}

session::SetInput setOf(const InputRequest &input, const std::string &name) {
  if (input.form == "file")
    return session::fileOfItems(input.path, input.options);
  const auto load = [input, name](size_t maxBytes) {
    if (input.form == "refused")
      fail(Fault::Input, "{}: {}", name, input.content->expose());
    values::InputOptions options = input.options;
    options.maxBytes = maxBytes;
    return values::Document::fromBytes(input.content->expose(), name, options);
  };
  return {.load = load, .isList = input.form == "items"};
}

} // namespace

std::shared_ptr<session::Source> Arguments::load() const {
  if (plan)
    return std::make_shared<session::PlanSource>(plan->plan, source.options);
  if (text)
    return std::make_shared<compiler::ProgramSource>(source.path, *text, source.options,
                                                     surroundings);
  return source.path.empty() ? nullptr
                             : compiler::loadSource(source.path, source.options, surroundings);
}

session::Request Arguments::requestWithValues() const {
  session::Request result = request();
  for (const plan::Party party : plan::kParties) {
    const auto given = values.find(plan::keyOf(party));
    if (given == values.end())
      continue;
    std::vector<session::Input> &own = result.inputs[party] = {};
    for (const InputRequest &record : given->second)
      own.push_back(inputOf(
          record, given->second.size() == 1
                      ? fmt::format("{}'s input", plan::nameOf(party))
                      : fmt::format("{}'s record {}", plan::nameOf(party), own.size() + 1)));
  }
  return result;
}

session::SetRequest Arguments::setRequestWithValues() const {
  session::SetRequest result = setRequest();
  for (const plan::Party party : plan::kParties) {
    if (const auto given = values.find(plan::keyOf(party)); given != values.end()) {
      result.inputs[party] =
          setOf(given->second.at(0), fmt::format("{}'s input", plan::nameOf(party)));
      result.inputs[party].columns = columns.at(given->first);
    }
  }
  return result;
}

std::string spellAsKeyword(const OptionName &option) {
  static const std::map<std::string_view, std::string_view> kOtherNames = {
      {"each", "run_each_local or run_each_as"},
      {"grid", "grids"},
      {"input_format", "format"},
      {"link", "link_speed"},
      {"source", "the program"}};
  const auto other = kOtherNames.find(option.name);
  const std::string_view name = other == kOtherNames.end() ? option.name : other->second;
  const std::string_view value = option.value;
  if (value.starts_with("number="))
    return fmt::format("{}={}", name, value.substr(value.find('=') + 1));
  if (const size_t equals = value.find('='); equals != std::string_view::npos)
    return fmt::format("{}={{'{}': {}}}", name, value.substr(0, equals), value.substr(equals + 1));
  if (value == "true" || value == "false")
    return fmt::format("{}={}", name, value == "true" ? "True" : "False");
  if (value.empty() || value == "FILE")
    return std::string(name);
  // Capitals only stand for a value.
  const bool isBare =
      value.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string_view::npos;
  return fmt::format("{0}={1}{2}{1}", name, isBare ? "" : "'", value);
}

} // namespace wavegate::python
