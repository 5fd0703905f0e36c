#include "test/fuzz/targets.h"

#include "runtime/clear/simulate.h"
#include "runtime/plan_views/figures.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/values/as_json.h"

namespace wavegate::fuzz {

bool Target::accepts(std::string_view bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const Error &error) {
    require(error.fault() != Fault::Machine && *error.what() != '\0', "the input is blamed");
    return false;
  }
}

std::vector<Target> targets() {
  return {kPrograms, kPlans,   kShdl,   kBristol,    kInputs, kPreparations, kMessages,    kLink,
          kSilent,   kChoices, kShares, kActiveTest, kItems,  kSets,         kCredentials, kPoints};
}

std::string contentsOf(const std::filesystem::path &path) { return readFile(path, 1 << 24); }

std::string takeFile(std::string_view &rest) {
  std::string file(rest.substr(0, rest.find(kFileBreak)));
  rest.remove_prefix(std::min(rest.size(), file.size() + kFileBreak.size()));
  return file;
}

std::string joinFiles(const Cases &files) {
  std::string joined;
  for (const std::string &file : files)
    joined.append(file).append(kFileBreak);
  return joined;
}

void require(bool holds, const char *claim) {
  if (!holds)
    throw std::logic_error(fmt::format("it is not true that {}", claim));
}

std::optional<ClearRun> runIfSmall(const plan::Plan &plan, uint32_t tileSlices) {
  constexpr uint64_t kSmall = 1 << 16;
  ClearRun run;
  for (const plan::Size &size : plan.sizes)
    run.sizes.push_back(std::min<int64_t>(size.max, 3 + run.sizes.size()));
  const garble::GarbledJob job(plan, run.sizes, {.tiling = {tileSlices}});
  const schedule::Schedule &schedule = job.schedule();
  const schedule::Totals &totals = schedule.totals();
  if (totals.slots + totals.andGates / 16 + schedule.memoryLabels() > kSmall)
    return std::nullopt;
  std::ignore = plan::figures(job);
  for (const plan::Party party : {plan::Party::Alice, plan::Party::Bob}) {
    const size_t side = party == plan::Party::Bob;
    run.inputs[side] = test::randomBits(schedule.inputAddresses(party).size(), side);
  }
  auto [alice, bob] = clear::simulate(schedule, run.inputs[0], run.inputs[1]);
  std::ignore = values::formatJson(bob, plan::fieldsOf(plan.outputs, plan::Party::Bob), run.sizes);
  run.outputs = {std::move(alice), std::move(bob)};
  return run;
}

} // namespace wavegate::fuzz
