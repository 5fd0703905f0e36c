// Makes a plan of a circuit. Its structs and arrays are rebuilt from its ports' names.
#include "runtime/formats/circuit_files.h"
#include "runtime/plan/notation.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace wavegate::formats {
namespace {

using plan::Party;
using plan::Type;
using Kind = Type::Kind;
using Path = std::vector<std::string>;

/// "input.bob[2].key" gives "bob", "[2]" and "key".
Path splitPath(std::string_view name, std::string_view prefix) {
  name.remove_prefix(name.starts_with(prefix) ? prefix.size() : 0);
  Path steps(1);
  for (const char c : name) {
    if (c == '.' || c == '[')
      steps.emplace_back();
    if (c != '.')
      steps.back() += c;
  }
  return steps;
}

bool isMemberName(const std::string &step) { return !step.empty() && !step.starts_with('['); }

/// A port, or the struct or array that holds the ports whose paths start alike.
class Node {
public:
  /// False if the path already has a port.
  bool add(std::span<const std::string> path, size_t port) {
    if (path.empty())
      return !std::exchange(port_, port);
    const auto [entry, isNew] = numberOf_.try_emplace(path[0], parts_.size());
    if (isNew) {
      steps_.push_back(path[0]);
      parts_.emplace_back();
    }
    return parts_[entry->second].add(path.subspan(1), port);
  }

  /// Puts elements in order. False unless this and all its parts are ports, structs or arrays.
  bool settle() {
    if (port_)
      return parts_.empty();
    if (!isStruct()) {
      std::vector<Node> elements;
      while (elements.size() < parts_.size()) {
        const auto entry = numberOf_.find(fmt::format("[{}]", elements.size()));
        if (entry == numberOf_.end())
          return false;
        elements.push_back(std::move(parts_[entry->second]));
      }
      parts_ = std::move(elements);
    }
    return std::ranges::all_of(parts_, &Node::settle);
  }

  [[nodiscard]] bool isStruct() const { return std::ranges::all_of(steps_, isMemberName); }

  /// For the top level, whose steps are fields whatever they look like.
  [[nodiscard]] Type asStruct(const std::vector<Type> &scalars) const {
    Type result{.kind = Kind::Struct, .names = steps_};
    for (const Node &part : parts_)
      result.parts.push_back(part.type(scalars));
    return result;
  }

  /// Sets the store and the position of each port's access.
  void place(const Type &type, plan::Access where, std::span<plan::Access *> accesses) const {
    if (port_) {
      where.bits.resize(type.bits);
      std::iota(where.bits.begin(), where.bits.end(), 0);
      *accesses[*port_] = std::move(where);
    } else if (type.kind == Kind::Array) {
      where.position.emplace_back();
      for (size_t i = 0; i < parts_.size(); ++i) {
        where.position.back() = plan::Affine(i);
        parts_[i].place(type.parts[0], where, accesses);
      }
    } else {
      for (size_t i = 0; i < parts_.size(); where.store += plan::storeCount(type.parts[i++]))
        parts_[i].place(type.parts[i], where, accesses);
    }
  }

private:
  [[nodiscard]] Type type(const std::vector<Type> &scalars) const {
    if (port_)
      return scalars[*port_];
    Type result = asStruct(scalars);
    if (isStruct())
      return result;
    if (std::ranges::count(result.parts, result.parts[0]) == std::ssize(parts_))
      return {.kind = Kind::Array, .length = std::ssize(parts_), .parts = {result.parts[0]}};
    result.isTuple = true;
    for (size_t i = 0; i < parts_.size(); ++i)
      result.names[i] = std::to_string(i);
    return result;
  }

  std::optional<size_t> port_;
  std::vector<Node> parts_;
  Path steps_; // To each part, in the order of first mention.
  std::map<std::string, size_t> numberOf_;
};

Type scalarType(const Port &port, const Netlist &netlist) {
  if (std::ranges::any_of(port.name, [](uint8_t c) { return c < ' ' || c > '~'; }))
    fail(Fault::Input, "the name of the circuit's port {} is not printable ASCII",
         plan::quote(port.name));
  Type type{.kind = port.width == 1 ? Kind::Boolean : Kind::Int, .bits = port.width};
  if (port.type)
    type = netlist.types[*port.type];
  else if (netlist.isPositional)
    type = {.kind = Kind::UInt, .bits = port.width, .isHexadecimal = true};
  if (port.width > type.maxBits())
    fail(Fault::Input, "the circuit's port {} has {} bits, and the limit is {}",
         plan::quote(port.name), port.width, type.maxBits());
  return type;
}

/// A party's ports, nested by their paths. If their names are not such paths, each is a field.
Node nest(std::span<const std::string> names, std::string_view prefix, Party party) {
  Node root;
  bool arePaths = true;
  for (size_t i = 0; arePaths && i < names.size(); ++i) {
    const Path path = splitPath(names[i], prefix);
    arePaths = path.size() <= plan::kMaxTypeDepth && root.add(path, i);
  }
  if (arePaths && root.isStruct() && root.settle())
    return root;
  root = {};
  for (size_t i = 0; i < names.size(); ++i)
    if (!root.add(names.subspan(i, 1), i))
      fail(Fault::Input, "the circuit gives {} two ports named {}", plan::nameOf(party),
           plan::quote(names[i]));
  return root;
}

/// Makes `fields` of the netlist's inputs or outputs, with stores from `firstStore` on. Returns an
/// access for each port and party, by the port's first bit.
std::multimap<size_t, plan::Access> connect(const Netlist &netlist, std::span<const Port> ports,
                                            std::string_view prefix, size_t firstStore,
                                            std::vector<plan::Field> &fields) {
  std::multimap<size_t, plan::Access> accesses;
  for (const Party party : plan::kParties) {
    std::vector<std::string> names;
    std::vector<Type> scalars;
    std::vector<plan::Access *> own;
    for (size_t bit = 0; const Port &port : ports) {
      if (port.party.value_or(party) == party) {
        names.push_back(port.name);
        scalars.push_back(scalarType(port, netlist));
        own.push_back(&accesses.emplace(bit, plan::Access())->second);
      }
      bit += port.width;
    }
    const Node root = nest(names, prefix, party);
    const Type whole = root.asStruct(scalars);
    root.place(whole, {firstStore + plan::storeCount(fields)}, own);
    for (size_t i = 0; i < whole.parts.size(); ++i)
      fields.push_back({whole.names[i], party, whole.parts[i]});
  }
  return accesses;
}

} // namespace

plan::Plan planOf(Netlist netlist) {
  // The name is part of the digest, so it must not depend on what each party calls the file.
  plan::Plan result{.program = "circuit"};
  auto reads = connect(netlist, netlist.inputs, "input.", 0, result.inputs);
  auto writes =
      connect(netlist, netlist.outputs, "output.", plan::storeCount(result.inputs), result.outputs);
  result.stores = plan::interfaceStores(result.inputs, result.outputs);

  plan::SlotClass slot{.name = "slot", .region = {{}}};
  for (auto &[firstBit, read] : reads)
    slot.reads.push_back(std::move(read));
  plan::Circuit &circuit = result.circuits.emplace_back(std::move(netlist.circuit));
  const std::vector<plan::Literal> outputs = std::exchange(circuit.outputs, {});
  for (auto &[firstBit, write] : writes) {
    std::ranges::copy(std::span(outputs).subspan(firstBit, write.bits.size()),
                      std::back_inserter(circuit.outputs));
    slot.writes.push_back(std::move(write));
  }
  result.stages.push_back({.name = "output", .classes = {std::move(slot)}});
  plan::verify(result);
  return result;
}

} // namespace wavegate::formats
