// The two circuit formats of the University of Bristol: Bristol Fashion and the older one.
#pragma once

#include "runtime/formats/netlist.h"

namespace wavegate::formats {

/// The first input is Alice's, any others are Bob's, and both get the outputs. Fails, naming the
/// file and line, if the text is malformed or disagrees with its header.
[[nodiscard]] Netlist parseBristol(const NamedText &file);

/// Bristol Fashion. Alice's ports make the first input and Bob's the second; likewise the outputs,
/// after which comes one for each port of both. A circuit with an input uses only XOR, AND and INV.
/// Fails if parseBristol() would refuse so many inputs or outputs.
[[nodiscard]] std::string formatBristol(const Netlist &netlist);

/// Whether the parties' outputs are the very same wires, so that a format without owners gives
/// neither more than the netlist does.
[[nodiscard]] bool bothGetTheSame(const Netlist &netlist);

} // namespace wavegate::formats
