#include "runtime/garble/back_end.h"
#include "runtime/session/session.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"

#include <ranges>

namespace wavegate::command {

void printVersion() {
  const auto describe = [](const device::Probe &found) {
    return (found.usable ? "" : "not usable: ") + found.text;
  };
  std::string text = fmt::format("wavegate {}\n", session::version());
  for (const garble::BackEnd &backEnd : std::views::reverse(garble::backEnds())) {
    const auto gpus = backEnd.isCpu() ? std::vector<device::Probe>() : backEnd.probeEach();
    for (size_t i = 0; i < gpus.size(); ++i)
      text += fmt::format("gpu {}: {}\n", i, describe(gpus[i]));
    text += fmt::format("{}: {}\n", backEnd.name, describe(backEnd.probe()));
  }
  printResult(text);
}

} // namespace wavegate::command
