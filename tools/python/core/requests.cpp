#include "tools/python/core/requests.h"

#include "tools/wavegate/driver/options.h"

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

} // namespace

driver::SourceOptions ProgramRequest::options() const {
  return {defines, maxima, {library}, driver::tilingOf(schedule, tile), optimises, fairplay};
}

std::shared_ptr<driver::Source> ProgramRequest::load(garble::Garbling garbling) const {
  driver::SourceOptions chosen = options();
  chosen.garbling = garbling;
  if (plan)
    return driver::Source::fromPlan(plan->plan, chosen);
  if (!path)
    return nullptr;
  return text ? driver::Source::fromText(*text, *path, chosen)
              : driver::Source::load(*path, chosen);
}

driver::InputReader InputRequest::reader(plan::Party party, size_t record) const {
  return [*this, party, record](driver::Source &source) {
    const std::string name = record == 0
                                 ? fmt::format("{}'s input", plan::nameOf(party))
                                 : fmt::format("{}'s record {}", plan::nameOf(party), record);
    if (form == "file")
      return values::Document::load(path, options);
    if (form == "content")
      return values::Document::fromBytes(content->expose(), name, options);
    if (form == "json" || form == "literal") {
      values::InputOptions checked = options;
      checked.doubtsStrings = form == "json";
      return values::Document::fromBytes(
          asPlainJson(content->expose(), source.inputsOf(party), name).expose(), name, checked);
    }
    if (form == "refused")
      fail(Fault::Input, "{}: {}", name, content->expose());
    if (source.takesInput(party))
      fail(Fault::Usage, "{} has an input, but none was given", plan::nameOf(party));
    return values::Document();
  };
}

driver::Route LinkRequest::open(double timeout, Call &call) const {
  driver::Route route(
      {transport::Endpoint::parse(address),
       listens,
       {.identity = transport::Identity::load(key),
        .peer = transport::Fingerprint::parse(peer),
        .timeout = driver::timeoutOf(timeout),
        .notice = [&call](const std::string &line) { call.post("notice", line); }}});
  if (listens)
    call.post("listening", route.endpoint().format());
  return route;
}

} // namespace wavegate::python
