// The grid IR as text, for people and for tests of one pass. Nothing reads it back.
#pragma once

#include "compiler/ir/unit.h"

namespace wavegate::grid {

/// Its stores, the entry function, and each grid that runs, with its classes and their code. The
/// unit's debug locations are removed first, as they would fill every line.
[[nodiscard]] std::string print(Unit &unit);

// Parts that a plan has too. `names` are those of the sizes and then of the indices.

/// "[i = 0 to N][j = 0 to M]", or with no `indices` "[0 to N][0 to M]".
[[nodiscard]] std::string formatBox(std::span<const plan::Bounds> box,
                                    std::span<const std::string> indices,
                                    std::span<const std::string> names);
/// "where i >= 2 and j >= 2 or ...", or "everywhere".
[[nodiscard]] std::string formatPieces(std::span<const plan::Piece> pieces,
                                       std::span<const std::string> names);
/// "d.cost[0 to N]: 8 bits, window 3".
[[nodiscard]] std::string formatStore(const plan::Store &store, std::span<const std::string> names);
/// The slice of a position: "i + j".
[[nodiscard]] std::string formatSchedule(std::span<const int64_t> schedule,
                                         std::span<const std::string> indices);

} // namespace wavegate::grid
