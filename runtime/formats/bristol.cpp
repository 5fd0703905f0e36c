#include "runtime/formats/bristol.h"

#include "runtime/formats/truth_table.h"
#include "runtime/formats/word_reader.h"

#include <fmt/compile.h>

#include <numeric>
#include <unordered_map>

namespace wavegate::formats {
namespace {

using plan::GateKind;
using plan::Literal;
using plan::Party;
using Numbers = std::vector<uint32_t>;

/// Inputs cost memory but no text, so the size of the file does not bound them.
constexpr uint64_t kMaxPortBits = plan::kMaxHexadecimalBits;

struct NamedGate {
  std::string_view name;
  uint32_t arity;
  uint32_t table; ///< As for addTruthTable().
};

/// The operand of EQ is a constant, and MAND is several ANDs.
constexpr std::array<NamedGate, 11> kNamedGates = {{{"XOR", 2, 0b0110},
                                                    {"AND", 2, 0b1000},
                                                    {"INV", 1, 0b01},
                                                    {"OR", 2, 0b1110},
                                                    {"NAND", 2, 0b0111},
                                                    {"NOR", 2, 0b0001},
                                                    {"XNOR", 2, 0b1001},
                                                    {"NOT", 1, 0b01},
                                                    {"EQ", 1, 0b10},
                                                    {"EQW", 1, 0b10},
                                                    {"MAND", 2, 0b1000}}};

/// The values of the wires that gates write. Its memory follows the file's size, not its header.
class WireTable {
public:
  explicit WireTable(size_t denseCount) : dense_(denseCount) {}
  std::optional<Literal> &operator[](uint32_t wire) {
    return wire < dense_.size() ? dense_[wire] : sparse_[wire];
  }

private:
  std::vector<std::optional<Literal>> dense_;
  std::unordered_map<uint32_t, std::optional<Literal>> sparse_;
};

class BristolReader {
public:
  explicit BristolReader(const NamedText &file) : words_(file), written_(file.text.size() / 16) {}

  Netlist run() && {
    words_.nextLine();
    const size_t headerLine = words_.line();
    const uint32_t declared = words_.number("the number of gates");
    wireCount_ = words_.number("the number of wires");
    words_.expectLineEnd();
    const uint32_t outputBits = readPorts();
    uint64_t lines = 0;
    uint64_t results = 0;
    for (; words_.nextLine(); ++lines)
      results += readGate();
    // A MAND counts as one gate, or with some writers as many.
    if (declared != lines && declared != results)
      words_.refuseAt(headerLine, fmt::format("the header gives {} gates, but the file has {}",
                                              declared, lines));
    for (uint32_t wire = wireCount_ - outputBits; wire < wireCount_; ++wire) {
      if (!valueOf(wire))
        words_.refuseAt(headerLine, fmt::format("no gate writes the output wire {}", wire));
      netlist_.circuit.outputs.push_back(*valueOf(wire));
    }
    return std::move(netlist_);
  }

private:
  Numbers readWidths() {
    words_.nextLine();
    Numbers numbers;
    do
      numbers.push_back(words_.number("the widths of the inputs and outputs"));
    while (!words_.atLineEnd());
    return numbers;
  }

  /// Whether the next line has only numbers, as a gate does not.
  [[nodiscard]] bool widthsFollow() const {
    WordReader ahead = words_;
    if (!ahead.nextLine())
      return false;
    while (ahead.atNumber())
      ahead.accept(ahead.peek());
    return ahead.atLineEnd();
  }

  [[nodiscard]] Numbers withoutCount(const Numbers &line) const {
    if (line[0] != line.size() - 1)
      words_.refuse(fmt::format("expected {} widths, but found {}", line[0], line.size() - 1));
    return {line.begin() + 1, line.end()};
  }

  /// Returns the number of output bits.
  uint32_t readPorts() {
    const Numbers first = readWidths();
    if (widthsFollow()) {
      addInputs(withoutCount(first));
      return addOutputs(withoutCount(readWidths()));
    }
    if (first.size() != 3)
      words_.refuse("expected three widths, or else a further line for the outputs");
    addInputs({first[0], first[1]});
    return addOutputs({first[2]});
  }

  [[nodiscard]] uint32_t totalOf(const Numbers &widths) const {
    const uint64_t total = std::accumulate(widths.begin(), widths.end(), uint64_t{0});
    if (total > wireCount_)
      words_.refuse(
          fmt::format("these are {} bits, but the header gives {} wires", total, wireCount_));
    if (total > kMaxPortBits)
      words_.refuse(fmt::format("these are {} bits, and the limit is {}", total, kMaxPortBits));
    return total;
  }

  static void addList(const std::string &name, std::optional<Party> party,
                      std::span<const uint32_t> widths, std::vector<Port> &ports) {
    size_t count = 0;
    for (const uint32_t width : widths)
      if (width > 0)
        ports.push_back({fmt::format("{}[{}]", name, count++), party, width});
  }

  void addInputs(const Numbers &widths) {
    netlist_.circuit.inputCount = totalOf(widths);
    if (!widths.empty() && widths[0] > 0)
      netlist_.inputs.push_back({"input.alice", Party::Alice, widths[0]});
    if (widths.size() == 2 && widths[1] > 0)
      netlist_.inputs.push_back({"input.bob", Party::Bob, widths[1]});
    if (widths.size() > 2)
      addList("input.bob", Party::Bob, std::span(widths).subspan(1), netlist_.inputs);
  }

  uint32_t addOutputs(const Numbers &widths) {
    addList("output.result", std::nullopt, widths, netlist_.outputs);
    return totalOf(widths);
  }

  std::optional<Literal> valueOf(uint32_t wire) {
    return wire < netlist_.circuit.inputCount ? plan::Circuit::input(wire) : written_[wire];
  }

  Literal read(uint32_t wire) {
    const std::optional<Literal> value = valueOf(wire);
    if (!value)
      words_.refuse(fmt::format("the gate reads wire {}, which is not yet written", wire));
    return *value;
  }

  void write(uint32_t wire, Literal value) {
    if (wire >= wireCount_)
      words_.refuse(
          fmt::format("wire {} does not exist: the header gives {} wires", wire, wireCount_));
    if (valueOf(wire))
      words_.refuse(fmt::format("wire {} already has a value", wire));
    written_[wire] = value;
  }

  /// Returns the number of wires that it writes.
  uint32_t readGate() {
    const uint64_t ins = words_.number("a gate's number of inputs");
    const uint64_t outs = words_.number("a gate's number of outputs");
    wires_.clear();
    while (wires_.size() < ins + outs)
      wires_.push_back(words_.number("a wire's number"));
    const std::string_view name = words_.peek();
    const auto *gate = std::ranges::find(kNamedGates, name, &NamedGate::name);
    if (gate == kNamedGates.end())
      words_.refuseWord("XOR, AND, INV, OR, NAND, NOR, XNOR, NOT, EQ, EQW or MAND");
    words_.accept(name);
    words_.expectLineEnd();
    if (ins != gate->arity * outs || (outs != 1 && name != "MAND"))
      words_.refuse(fmt::format("{} cannot have {} inputs and {} outputs", name, ins, outs));
    for (size_t k = 0; k < outs; ++k) {
      std::array<Literal, 2> operands;
      for (size_t i = 0; i < gate->arity; ++i)
        operands[i] = name == "EQ" ? constant(wires_[k]) : read(wires_[i * outs + k]);
      write(wires_[ins + k],
            addTruthTable(netlist_.circuit, gate->table, std::span(operands).first(gate->arity)));
    }
    return outs;
  }

  [[nodiscard]] Literal constant(uint32_t operand) const {
    if (operand > 1)
      words_.refuse("EQ takes the constant 0 or 1; EQW copies a wire");
    return Literal::constant(operand == 1);
  }

  WordReader words_;
  WireTable written_;
  Netlist netlist_{.isPositional = true};
  uint32_t wireCount_ = 0;
  Numbers wires_; // Of the current gate.
};

/// The numbers of the circuit's inputs or outputs, gathered into the values of a Bristol file.
std::vector<Numbers> gatherValues(const std::vector<Port> &ports, bool byParty) {
  std::vector<Numbers> values(byParty ? 2 : 0);
  uint32_t next = 0;
  for (const Port &port : ports) {
    Numbers &value =
        byParty && port.party ? values[port.party == Party::Bob] : values.emplace_back();
    for (uint32_t bit = 0; bit < port.width; ++bit)
      value.push_back(next++);
  }
  return values;
}

std::string widthsLine(const std::vector<Numbers> &values) {
  std::string line = std::to_string(values.size());
  for (const Numbers &value : values)
    line += fmt::format(" {}", value.size());
  return line;
}

class BristolWriter {
public:
  explicit BristolWriter(const Netlist &netlist)
      : netlist_(netlist), circuit_(netlist.circuit),
        wireOf_(size_t{2} * circuit_.nodeCount(), kNoWire) {}

  std::string run() && {
    // An empty first input stays, or Bob's would be taken for Alice's.
    std::vector<Numbers> inputs = gatherValues(netlist_.inputs, !netlist_.isPositional);
    if (netlist_.isPositional && !inputs.empty() && netlist_.inputs[0].party == Party::Bob)
      inputs.emplace(inputs.begin());
    while (!inputs.empty() && inputs.back().empty())
      inputs.pop_back();
    for (const Numbers &value : inputs)
      for (const uint32_t number : value)
        wireOf_[plan::Circuit::input(number).code()] = wireCount_++;
    uint32_t node = circuit_.firstGateNode();
    for (const plan::Gate &gate : circuit_.gates) {
      const uint32_t left = wire(gate.left);
      wireOf_[Literal(node++, false).code()] =
          addBinary(gate.kind == GateKind::And ? "AND" : "XOR", left, wire(gate.right));
    }
    std::vector<Numbers> outputs = gatherValues(netlist_.outputs, !netlist_.isPositional);
    std::erase(outputs, Numbers());
    addOutputs(outputs);
    return gates_.insert(0, fmt::format("{} {}\n{}\n{}\n\n", wireCount_ - circuit_.inputCount,
                                        wireCount_, widthsLine(inputs), widthsLine(outputs)));
  }

private:
  static constexpr uint32_t kNoWire = UINT32_MAX;

  /// Outputs must be the last wires. Each inverts its inverse, as many readers lack EQW.
  void addOutputs(const std::vector<Numbers> &outputs) {
    Numbers inverses;
    for (const Numbers &value : outputs)
      for (const uint32_t number : value)
        inverses.push_back(wire(~circuit_.outputs[number]));
    for (const uint32_t inverse : inverses)
      addUnary("INV", inverse);
  }

  uint32_t wire(Literal literal) {
    uint32_t &known = wireOf_[literal.code()];
    if (known != kNoWire)
      return known;
    if (literal.inverted())
      return known = addUnary("INV", wire(~literal));
    return known = circuit_.inputCount > 0 ? addBinary("XOR", 0, 0) : addUnary("EQ", 0);
  }

  uint32_t addUnary(std::string_view name, uint32_t operand) {
    fmt::format_to(std::back_inserter(gates_), FMT_COMPILE("1 1 {} {} {}\n"), operand, wireCount_,
                   name);
    return wireCount_++;
  }

  uint32_t addBinary(std::string_view name, uint32_t left, uint32_t right) {
    fmt::format_to(std::back_inserter(gates_), FMT_COMPILE("2 1 {} {} {} {}\n"), left, right,
                   wireCount_, name);
    return wireCount_++;
  }

  const Netlist &netlist_;
  const plan::Circuit &circuit_;
  Numbers wireOf_; // By a literal's code.
  uint32_t wireCount_ = 0;
  std::string gates_;
};

} // namespace

Netlist parseBristol(const NamedText &file) { return BristolReader(file).run(); }

std::string formatBristol(const Netlist &netlist) {
  const size_t bits = std::max<size_t>(netlist.circuit.inputCount, netlist.circuit.outputs.size());
  if (bits > kMaxPortBits)
    fail(Fault::Input,
         "the inputs or the outputs have {} bits, and the limit of a Bristol circuit is {}; use "
         "smaller sizes, or a plan",
         bits, kMaxPortBits);
  return BristolWriter(netlist).run();
}

bool bothGetTheSame(const Netlist &netlist) {
  std::array<std::vector<Literal>, 2> outputsOf;
  const std::vector<Numbers> values = gatherValues(netlist.outputs, true);
  for (size_t party = 0; party < outputsOf.size(); ++party)
    for (const uint32_t number : values[party])
      outputsOf[party].push_back(netlist.circuit.outputs[number]);
  return outputsOf[0] == outputsOf[1];
}

} // namespace wavegate::formats
