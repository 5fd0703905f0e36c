// Circuits in the formats of other tools, and their plans. docs/circuits.md describes them.
#pragma once

#include "runtime/formats/shdl.h"
#include "runtime/plan/plan.h"
#include "runtime/support/own_output.h"

#include <filesystem>

namespace wavegate::formats {

/// Whether a regular file starts as a circuit or a format file does, which no program can.
[[nodiscard]] bool isCircuit(const std::filesystem::path &path);

/// Where the format file of the SHDL circuit x.circuit is sought: x.fmt and x.circuit.fmt.
[[nodiscard]] std::array<std::filesystem::path, 2> formatFilesOf(const std::filesystem::path &path);

/// Reads SHDL, Bristol Fashion or old Bristol; the content tells which. Fails with the file and
/// line at fault.
[[nodiscard]] Netlist loadCircuit(const std::filesystem::path &path);

/// The files of an export, sealed. Both fail if loadCircuit() would refuse them for their size.
[[nodiscard]] std::string exportBristol(const Netlist &netlist);
[[nodiscard]] ShdlText exportShdl(const Netlist &netlist, const std::filesystem::path &path);

[[nodiscard]] OutputKind bristolKind();
/// Fails with Fault::Usage unless saveShdl() may write there.
void requireRoomForShdl(const std::filesystem::path &path);
/// Writes the circuit to `path`, and its format file beside it, with the extension .fmt.
void saveShdl(const Netlist &netlist, const std::filesystem::path &path);

/// A verified plan of one slot, whose structs and arrays are rebuilt from the ports' paths. Where
/// a party's names are not such paths, each port is a field. Fails if a party has two ports of
/// one name, or a port is wider than a scalar can be.
[[nodiscard]] plan::Plan planOf(Netlist netlist);

} // namespace wavegate::formats
