#include "tools/wavegate/driver/ready_party.h"

namespace wavegate::driver {

ReadyParty::ReadyParty(const Recipe &recipe, const Route &route) {
  transport::Reason reason = transport::Reason::BadProgram;
  try {
    std::shared_ptr<Source> source = recipe.loadSource();
    reason = transport::Reason::BadPreparation;
    task_.emplace(recipe.role, std::move(source), recipe.task);
    party_.emplace(recipe.role, *task_, recipe.readInput, recipe.backEnd).requireDevice();
  } catch (...) {
    route.tellOfGivingUp(task_ ? driver::reasonFor(std::current_exception()) : reason);
    throw;
  }
}

} // namespace wavegate::driver
