// The module wavegate._core. wavegate/_core.pyi is its stub.

#include "runtime/support/cores.h"
#include "tools/python/core/batches.h"
#include "tools/python/core/jobs.h"
#include "tools/wavegate/flag_names.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace wavegate::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Path = std::filesystem::path;

/// A function that starts `job` on copies of its arguments.
template <typename... Arguments>
auto starter(void (*job)(Call &, const Arguments &...)) {
  return [job](const Arguments &...arguments) {
    return Call::start([=](Call &call) { job(call, arguments...); });
  };
}

void bindCall(nb::module_ &module) {
  nb::class_<Plan>(module, "Plan")
      .def_prop_ro("name", [](const Plan &compiled) { return compiled.plan->program; })
      .def_prop_ro("open_sizes", [](const Plan &compiled) {
        std::vector<std::string> names;
        for (const plan::Size &size : compiled.plan->sizes)
          names.push_back(size.name);
        return names;
      });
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
      .def("has_ended", &Call::hasEnded)
      .def("cancel", &Call::cancel)
      .def("close", &Call::close);
}

void bindRequests(nb::module_ &module) {
  nb::class_<ProgramRequest>(module, "ProgramRequest")
      .def(nb::init<Path, std::optional<Path>, std::optional<std::string>, std::optional<Plan>,
                    plan::SizeValues, plan::SizeValues, bool, bool, std::string,
                    std::optional<uint32_t>>(),
           "library"_a, "path"_a.none(), "text"_a.none(), "plan"_a.none(), "defines"_a, "maxima"_a,
           "optimises"_a, "fairplay"_a, "schedule"_a, "tile"_a.none());
  nb::class_<InputRequest>(module, "InputRequest")
      .def(
          "__init__",
          [](InputRequest *request, std::string form, const nb::bytes &content, Path path,
             std::optional<std::string> record, std::optional<uint8_t> pad,
             std::optional<std::string> format, std::optional<bool> header) {
            new (request) InputRequest{
                std::move(form),
                std::make_shared<SecretText>(std::string_view(content.c_str(), content.size())),
                std::move(path),
                {std::move(record), pad, std::move(format), header}};
          },
          "form"_a, "content"_a, "path"_a, "record"_a.none(), "pad"_a.none(), "format"_a.none(),
          "header"_a.none());
  nb::class_<LinkRequest>(module, "LinkRequest")
      .def(nb::init<Path, std::string, std::string, bool>(), "key"_a, "peer"_a, "address"_a,
           "listens"_a);
  nb::class_<RunRequest>(module, "RunRequest")
      .def(nb::init<std::string, unsigned, unsigned, double, std::optional<Path>,
                    std::optional<Path>>(),
           "device"_a, "threads"_a, "streams"_a, "timeout"_a, "prepare"_a.none(),
           "prepared"_a.none());
}

void bindJobs(nb::module_ &module) {
  module.def("compile", starter(compile), "program"_a);
  module.def("save_plan", starter(savePlan), "plan"_a, "folder"_a);
  module.def("inspect", starter(inspect), "program"_a);
  module.def("render_page", starter(renderPage), "program"_a);
  module.def("simulate", starter(simulate), "program"_a, "alice"_a, "bob"_a, "grids"_a);
  module.def("run_local", starter(runLocal), "program"_a, "alice"_a, "bob"_a, "run"_a);
  module.def("run_as", starter(runAs), "program"_a, "role"_a, "input"_a, "link"_a, "run"_a);
  module.def("keygen", starter(keygen), "path"_a);
  module.def("find_back_ends", starter(findBackEnds));
}

void bindBatches(nb::module_ &module) {
  nb::class_<Batch>(module, "Batch").def(nb::init<>()).def("close", [](Batch &batch) {
    batch = {};
  });
  module.def("read_batch", starter(readBatch), "batch"_a, "program"_a, "records"_a,
             "format"_a.none(), "file"_a.none());
  module.def("open_batch", starter(openBatch), "batch"_a, "file"_a.none(), "resumes"_a);
  module.def("meet", starter(meet), "batch"_a, "token"_a);
  module.def("store", starter(store), "batch"_a, "lines"_a);
  module.def("give_up", starter(giveUp), "link"_a, "fault"_a);
  module.def("simulate_batch", starter(simulateBatch), "batch"_a);
  module.def("run_batch_local", starter(runBatchLocal), "batch"_a, "standing"_a, "run"_a);
  module.def("run_batch_as", starter(runBatchAs), "batch"_a, "standing"_a, "share"_a, "link"_a,
             "peer_records"_a, "run"_a);
}

} // namespace
} // namespace wavegate::python

NB_MODULE(_core, module) {
  using namespace wavegate::python;
  // A daemon thread that is in a call keeps its objects to the end.
  nanobind::set_leak_warnings(false);
  Py_AtExit(Call::stopAll);
  wavegate::spellOptionsBy(wavegate::command::spellAsFlag);
  module.def("version", wavegate::driver::version);
  module.def("usable_cores", [] { return wavegate::usableCores(); });
  bindCall(module);
  bindRequests(module);
  bindJobs(module);
  bindBatches(module);
}
