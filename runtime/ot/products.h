#pragma once

#include <cstdint>

namespace wavegate::ot {

constexpr uint32_t kCotsPerWord = 64;

/// One party's side of 64 products, with bit l from COT l. The XOR of the two parties' masks is
/// the AND of their factors (Asharov, Lindell, Schneider and Zohner, ePrint 2013/552).
struct alignas(16) Products {
  uint64_t factors;
  uint64_t masks;
};

} // namespace wavegate::ot
