#include "test/unit/secrets/taps.h"

#include "runtime/transport/duplex.h"

namespace wavegate::test {
namespace {

const Taps *current = nullptr;
thread_local bool isSupplyThread = false;

template <typename Tap, typename... Arguments>
void tell(Tap Taps::*tap, const Arguments &...arguments) {
  if (current != nullptr && current->*tap)
    (current->*tap)(arguments...);
}

} // namespace

Taps::Taps() { current = this; }
Taps::~Taps() { current = nullptr; }

// A member function takes its object first. The macros are the functions' symbols, from
// CMakeLists.txt.
using Construct = void(ot::SilentOt *, ot::Channel &, const crypto::Delta *,
                       const std::array<uint8_t, 32> &, const ot::SilentOt::Options &);
using MakeProducts = void(ot::SilentOt *, std::span<ot::Products>);
using MakeCots = void(ot::SilentOt *, std::span<Block>);
using Exchange = void(transport::Duplex *, std::span<const std::byte>, std::span<std::byte>);

Construct realConstruct __asm__("__real_" SILENT_OT);
Construct tapConstruct __asm__("__wrap_" SILENT_OT);
MakeProducts realMakeProducts __asm__("__real_" MAKE_PRODUCTS);
MakeProducts tapMakeProducts __asm__("__wrap_" MAKE_PRODUCTS);
MakeCots realMakeCots __asm__("__real_" MAKE_COTS);
MakeCots tapMakeCots __asm__("__wrap_" MAKE_COTS);
Exchange realExchange __asm__("__real_" EXCHANGE);
Exchange tapExchange __asm__("__wrap_" EXCHANGE);

void tapConstruct(ot::SilentOt *self, ot::Channel &channel, const crypto::Delta *delta,
                  const std::array<uint8_t, 32> &sessionId, const ot::SilentOt::Options &options) {
  isSupplyThread = true;
  tell(&Taps::onSupply, delta, sessionId);
  realConstruct(self, channel, delta, sessionId, options);
}

void tapMakeProducts(ot::SilentOt *self, std::span<ot::Products> products) {
  realMakeProducts(self, products);
  tell(&Taps::onProducts, products);
}

void tapMakeCots(ot::SilentOt *self, std::span<Block> cots) {
  realMakeCots(self, cots);
  tell(&Taps::onCots, cots);
}

void tapExchange(transport::Duplex *self, std::span<const std::byte> sent,
                 std::span<std::byte> received) {
  tell(&Taps::onExchange, Taps::Exchange{self, sent, isSupplyThread});
  realExchange(self, sent, received);
}

} // namespace wavegate::test
