// Fairplay's circuit language and its format file (Malkhi, Nisan, Pinkas and Sella 2004).
#pragma once

#include "runtime/formats/netlist.h"

namespace wavegate::formats {

/// Takes gates of arity 0 to 4. The ports keep the order of the format file. Fails, naming the
/// file and line, if either file is malformed or the two do not belong together.
[[nodiscard]] Netlist parseShdl(const NamedText &circuit, const NamedText &format);

struct ShdlText {
  std::string circuit;
  std::string format;
};

/// Which wires of a port get a comment with its name, which the format file has as well.
enum class Comments { EveryWire, FirstWire };

/// Has a wire for each input, then for each gate, then for each output. parseShdl() gives back the
/// very same circuit, except that an output of both parties is listed once for each.
[[nodiscard]] ShdlText formatShdl(const Netlist &netlist, Comments comments = Comments::EveryWire);

} // namespace wavegate::formats
