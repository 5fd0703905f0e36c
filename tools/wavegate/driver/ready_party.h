#pragma once

#include "tools/wavegate/driver/party.h"
#include "tools/wavegate/driver/route.h"

namespace wavegate::driver {

/// All that a party sets up before it meets a peer elsewhere.
class ReadyParty {
public:
  struct Recipe {
    plan::Party role;
    /// It may give null for a prepared run.
    std::function<std::shared_ptr<Source>()> loadSource;
    TaskOptions task;
    InputReader readInput;
    garble::DeviceOptions backEnd;
  };

  /// If the source, the preparation, the input or the device does not serve, this tells a peer that
  /// waits on `route`, and fails.
  ReadyParty(const Recipe &recipe, const Route &route);

  [[nodiscard]] Party &party() { return *party_; }

private:
  std::optional<Task> task_;
  std::optional<Party> party_;
};

} // namespace wavegate::driver
