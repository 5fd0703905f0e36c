#pragma once

#include <cstdint>

namespace wavegate::plan {

/// What a plan is built for. A small plan has the fewest AND gates, which suits garbling. A shallow
/// one has fewer levels of them, each of which is a round on shares.
enum class Goal : uint8_t { Size, Depth };

} // namespace wavegate::plan
