// How parts of a plan are written in its files and in messages.
#pragma once

#include "runtime/plan/plan.h"

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wavegate::plan {

constexpr std::string_view kPlanFormatName = "wavegate-plan";
/// Arrays and structs nest no deeper in a plan's files.
constexpr size_t kMaxTypeDepth = 128;

/// In the order of Type::Kind.
constexpr std::array<std::string_view, 8> kTypeKindKeys = {
    "boolean", "int", "uint", "char", "enum", "alphabet", "array", "struct"};
/// In the order of Type::Form.
constexpr std::array<std::string_view, 6> kTypeFormKeys = {"plain",  "decimal",  "float",
                                                           "digest", "optional", "bounded"};

/// Text such as "0-7,9,9".
[[nodiscard]] std::string formatBits(std::span<const uint32_t> bits);
/// Nothing if the text is malformed or lists more than `limit` numbers.
[[nodiscard]] std::optional<std::vector<uint32_t>> parseBits(std::string_view text, size_t limit);

/// For people, such as "mul(i, j + 1)". Parts that lie very deep are left out.
[[nodiscard]] std::string describe(const Formula &formula, std::span<const std::string> names);
/// Such as "d.cost[i - 1][j]".
[[nodiscard]] std::string describe(const Plan &plan, const Access &access,
                                   std::span<const std::string> names);

/// Text from a file, in quotes, made short and safe to print.
[[nodiscard]] std::string quote(std::string_view text);

} // namespace wavegate::plan
