#include "tools/python/core/jobs.h"

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/device/cuda/gpu.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/transport/tls_policy.h"
#include "tools/python/core/both_parties.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/driver/options.h"
#include "tools/wavegate/driver/ready_party.h"
#include "tools/wavegate/driver/simulation.h"
#include "tools/wavegate/page/page.h"

namespace wavegate::python {

void compile(Call &call, const ProgramRequest &program) {
  for (const auto &[name, max] : program.maxima)
    if (program.defines.contains(name))
      fail(Fault::Usage, "defines fixes {} and maxima leaves it open; give one of them", name);
  const auto source = program.load();
  const auto plan = source->compile(source->givenSizes());
  call.post("warnings", source->warnings());
  call.post("result", plan::digest(*plan));
  call.setPlan(plan);
}

void savePlan(Call & /*call*/, const Plan &plan, const std::filesystem::path &folder) {
  plan::savePlan(*plan.plan, folder, driver::version());
}

void inspect(Call &call, const ProgramRequest &program) {
  const auto source = program.load();
  const driver::Job job(*source, source->givenSizes(), driver::UnsetSize::TakesMaximum);
  call.post("warnings", source->warnings());
  call.post("result", driver::describeAsJson(job));
  call.post("result", driver::describeAsText(job));
}

void renderPage(Call &call, const ProgramRequest &program) {
  const auto source = program.load();
  const driver::Job job(*source, source->givenSizes(), driver::UnsetSize::TakesMaximum);
  call.post("warnings", source->warnings());
  call.post("result", page::render(*source, source->givenSizes(), job));
}

void simulate(Call &call, const ProgramRequest &program, const InputRequest &alice,
              const InputRequest &bob, const std::vector<std::string> &grids) {
  const Stopwatch watch;
  const driver::Simulation simulation = driver::simulate(
      *program.load(), {alice.reader(plan::Party::Alice), bob.reader(plan::Party::Bob)}, grids,
      call.stoppingObserver());
  call.post("result", driver::formatJson(simulation.results, watch.seconds(), simulation.grids));
}

void runLocal(Call &call, const ProgramRequest &program, const InputRequest &alice,
              const InputRequest &bob, const RunRequest &run) {
  const Stopwatch watch;
  const plan::ByParty<const InputRequest *> inputs{&alice, &bob};
  const driver::TaskOptions options{run.prepare, run.prepared, program.options()};
  const auto backEnds =
      driver::backEndOptions(run.device, run.threads, true, options, call.noticePoster());
  plan::ByParty<std::optional<driver::Task>> tasks;
  plan::ByParty<std::optional<driver::Party>> parties;
  for (const plan::Party role : plan::kParties) {
    driver::Task &task = tasks[role].emplace(role, program.load(run.garbling()), options);
    parties[role].emplace(role, task, inputs[role]->reader(role), backEnds[role]);
  }
  const auto play = [&](plan::Party role, const Greet &greet) {
    driver::Party &party = *parties[role];
    transport::Link link = greet([&](transport::Link &met) { party.greet(met); });
    return party.run(link, run.streams,
                     role == plan::Party::Bob ? call.observer() : driver::Observer());
  };
  const driver::Results results = playBoth(call, run.timeout, play);
  call.post("result", driver::formatJson(results, watch.seconds()));
}

void runAs(Call &call, const ProgramRequest &program, const std::string &role,
           const InputRequest &input, const LinkRequest &link, const RunRequest &run) {
  const Stopwatch watch;
  const plan::Party party = driver::roleNamed(role);
  const driver::TaskOptions task{run.prepare, run.prepared, program.options()};
  const garble::DeviceOptions backEnd =
      driver::backEndOptions(run.device, run.threads, false, task, call.noticePoster())[party];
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
  std::ignore = transport::newTlsContext(identity); // This machine may forbid the key.
  identity.save(path);
  call.post("result", identity.fingerprint().format());
}

void findBackEnds(Call &call) {
  const device::Probe gpu = device::cuda::probe();
  call.post("result", device::cpu::name(device::cpu::usableInstructionSets().back()));
  call.post("result", gpu.usable ? gpu.text : "");
  call.post("result", gpu.usable ? "" : gpu.text);
}

} // namespace wavegate::python
