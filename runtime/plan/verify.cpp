// Makes a plan from anywhere safe to schedule: every number that is used as an index is in range,
// and no two slots can write one label.
#include "runtime/plan/plan.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace wavegate::plan {
namespace {

constexpr int64_t kMaxScheduleTerm = int64_t{1} << 31;

template <typename T>
bool allDistinct(std::vector<T> items) {
  std::ranges::sort(items);
  return std::ranges::adjacent_find(items) == items.end();
}

bool isModest(int64_t term) { return -kMaxScheduleTerm <= term && term <= kMaxScheduleTerm; }

/// Affine::parse() could not read any other name back.
bool isVariableName(const std::string &name) {
  return !name.empty() && name.find(' ') == std::string::npos &&
         name.find_first_of("-0123456789") != 0;
}

class Verifier {
public:
  explicit Verifier(const Plan &plan) : plan_(plan), writers_(plan.stores.size()) {}

  void run() {
    checkInterface();
    for (const Store &store : plan_.stores)
      checkStore(store);
    for (size_t i = 0; i < plan_.circuits.size(); ++i)
      checkCircuit(i);
    forEachClass(&Verifier::checkClass);
    forEachClass(&Verifier::checkReadOrder);
    for (size_t i = 0; i < plan_.stores.size(); ++i) {
      place_ = "store " + plan_.stores[i].name;
      require(plan_.stores[i].window == 0 || writers_[i].stage != nullptr,
              "it has a window, but no stage writes it");
      require(i < inputStores_ || !plan_.stores[i].knownBy || writers_[i].stage != nullptr,
              "a party is to know it, but no stage writes it");
    }
  }

private:
  struct Writer {
    const Stage *stage = nullptr;
    int64_t lag = 0;
  };

  void require(bool holds, std::string_view problem) const {
    if (!holds)
      fail(Fault::Input, "invalid plan: {}: {}", place_, problem);
  }

  void forEachClass(void (Verifier::*check)(const Stage &, const SlotClass &)) {
    for (const Stage &stage : plan_.stages) {
      checkStage(stage);
      for (const SlotClass &slots : stage.classes) {
        place_ = fmt::format("stage {}, class {}", stage.name, slots.name);
        (this->*check)(stage, slots);
      }
    }
  }

  void checkNames(const std::vector<std::string> &names) const {
    require(allDistinct(names), "a variable's name is repeated");
    require(std::ranges::all_of(names, isVariableName), "a variable's name is malformed");
  }

  void checkInterface() {
    place_ = "sizes";
    checkNames(plan_.variableNames());
    for (const Size &size : plan_.sizes)
      require(size.max >= 0, "a maximum is negative");
    for (const Requirement &requirement : plan_.requirements)
      checkFormula(requirement.holds, 0);
    for (const auto *fields : {&plan_.inputs, &plan_.outputs}) {
      for (const Field &field : *fields) {
        place_ = "field " + field.name;
        checkType(field.type);
      }
    }
    place_ = "stores";
    const auto same = [](const Store &a, const Store &b) {
      return a.bits == b.bits && a.shape == b.shape && a.window == b.window &&
             a.knownBy == b.knownBy;
    };
    const std::vector<Store> expected = interfaceStores(plan_.inputs, plan_.outputs);
    require(plan_.stores.size() >= expected.size() &&
                std::equal(expected.begin(), expected.end(), plan_.stores.begin(), same),
            "they do not begin with the inputs and outputs");
    inputStores_ = storeCount(plan_.inputs);
  }

  void checkType(const Type &type) const {
    using Kind = Type::Kind;
    const auto holdsCodes = [&](size_t count) {
      return count > 0 && type.bits <= 32 && count <= uint64_t{1} << type.bits;
    };
    if (type.isScalar())
      require(type.bits >= 1 && type.bits <= type.maxBits() && type.parts.empty(),
              "a width is out of range");
    require(type.kind != Kind::Boolean || type.bits == 1, "a Boolean has one bit");
    require(type.kind != Kind::Char || type.bits == 8, "a Char has eight bits");
    require(type.kind != Kind::Enum || holdsCodes(type.names.size()), "an enum does not fit");
    require(type.kind != Kind::Alphabet || (type.bits <= 8 && holdsCodes(type.letters.size())),
            "an alphabet does not fit");
    require(type.kind != Kind::Array || type.parts.size() == 1, "an array has one element type");
    require(type.kind != Kind::Struct ||
                (type.parts.size() == type.names.size() && allDistinct(type.names)),
            "a struct's fields need a name each");
    checkAffine(type.length, 0);
    for (const Type &part : type.parts)
      checkType(part);
    checkForm(type);
  }

  void checkForm(const Type &type) const {
    using Kind = Type::Kind;
    using Form = Type::Form;
    const auto isPair = [&](const char *first, const char *second, Kind kind, uint32_t bits) {
      return type.kind == Kind::Struct && type.names == std::vector<std::string>{first, second} &&
             type.parts[1].kind == kind && type.parts[1].bits == bits &&
             type.parts[1].form == Form::Plain;
    };
    require(type.form == Form::Plain || (!type.isHexadecimal && !type.isTuple),
            "a type with a form is neither hexadecimal nor a tuple");
    require(type.places <= (type.form == Form::Decimal ? kMaxPlaces : 0),
            "the places are out of range");
    require(type.form != Form::Decimal || type.kind == Kind::Int, "a decimal is an int");
    require(type.form != Form::Float ||
                (type.kind == Kind::UInt && (type.bits == 32 || type.bits == 64)),
            "a float is a uint of 32 or 64 bits");
    require(type.form != Form::Digest || (type.kind == Kind::UInt && type.bits <= kMaxDigestBits),
            "a digest is a uint of at most 256 bits");
    require(type.form != Form::Optional || isPair("value", "present", Kind::Boolean, 1),
            "an optional is a struct of a value and a boolean named present");
    require(type.form != Form::Bounded ||
                (isPair("items", "length", Kind::UInt, 32) && type.parts[0].kind == Kind::Array),
            "a bounded list is a struct of an array of items and a length of 32 bits");
  }

  void checkAffine(const Affine &affine, size_t indices) const {
    require(affine.variableCount() <= plan_.sizes.size() + indices, "a variable is unknown");
  }

  void checkBounds(const std::vector<Bounds> &box) const {
    for (const Bounds &bounds : box) {
      checkAffine(bounds.low, 0);
      checkAffine(bounds.high, 0);
    }
  }

  void checkFormula(const Formula &formula, size_t indices) const {
    require(!formula.nodes.empty(), "a formula is empty");
    for (size_t i = 0; i < formula.nodes.size(); ++i) {
      const Formula::Node &node = formula.nodes[i];
      checkAffine(node.term, indices);
      for (size_t k = 0; k < node.operands.size(); ++k)
        require(k < operandCount(node.op) ? node.operands[k] < i : node.operands[k] == 0,
                "a step of a formula uses a later one");
      require(node.op != Formula::Op::Lookup || node.immediate < plan_.tables.size(),
              "a table does not exist");
      require(node.op != Formula::Op::Signed || (node.immediate >= 1 && node.immediate <= 64),
              "a width in a formula is out of range");
    }
  }

  void checkStore(const Store &store) {
    place_ = "store " + store.name;
    require(store.bits <= kMaxCircuitNodes, "it is too wide");
    checkBounds(store.shape);
  }

  void checkCircuit(size_t number) {
    place_ = fmt::format("circuit {}", number);
    const Circuit &circuit = plan_.circuits[number];
    require(circuit.inputCount + circuit.gates.size() < kMaxCircuitNodes, "it is too large");
    uint32_t node = circuit.firstGateNode();
    for (const Gate &gate : circuit.gates) {
      for (const Literal operand : {gate.left, gate.right})
        require(!operand.isConstant() && operand.node() < node &&
                    (gate.kind == GateKind::And || !operand.inverted()),
                "a gate has a bad operand");
      ++node;
    }
    for (const Literal output : circuit.outputs)
      require(output.node() < node, "an output does not exist");
  }

  void checkStage(const Stage &stage) {
    place_ = "stage " + stage.name;
    const size_t dimensions = stage.indices.size();
    require(dimensions <= kMaxStageDimensions, "it has too many indices");
    require(stage.domain.size() == dimensions && stage.schedule.size() == dimensions,
            "its domain and schedule need one entry for each index");
    checkNames(plan_.variableNames(&stage));
    require(dimensions > 0 || stage.classes.size() == 1, "with no indices it has one class");
    checkBounds(stage.domain);
    int64_t divisor = 0;
    for (const int64_t term : stage.schedule) {
      require(isModest(term), "its schedule is too steep");
      divisor = std::gcd(divisor, term);
    }
    require(divisor <= 1, "the terms of its schedule have a common factor");
    checkTiming(stage);
    if (&stage == plan_.stages.data())
      return;
    const std::optional<Party> above = (&stage)[-1].computedBy;
    require(!stage.computedBy || above,
            "a party computes it alone, so it must come before the others");
    require(!stage.joins || stage.computedBy == above, "different parties compute its wavefront");
  }

  void checkTiming(const Stage &stage) const {
    if (stage.joins) {
      require(&stage != plan_.stages.data() && !stage.indices.empty() &&
                  !(&stage)[-1].indices.empty(),
              "only stages with indices can share a wavefront");
      require(stage.step >= (&stage)[-1].step, "its step is before that of the stage above it");
    }
    require(stage.pace == Pace::Slice || !stage.indices.empty(), "its pace needs indices");
    require(stage.pace != Pace::Serial || stage.schedule.back() == 0,
            "its serial index must not move it between slices");
    if (stage.band)
      checkAffine(stage.band->form, stage.indices.size());
  }

  /// Whether slots of one slice differ in this position: it is their own, or lacks one index that
  /// the slice gives away.
  [[nodiscard]] bool tellsSlotsApart(const Stage &stage,
                                     const std::vector<Formula> &position) const {
    const std::vector<Formula> own = ownPosition(plan_.sizes.size(), stage.indices.size());
    for (size_t i = 0; i < own.size(); ++i) {
      std::vector<Formula> rest = own;
      rest.erase(rest.begin() + i);
      if (stage.schedule[i] != 0 && position == rest)
        return true;
    }
    return position == own;
  }

  size_t checkAccesses(const std::vector<Access> &accesses, const Stage &stage) const {
    size_t bitCount = 0;
    for (const Access &access : accesses) {
      require(access.store < plan_.stores.size(), "a store does not exist");
      const Store &store = plan_.stores[access.store];
      require(access.position.size() == store.shape.size(),
              "a position does not have its store's dimensions");
      for (const Formula &index : access.position)
        checkFormula(index, stage.indices.size());
      for (const uint32_t bit : access.bits)
        require(bit < store.bits, "a bit lies outside its store");
      bitCount += access.bits.size();
    }
    return bitCount;
  }

  void checkClass(const Stage &stage, const SlotClass &slots) {
    require(isModest(slots.lag), "its lag is too large");
    for (const Piece &piece : slots.region)
      for (const Affine &constraint : piece)
        checkAffine(constraint, stage.indices.size());
    require(slots.circuit < plan_.circuits.size(), "its circuit does not exist");
    const Circuit &circuit = plan_.circuits[slots.circuit];
    size_t inputs = checkAccesses(slots.reads, stage);
    for (const PublicInput &input : slots.publics) {
      checkFormula(input.value, stage.indices.size());
      for (const uint32_t bit : input.bits)
        require(bit < 64, "a public value has only 64 bits");
      inputs += input.bits.size();
    }
    require(inputs == circuit.inputCount, "what it reads does not match its circuit's inputs");
    require(checkAccesses(slots.writes, stage) == circuit.outputs.size(),
            "what it writes does not match its circuit's outputs");
    for (const uint32_t gate : slots.callResults)
      require(gate < circuit.gates.size(), "a call's result is not a gate");
    for (const Access &read : slots.reads)
      require(!stage.computedBy || plan_.stores[read.store].knownBy == stage.computedBy,
              "a party computes it alone, but does not know what it reads");
    checkWrites(stage, slots);
  }

  void checkWrites(const Stage &stage, const SlotClass &slots) {
    const bool isLone = stage.indices.empty();
    const auto isConstant = [](const Formula &index) {
      return index.affine() != nullptr && index.affine()->isConstant();
    };
    std::set<std::pair<size_t, std::vector<Formula>>> places;
    for (const Access &write : slots.writes) {
      const Store &store = plan_.stores[write.store];
      Writer &writer = writers_[write.store];
      require(write.store >= inputStores_, "it writes an input");
      require(store.knownBy == stage.computedBy,
              "a party knows just those stores that it computes alone");
      require(writer.stage == nullptr || (writer.stage == &stage && writer.lag == slots.lag),
              "it writes a store that is also written by another stage or at another lag");
      writer = {&stage, slots.lag};
      require(isLone ? std::ranges::all_of(write.position, isConstant)
                     : tellsSlotsApart(stage, write.position),
              "it writes a position that is not its own");
      require(places.emplace(write.store, write.position).second && allDistinct(write.bits),
              "it writes one place twice");
      require(store.window == 0 || (!isLone && store.shape == stage.domain),
              "a store with a window must have the shape of its stage");
    }
  }

  void checkReadOrder(const Stage &stage, const SlotClass &slots) {
    const std::span<const Stage> wavefront = wavefrontOf(plan_, &stage - plan_.stages.data());
    for (const Access &read : slots.reads) {
      const Stage *writer = writers_[read.store].stage;
      if (writer == nullptr || writer < &wavefront.front() || writer > &wavefront.back()) {
        require((writer == nullptr || writer < &stage) && plan_.stores[read.store].window == 0,
                "it reads a store that is not yet written, or no longer kept");
        continue;
      }
      require(!stage.indices.empty(), "it reads what it writes");
      require(stage.pace != Pace::Ahead, "it runs ahead of a store that it reads");
      require(read.position.size() == writer->indices.size(),
              "it reads a store that lacks an index of the wavefront that is writing it");
    }
  }

  const Plan &plan_;
  std::vector<Writer> writers_;
  size_t inputStores_ = 0;
  std::string place_;
};

} // namespace

void verify(const Plan &plan) { Verifier(plan).run(); }

} // namespace wavegate::plan
