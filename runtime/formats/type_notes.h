// SHDL has only signed integers, so an export keeps each port's type in the comment of its first
// wire, which other readers skip. docs/circuits.md describes these notes.
#pragma once

#include "runtime/formats/word_reader.h"

namespace wavegate::formats {

class TypeNoteWriter {
public:
  explicit TypeNoteWriter(std::span<const plan::Type> types) : types_(types) {}
  /// What ends the comment of the port's first wire. Ports must come in the netlist's order.
  [[nodiscard]] std::string noteOf(const Port &port);

private:
  std::span<const plan::Type> types_;
  size_t defined_ = 0;
};

struct TypeNote {
  std::string_view port;
  uint32_t type;
};

/// The note in the comment that `line` has reached, if there is one. A type that it defines is
/// appended to `types`. Fails if it is malformed.
[[nodiscard]] std::optional<TypeNote> readTypeNote(WordReader &line,
                                                   std::vector<plan::Type> &types);

} // namespace wavegate::formats
