// The module wavegate._core. wavegate/_core.pyi is its stub.

#include "runtime/support/machine.h"
#include "tools/python/core/integer_arrays.h"
#include "tools/python/core/pairings.h"
#include "tools/python/core/work.h"
#include "tools/wavegate/flag_names.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace wavegate::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Path = std::filesystem::path;

/// A storage::Standing that Python can send to other ranks.
using StandingTuple =
    std::tuple<protocol::Token, protocol::Token, std::vector<std::pair<uint32_t, uint32_t>>, bool>;

StandingTuple asTuple(const storage::Standing &standing) {
  StandingTuple tuple{standing.token, standing.peerToken, {}, standing.isKept};
  for (const storage::Pair pair : standing.done)
    std::get<2>(tuple).emplace_back(pair.alice, pair.bob);
  return tuple;
}

storage::Standing asStanding(const StandingTuple &tuple) {
  const auto &[token, peerToken, done, isKept] = tuple;
  storage::Standing standing{token, peerToken, {}, isKept};
  for (const auto &[alice, bob] : done)
    standing.done.push_back({alice, bob});
  return standing;
}

/// Python holds only this handle. A shared_ptr that Python owned would take the GIL on its release,
/// which a worker must not do.
struct PlanCache {
  std::shared_ptr<compiler::PlanCache> plans = std::make_shared<compiler::PlanCache>();
};

/// Sets the members that `settings` names, and leaves the rest.
void update(Arguments &arguments, const nb::dict &settings) {
  const auto take = [&]<typename T>(const char *key, T &member) {
    if (settings.contains(key))
      member = nb::cast<T>(settings[key]);
  };
  const auto takePath = [&](const char *key, auto &member) {
    if (settings.contains(key) && !settings[key].is_none())
      member = nb::cast<Path>(settings[key]).string();
  };
  arguments.surroundings.libraryFolders = {nb::cast<Path>(settings["library"])};
  if (settings.contains("cache"))
    arguments.surroundings.cache = nb::cast<PlanCache>(settings["cache"]).plans;
  takePath("path", arguments.source.path);
  take("text", arguments.text);
  take("plan", arguments.plan);
  take("defines", arguments.source.options.defines);
  take("fractions", arguments.source.options.fractions);
  take("maxima", arguments.source.options.maxima);
  take("optimise", arguments.source.options.optimises);
  take("fairplay", arguments.source.options.fairplay);
  take("schedule", arguments.source.schedule);
  take("tile", arguments.source.tile);
  take("values", arguments.values);
  take("grids", arguments.grids);
  take("garbler", arguments.source.garbler);
  take("protocol", arguments.protocol);
  if (settings.contains("security"))
    arguments.source.setSecurity(nb::cast<std::string>(settings["security"]));
  take("tests", arguments.tests);
  take("failed_tests", arguments.failedTests);
  take("link_speed", arguments.link);
  take("device", arguments.device);
  take("threads", arguments.threads);
  take("streams", arguments.streams);
  take("timeout", arguments.timeout);
  take("each", arguments.each);
  take("format", arguments.format);
  takePath("output", arguments.output);
  take("resume", arguments.resumes);
  takePath("prepare", arguments.prepare);
  take("pairs", arguments.pairs);
  takePath("prepared", arguments.prepared);
  take("local", arguments.local);
  take("role", arguments.role);
  takePath("key", arguments.key);
  take("peer", arguments.peer);
  takePath("credential", arguments.credential);
  take("peer_role", arguments.peerRole);
  takePath("revoked", arguments.revoked);
  take("peer_records", arguments.peerRecords);
  take("listen", arguments.listen);
  take("connect", arguments.connect);
  take("columns", arguments.columns);
  take("kmers", arguments.sets.rules.kmers);
  take("canonical", arguments.sets.rules.isCanonical);
  take("ignore_case", arguments.sets.rules.ignoresCase);
  take("reveal", arguments.sets.reveal);
  take("to", arguments.sets.to);
  take("pad_to", arguments.sets.padTo);
  take("peer_items", arguments.sets.peerItems);
}

/// A function that starts `work` on copies of its arguments.
template <typename... Given>
auto starter(void (*work)(Call &, const Given &...)) {
  return [work](const Given &...given) {
    return Call::start([=](Call &call) { work(call, given...); });
  };
}

void bindCall(nb::module_ &module) {
  nb::class_<Plan>(module, "Plan")
      .def_prop_ro("name", [](const Plan &compiled) { return compiled.plan->program; })
      .def_prop_ro("open_sizes",
                   [](const Plan &compiled) { return compiled.plan->variableNames(); });
  nb::class_<Call>(module, "Call")
      .def("fileno", &Call::descriptor)
      .def("take_events",
           [](Call &call) {
             // As bytes, since a message may quote a path or an input that is not UTF-8.
             std::vector<std::pair<std::string, nb::bytes>> events;
             for (const auto &[kind, text] : call.takeEvents())
               events.emplace_back(kind, nb::bytes(text.data(), text.size()));
             return events;
           })
      .def("progress", &Call::progress)
      .def("plan",
           [](const Call &call) {
             return call.plan() ? std::optional(Plan{call.plan()}) : std::nullopt;
           })
      .def(
          "answer",
          [](Call &call, const StandingTuple &standing) { call.answer(asStanding(standing)); },
          "standing"_a)
      .def(
          "refuse", [](Call &call, int status) { call.answer(static_cast<Fault>(status)); },
          "status"_a)
      .def("has_ended", &Call::hasEnded)
      .def("cancel", &Call::cancel)
      .def("close", &Call::close);
}

void bindRequests(nb::module_ &module) {
  nb::class_<PlanCache>(module, "PlanCache")
      .def(nb::init<>())
      // A copy in another process starts empty.
      .def("__reduce__",
           [](const PlanCache &) { return nb::make_tuple(nb::type<PlanCache>(), nb::tuple()); });
  nb::class_<InputRequest>(module, "InputRequest")
      .def(
          "__init__",
          [](InputRequest *request, std::string form, const nb::bytes &content, Path path,
             std::optional<std::string> record, std::optional<uint8_t> pad,
             std::optional<std::string> format, std::optional<bool> header, bool hasSequence) {
            new (request) InputRequest{
                std::move(form),
                std::make_shared<SecretText>(std::string_view(content.c_str(), content.size())),
                std::move(path),
                {std::move(record), pad, std::move(format), header}};
            request->options.hasSequence = hasSequence;
          },
          "form"_a, "content"_a, "path"_a, "record"_a.none(), "pad"_a.none(), "format"_a.none(),
          "header"_a.none(), "has_sequence"_a)
      .def_static(
          "of_items",
          [](const nb::bytes &lines, bool isLiteral) {
            return InputRequest{
                "items",
                std::make_shared<SecretText>(std::string_view(lines.c_str(), lines.size())),
                {},
                {.format = isLiteral ? std::optional("lines") : std::nullopt}};
          },
          "lines"_a, "is_literal"_a);
  nb::class_<Arguments>(module, "Arguments").def(nb::init<>()).def("update", update, "settings"_a);
}

void bindWork(nb::module_ &module) {
  module.def("compile", starter(compile), "arguments"_a, "shallow"_a);
  module.def("save_plan", starter(savePlan), "plan"_a, "folder"_a);
  module.def("inspect", starter(inspect), "arguments"_a, "stages"_a);
  module.def("render_page", starter(renderPage), "arguments"_a);
  module.def("run", starter(run), "arguments"_a);
  module.def("run_rank", starter(runRank), "arguments"_a, "rank"_a);
  module.def("intersect", starter(intersect), "arguments"_a);
  module.def("keygen", starter(keygen), "path"_a);
  module.def("find_back_ends", starter(findBackEnds));
}

/// Parses the words of wavegate-mpi, and returns what its Python side needs of them.
nb::dict parseRankWords(Arguments &arguments, const std::vector<Path> &words) {
  spellOptionsBy(command::spellAsFlag);
  nb::dict settings;
  settings["help"] = command::parseForRank({words.begin(), words.end()}, arguments);
  settings["json"] = arguments.json;
  settings["device"] = arguments.device;
  settings["threads"] = arguments.threads;
  settings["listen"] = arguments.listen;
  settings["connect"] = arguments.connect;
  settings["has_file"] = arguments.hasResultFile();
  settings["is_tsv"] = arguments.resultFormat() == storage::Format::Tsv;
  return settings;
}

/// These do their work at once, and raise the package's exceptions.
void bindRanks(nb::module_ &module) {
  module.def("parse_rank_words", parseRankWords, "arguments"_a, "words"_a);
  module.def("usable_cores", [] { return usableCores(); });
  module.def("fresh_standing", [] { return asTuple(storage::Standing::fresh()); });
  module.def(
      "root_cause",
      [](const std::vector<int> &statuses) {
        std::vector<Fault> faults(statuses.size());
        std::ranges::transform(statuses, faults.begin(), [](int status) { return Fault{status}; });
        return session::rootCause(faults);
      },
      "statuses"_a);
  using storage::ResultFile;
  nb::class_<ResultFile>(module, "ResultFile")
      .def(
          "__init__",
          [](ResultFile *file, const Arguments &given) {
            new (file) ResultFile(*given.output, given.resultFormat(), given.resumes);
          },
          "arguments"_a)
      .def(
          "open",
          [](ResultFile &file, const std::string &digest) { return asTuple(file.open(digest)); },
          "digest"_a)
      .def("meet", &ResultFile::meet, "token"_a)
      .def(
          "append", [](ResultFile &file, const std::string &lines) { file.appendLines(lines); },
          "lines"_a);
  nb::register_exception_translator([](const std::exception_ptr &failure, void *) {
    try {
      std::rethrow_exception(failure);
    } catch (const Error &error) {
      const nb::object errors = nb::module_::import_("wavegate._errors").attr("ERRORS");
      const nb::object message =
          nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
      PyErr_SetObject(nb::object(errors[kindOf(error.fault())]).ptr(), message.ptr());
    }
  });
}

} // namespace
} // namespace wavegate::python

NB_MODULE(_core, module) {
  using namespace wavegate::python;
  // A daemon thread that is in a call keeps its objects to the end.
  nanobind::set_leak_warnings(false);
  Py_AtExit(Call::stopAll);
  wavegate::spellOptionsBy(spellAsKeyword);
  module.def("version", wavegate::session::version);
  bindCall(module);
  bindRequests(module);
  bindWork(module);
  bindRanks(module);
  bindIntegerArrays(module);
  bindPairings(module);
}
