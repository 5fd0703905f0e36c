#include "tools/python/core/jobs.h"

#include "runtime/cpu/instruction_set.h"
#include "runtime/cuda/engine.h"
#include "runtime/formats/plan_files.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/driver/failure.h"
#include "tools/wavegate/driver/options.h"
#include "tools/wavegate/driver/ready_party.h"
#include "tools/wavegate/driver/simulation.h"

#include <thread>

namespace wavegate::python {
namespace {

/// Both parties in this process. The first to fail stops the other.
class LocalRun {
public:
  LocalRun(Call &call, const ProgramRequest &program,
           const driver::ByParty<const InputRequest *> &inputs, const RunRequest &run)
      : call_(call), streams_(run.streams),
        routes_(driver::Route::local(driver::timeoutOf(run.timeout))) {
    const driver::TaskOptions options{run.prepare, run.prepared, program.options()};
    const auto backEnds = driver::backEndOptions(run.device, run.threads, true, options);
    for (const plan::Party role : driver::kParties) {
      driver::Task &task = sides_[role].task.emplace(role, program.load(run.garbling()), options);
      sides_[role].party.emplace(role, task, inputs[role]->reader(role), backEnds[role]);
    }
  }

  driver::Results run() && {
    const std::stop_callback onCancel(call_.token(), [this] { stop_.request_stop(); });
    std::thread alice([this] { play(plan::Party::Alice); });
    play(plan::Party::Bob);
    alice.join();
    if (failure_)
      std::rethrow_exception(failure_);
    return std::move(results_);
  }

private:
  struct Side {
    std::optional<driver::Task> task;
    std::optional<driver::Party> party;
  };

  void play(plan::Party role) noexcept {
    try {
      driver::Party &party = *sides_[role].party;
      transport::Link link = routes_[role].meet(stop_.get_token());
      try {
        party.greet(link);
      } catch (const Error &error) {
        // With one program and one set of options, only the inputs can set the greetings at odds.
        throw Error(stop_.stop_requested() ? error.fault() : Fault::Input, error.what());
      }
      results_[role] = party.run(link, streams_,
                                 role == plan::Party::Bob ? call_.observer() : driver::Observer());
    } catch (...) {
      keepIfRootCause(std::current_exception());
      stop_.request_stop();
    }
  }

  /// A fault of the peer may be the echo of the other party's own.
  void keepIfRootCause(const std::exception_ptr &failure) {
    const auto blamesPeer = [](const std::exception_ptr &one) {
      return driver::diagnose(one).fault == Fault::Peer;
    };
    const std::lock_guard lock(mutex_);
    if (!failure_ || (blamesPeer(failure_) && !blamesPeer(failure)))
      failure_ = failure;
  }

  Call &call_;
  unsigned streams_;
  driver::ByParty<driver::Route> routes_;
  driver::ByParty<Side> sides_;
  driver::Results results_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

} // namespace

void compile(Call &call, const ProgramRequest &program) {
  for (const auto &[name, max] : program.maxima)
    if (program.defines.contains(name))
      fail(Fault::Usage, "defines fixes {} and maxima leaves it open; give one of them", name);
  const auto source = program.load();
  const auto plan = source->compile(source->givenSizes());
  call.post("warnings", source->warnings());
  call.post("result", formats::digest(*plan));
  call.setPlan(plan);
}

void savePlan(Call & /*call*/, const Plan &plan, const std::filesystem::path &folder) {
  formats::savePlan(*plan.plan, folder, driver::version());
}

void inspect(Call &call, const ProgramRequest &program) {
  const auto source = program.load();
  const driver::Job job(*source, source->givenSizes(), driver::UnsetSize::TakesMaximum);
  call.post("warnings", source->warnings());
  call.post("result", driver::describeAsJson(job));
  call.post("result", driver::describeAsText(job));
}

void simulate(Call &call, const ProgramRequest &program, const InputRequest &alice,
              const InputRequest &bob, const std::vector<std::string> &grids) {
  const driver::Stopwatch watch;
  driver::Observer observer = call.observer();
  observer.progress = [&call, keep = observer.progress](uint64_t done, uint64_t total) {
    if (call.token().stop_requested())
      fail(Fault::Usage, "interrupted");
    keep(done, total);
  };
  const driver::Simulation simulation = driver::simulate(
      *program.load(), {alice.reader(plan::Party::Alice), bob.reader(plan::Party::Bob)}, grids,
      observer);
  call.post("result", driver::formatJson(simulation.results, watch.seconds(), simulation.grids));
}

void runLocal(Call &call, const ProgramRequest &program, const InputRequest &alice,
              const InputRequest &bob, const RunRequest &run) {
  const driver::Stopwatch watch;
  const driver::Results results = LocalRun(call, program, {&alice, &bob}, run).run();
  call.post("result", driver::formatJson(results, watch.seconds()));
}

void runAs(Call &call, const ProgramRequest &program, const std::string &role,
           const InputRequest &input, const LinkRequest &link, const RunRequest &run) {
  const driver::Stopwatch watch;
  const plan::Party party = driver::roleNamed(role);
  const driver::TaskOptions task{run.prepare, run.prepared, program.options()};
  const driver::BackEndOptions backEnd =
      driver::backEndOptions(run.device, run.threads, false, task)[party];
  const driver::Route route = link.open(run.timeout, call);

  driver::ReadyParty ready(
      {party, [&] { return program.load(run.garbling()); }, task, input.reader(party), backEnd},
      route);
  transport::Link met = route.meet(call.token());
  ready.party().greet(met);
  driver::Results results;
  results[party] = ready.party().run(met, run.streams, call.observer());
  call.post("result", driver::formatJson(results, watch.seconds()));
}

void keygen(Call &call, const std::filesystem::path &path) {
  const auto identity = transport::Identity::generate();
  identity.save(path);
  call.post("result", identity.fingerprint().format());
}

void findBackEnds(Call &call) {
  const cuda::Probe gpu = cuda::probe();
  call.post("result", cpu::name(cpu::usableInstructionSets().back()));
  call.post("result", gpu.usable ? gpu.text : "");
  call.post("result", gpu.usable ? "" : gpu.text);
}

} // namespace wavegate::python
