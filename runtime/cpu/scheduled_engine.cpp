#include "runtime/cpu/engine.h"
#include "runtime/schedule/schedule.h"

namespace wavegate::cpu {

std::unique_ptr<engine::Engine> makeEngine(const schedule::Schedule &schedule,
                                           const engine::Keys &keys, const Options &options) {
  return makeEngine(schedule.code(), schedule.totals().tableBytes / sizeof(Block), keys, options);
}

} // namespace wavegate::cpu
