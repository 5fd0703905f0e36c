#include "compiler/compile.h"
#include "runtime/formats/bristol.h"
#include "runtime/formats/circuit_files.h"
#include "runtime/formats/shdl.h"
#include "runtime/support/encoding.h"
#include "test/fuzz/targets.h"

namespace wavegate::fuzz {
namespace {

/// As the command does. Rewriting the gates must keep their function.
void runCircuit(const formats::Netlist &netlist) {
  if (netlist.circuit.nodeCount() + netlist.circuit.outputs.size() > 4096)
    return;
  formats::Netlist smaller = netlist;
  smaller.circuit = compiler::shrink(netlist.circuit);
  require(runIfSmall(formats::planOf(netlist)).value().outputs ==
              runIfSmall(formats::planOf(smaller)).value().outputs,
          "rewriting keeps the outputs");
}

void readShdl(std::string_view bytes) {
  const formats::NamedText gates{"c", decodeText(takeFile(bytes))};
  runCircuit(formats::parseShdl(gates, {"c.fmt", decodeText(takeFile(bytes))}));
}

Cases shdlSeeds() {
  return {joinFiles({"0 input // x\n1 input\n"
                     "2 input //output$input.bob$0 wavegate-type 0 = enum 1 No Yes\n"
                     "3 gate arity 3 table [ 0 1 1 0 1 0 1 1 ] inputs [ 0 1 2 ]\n"
                     "4 output gate arity 2 table [ 0 0 0 1 ] inputs [ 3 1 ]\n"
                     "5 output gate arity 0 table [1] inputs []\n",
                     "Alice input integer \"input.alice[0].x\" [ 0 ]\n"
                     "Alice input integer \"input.alice[1].x\" [ 1 ]\n"
                     "Bob input integer \"input.bob\" [ 2 ]\n"
                     "Bob output integer \"output.bob\" [ 4 5 ]\n"})};
}

void readBristol(std::string_view bytes) {
  runCircuit(formats::parseBristol({"c", decodeText(std::string(bytes))}));
}

Cases bristolSeeds() {
  return {"5 10\n2 2 2\n1 5\n\n4 2 0 1 2 3 4 5 MAND\n1 1 0 6 NOT\n1 1 3 7 EQW\n1 1 1 8 EQ\n"
          "2 1 4 6 9 XOR\n",
          "2 4\n1 1 1\n\n2 1 0 1 2 OR\n1 1 2 3 INV\n"};
}

} // namespace

const Target kShdl{"shdl", readShdl, shdlSeeds};
const Target kBristol{"bristol", readBristol, bristolSeeds};

} // namespace wavegate::fuzz
