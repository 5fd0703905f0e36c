#include "runtime/formats/shdl.h"

#include "runtime/formats/truth_table.h"
#include "runtime/formats/type_notes.h"

#include <fmt/compile.h>

#include <deque>
#include <unordered_map>
#include <utility>

namespace wavegate::formats {
namespace {

using plan::Literal;
using plan::Party;

class ShdlReader {
public:
  ShdlReader(const NamedText &circuit, const NamedText &format)
      : gates_(circuit), ports_(format), gatesName_(circuit.name), portsName_(format.name) {}

  Netlist run() && {
    while (ports_.nextLine())
      readPort();
    while (gates_.nextLine())
      readWire();
    if (!unmetInputs_.empty()) {
      const auto first = std::ranges::min_element(unmetInputs_, {}, [](const auto &entry) {
        return std::pair(entry.second.line, entry.first);
      });
      ports_.refuseAt(first->second.line,
                      fmt::format("wire {} is not an input of {}", first->first, gatesName_));
    }
    for (const auto [wire, line] : outputs_) {
      if (wire >= wires_.size())
        ports_.refuseAt(line, fmt::format("wire {} does not exist: {} has {} wires", wire,
                                          gatesName_, wires_.size()));
      netlist_.circuit.outputs.push_back(wires_[wire]);
    }
    requireOwners();
    netlist_.inputs.assign(inputPorts_.begin(), inputPorts_.end());
    netlist_.outputs.assign(outputPorts_.begin(), outputPorts_.end());
    return std::move(netlist_);
  }

private:
  struct Listed {
    uint32_t number;
    size_t line;
  };

  /// Whether the next word is the first of two choices.
  bool choose(std::string_view first, std::string_view second) {
    const bool isFirst = ports_.accept(first);
    if (!isFirst && !ports_.accept(second))
      ports_.refuseWord(fmt::format("{} or {}", plan::quote(first), plan::quote(second)));
    return isFirst;
  }

  /// Fairplay lists inputs last first. A function imported from the circuit takes them in order.
  void readPort() {
    const Party party = choose("Alice", "Bob") ? Party::Alice : Party::Bob;
    const bool isInput = choose("input", "output");
    ports_.expect("integer");
    Port &port = isInput ? inputPorts_.emplace_front() : outputPorts_.emplace_back();
    port = {std::string(ports_.quoted("a name in quotes")), party};
    std::vector<uint32_t> wires;
    do
      wires.push_back(ports_.number("a wire's number"));
    while (!ports_.atLineEnd());
    port.width = wires.size();
    portsByFirstWire_.emplace(wires[0], &port);
    for (size_t bit = 0; bit < wires.size(); ++bit)
      if (isInput)
        addInput(wires[wires.size() - 1 - bit]);
      else
        outputs_.push_back({wires[bit], ports_.line()});
  }

  void addInput(uint32_t wire) {
    uint32_t &count = netlist_.circuit.inputCount;
    if (!unmetInputs_.emplace(wire, Listed{count++, ports_.line()}).second)
      ports_.refuse(fmt::format("wire {} is listed as an input twice", wire));
    if (count >= plan::kMaxCircuitNodes)
      ports_.refuse("there are too many inputs");
  }

  void readWire() {
    const uint32_t wire = gates_.number("a wire's number");
    if (wire != wires_.size())
      gates_.refuse(fmt::format("expected wire {}, but found wire {}", wires_.size(), wire));
    if (gates_.accept("output"))
      markedOutputs_.push_back({wire, gates_.line()});
    if (gates_.accept("gate"))
      wires_.push_back(readGate());
    else if (gates_.accept("input"))
      wires_.push_back(meetInput(wire));
    else
      gates_.refuseWord(R"("input" or "gate")");
    gates_.expectLineEnd();
    if (const std::optional<TypeNote> note = readTypeNote(gates_, netlist_.types))
      applyNote(wire, *note);
  }

  /// A format file that is left from another export could give a value to the wrong party.
  void applyNote(uint32_t wire, const TypeNote &note) {
    const uint32_t bits = netlist_.types[note.type].bits;
    bool isApplied = false;
    for (auto [entry, end] = portsByFirstWire_.equal_range(wire); entry != end; ++entry) {
      if (Port &port = *entry->second; port.name == note.port && port.width == bits) {
        port.type = note.type;
        isApplied = true;
      }
    }
    if (isApplied)
      return;
    requireOwners(); // A format file that was cut short is the plainer cause.
    gates_.refuse(
        fmt::format("this wire starts the {} bits of {}, but {} has no such port; export the "
                    "circuit and its format file together, with -o",
                    bits, plan::quote(note.port), portsName_));
  }

  /// For the outputs that the circuit has marked so far. It loses the order of `outputs_`.
  void requireOwners() {
    std::ranges::sort(outputs_, {}, &Listed::number);
    for (const auto [wire, line] : markedOutputs_)
      if (!std::ranges::binary_search(outputs_, wire, {}, &Listed::number))
        gates_.refuseAt(line, fmt::format("output wire {} has no owner in {}", wire, portsName_));
  }

  Literal meetInput(uint32_t wire) {
    const auto entry = unmetInputs_.extract(wire);
    if (entry.empty())
      gates_.refuse(fmt::format("input wire {} has no owner in {}", wire, portsName_));
    return plan::Circuit::input(netlist_.circuit.inputCount - 1 - entry.mapped().number);
  }

  Literal readGate() {
    gates_.expect("arity");
    const uint32_t arity = gates_.number("the gate's arity");
    if (arity > kMaxArity)
      gates_.refuse(fmt::format("the arity is {}, and the limit is {}", arity, kMaxArity));
    gates_.expect("table");
    uint32_t table = 0;
    for (uint32_t row = 0; row < 1U << arity; ++row) {
      if (gates_.accept("1"))
        table |= 1U << row;
      else if (!gates_.accept("0"))
        gates_.refuseWord(fmt::format("a table of {} entries, each 0 or 1", 1U << arity));
    }
    gates_.expect("inputs");
    std::array<Literal, kMaxArity> operands;
    for (uint32_t k = 0; k < arity; ++k) {
      const uint32_t wire = gates_.number("a wire's number");
      if (wire >= wires_.size())
        gates_.refuse(fmt::format("the gate reads wire {}, which is not yet defined", wire));
      operands[k] = wires_[wire];
    }
    return addTruthTable(netlist_.circuit, table, std::span(operands).first(arity));
  }

  WordReader gates_;
  WordReader ports_;
  std::string_view gatesName_;
  std::string_view portsName_;
  Netlist netlist_;
  std::vector<Literal> wires_;
  std::deque<Port> inputPorts_;
  std::deque<Port> outputPorts_;
  std::unordered_multimap<uint32_t, Port *> portsByFirstWire_;
  std::unordered_map<uint32_t, Listed> unmetInputs_; // By wire, numbered from the last input.
  std::vector<Listed> outputs_;
  std::vector<Listed> markedOutputs_; // In the circuit itself.
};

class ShdlWriter {
public:
  ShdlWriter(const Netlist &netlist, Comments comments) : netlist_(netlist), comments_(comments) {}

  ShdlText run() && {
    std::vector<std::string> lines;
    for (const Port &port : netlist_.inputs) {
      const std::string name = listPort(port, "input", *port.party);
      lines.push_back(std::exchange(text_.format, {}));
      for (uint32_t bit = 0; bit < port.width; ++bit) {
        fmt::format_to(out(), "{} input\t", wire_++);
        writeComment(port, name, bit);
      }
    }
    for (; !lines.empty(); lines.pop_back())
      text_.format += lines.back();
    for (const plan::Gate &gate : netlist_.circuit.gates)
      writeGate(gate);
    auto output = netlist_.circuit.outputs.begin();
    for (const Port &port : netlist_.outputs) {
      const std::string name = listPort(port, "output", port.party.value_or(Party::Alice));
      if (!port.party)
        listPort(port, "output", Party::Bob);
      for (uint32_t bit = 0; bit < port.width; ++bit) {
        writeOutput(*output++);
        writeComment(port, name, bit);
      }
    }
    text_.format += '\n';
    return std::move(text_);
  }

private:
  std::back_insert_iterator<std::string> out() { return std::back_inserter(text_.circuit); }

  /// Lists the next wires in the format file, and returns the name that they have there.
  std::string listPort(const Port &port, std::string_view direction, Party party) {
    std::string name = port.name;
    std::ranges::replace_if(name, [](uint8_t c) { return c < ' ' || c == '"'; }, '?');
    text_.format += fmt::format("{} {} integer \"{}\" [", plan::nameOf(party), direction, name);
    for (uint32_t bit = 0; bit < port.width; ++bit)
      text_.format += fmt::format(" {}", wire_ + bit);
    text_.format += " ]\n";
    return name;
  }

  void writeGate(const plan::Gate &gate) {
    constexpr std::array<std::string_view, 4> kAndTables = {"0 0 0 1", "0 0 1 0", "0 1 0 0",
                                                            "1 0 0 0"};
    const std::string_view table =
        gate.kind == plan::GateKind::Xor
            ? "0 1 1 0"
            : kAndTables[gate.left.inverted() + 2 * gate.right.inverted()];
    fmt::format_to(out(), FMT_COMPILE("{} gate arity 2 table [ {} ] inputs [ {} {} ]\n"), wire_++,
                   table, gate.left.node() - 1, gate.right.node() - 1);
  }

  void writeOutput(Literal value) {
    fmt::format_to(out(), "{} output gate arity ", wire_++);
    if (value.isConstant())
      fmt::format_to(out(), "0 table [{:d}] inputs []", value.inverted());
    else
      fmt::format_to(out(), "1 table [ {} ] inputs [ {} ]", value.inverted() ? "1 0" : "0 1",
                     value.node() - 1);
  }

  void writeComment(const Port &port, std::string_view name, uint32_t bit) {
    if (bit > 0 && comments_ == Comments::FirstWire) {
      text_.circuit += '\n';
      return;
    }
    fmt::format_to(out(), "\t//output${}${}{}\n", name, bit,
                   bit == 0 && port.type ? typeNote(*port.type, netlist_.types, definedTypes_)
                                         : "");
  }

  const Netlist &netlist_;
  Comments comments_;
  size_t definedTypes_ = 0;
  ShdlText text_;
  uint32_t wire_ = 0;
};

} // namespace

Netlist parseShdl(const NamedText &circuit, const NamedText &format) {
  return ShdlReader(circuit, format).run();
}

ShdlText formatShdl(const Netlist &netlist, Comments comments) {
  return ShdlWriter(netlist, comments).run();
}

} // namespace wavegate::formats
