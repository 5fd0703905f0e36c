#pragma once

#include <string>

namespace wavegate::device {

/// What a look for a device found.
struct Probe {
  bool usable = false;
  std::string text; ///< The hardware's name if it is usable, and otherwise the reason why not.
  bool isPresent = false; ///< There is a driver, and it does not say that there is no such device.
};

} // namespace wavegate::device
