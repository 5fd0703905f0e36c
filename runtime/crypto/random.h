// Secret randomness, straight from the operating system. There is no seed and no fallback: each
// function fails with Fault::Machine if the system gives none. All are safe on any thread.
#pragma once

#include "runtime/support/block.h"
#include "runtime/support/secret.h"

#include <cstddef>
#include <span>

namespace wavegate::crypto {

void fillRandom(std::span<std::byte> bytes);

[[nodiscard]] Block randomBlock();

[[nodiscard]] SecretVector<Block> randomLabels(size_t count);

[[nodiscard]] SecretBits randomBits(size_t count);

} // namespace wavegate::crypto
