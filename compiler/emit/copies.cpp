#include "compiler/emit/extract.h"
#include "compiler/emit/keep.h"
#include "compiler/emit/liveness.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

class CopyRemover {
public:
  explicit CopyRemover(Draft &plan) : plan_(plan), writes_(plan.stores.size()) {}

  void run() {
    for (size_t first = 0; first < plan_.stages.size();) {
      const std::span wavefront(&plan_.stages[first], plan::wavefrontOf(plan_, first).size());
      first += wavefront.size();
      std::set<size_t> read;
      for (const plan::Stage &stage : wavefront)
        for (const plan::SlotClass &slots : stage.classes)
          for (const plan::Access &access : slots.reads)
            read.insert(access.store);
      for (plan::Stage &stage : wavefront)
        if (!tryToRemove(stage, read))
          noteWrites(stage);
    }
    if (added_.empty())
      return;
    for (plan::Stage &stage : plan_.stages)
      for (plan::SlotClass &slots : stage.classes)
        if (const auto outputs = added_.find(&slots); outputs != added_.end())
          addOutputs(slots, outputs->second);
    removeDeadStores(plan_);
  }

private:
  /// What one class writes to one place of a store.
  struct Write {
    plan::SlotClass *slots;
    std::optional<plan::Party> computedBy;
    std::vector<plan::Formula> position;
    std::map<uint32_t, plan::Literal> bits;
  };

  /// The bits of a store that come from another: pairs of a bit there, or kNoBit for zero, and a
  /// bit here.
  struct Copy {
    size_t source;
    size_t target;
    std::vector<std::pair<uint32_t, uint32_t>> bits;
  };

  void noteWrites(plan::Stage &stage) {
    for (plan::SlotClass &slots : stage.classes) {
      auto output = plan_.circuits[slots.circuit].outputs.begin();
      for (const plan::Access &access : slots.writes) {
        writes_[access.store].push_back({&slots, stage.computedBy, access.position, {}});
        for (const uint32_t bit : access.bits)
          writes_[access.store].back().bits[bit] = *output++;
      }
    }
  }

  /// `read` has the stores that the stage's wavefront reads.
  bool tryToRemove(plan::Stage &stage, const std::set<size_t> &read) {
    if (stage.indices.empty() || stage.classes.size() != 1)
      return false;
    const plan::SlotClass &slots = stage.classes[0];
    const std::vector<plan::Formula> position =
        plan::ownPosition(plan_.sizes.size(), stage.domain.size());
    const auto isWhole = [&](const plan::Access &access) {
      return access.position == position && plan_.stores[access.store].shape == stage.domain;
    };
    const auto canServe = [&](const plan::Access &access) {
      const std::vector<Write> &writes = writes_[access.store];
      return isWhole(access) && !writes.empty() && writes[0].computedBy == stage.computedBy;
    };
    const auto canMove = [&](const plan::Access &access) {
      return isWhole(access) && !read.contains(access.store) &&
             plan_.stores[access.store].window == 0;
    };
    if (slots.region != std::vector<plan::Piece>(1) || !slots.publics.empty() ||
        !plan_.circuits[slots.circuit].gates.empty() || !llvm::all_of(slots.reads, canServe) ||
        !llvm::all_of(slots.writes, canMove))
      return false;
    const std::optional<std::vector<Copy>> copies = copiesOf(slots);
    if (!copies)
      return false;
    for (const Copy &copy : *copies)
      writeDirectly(copy);
    stage.classes.clear();
    return true;
  }

  /// Nothing if a store has several sources, or if zeros would not stay zeros where its source has
  /// no slot.
  [[nodiscard]] std::optional<std::vector<Copy>> copiesOf(const plan::SlotClass &slots) const {
    std::vector<std::pair<size_t, uint32_t>> inputs(1);
    for (const plan::Access &read : slots.reads)
      for (const uint32_t bit : read.bits)
        inputs.emplace_back(read.store, bit);
    std::vector<Copy> copies;
    auto next = plan_.circuits[slots.circuit].outputs.begin();
    for (const plan::Access &write : slots.writes) {
      Copy copy{0, write.store, {}};
      std::set<size_t> sources;
      for (const uint32_t bit : write.bits) {
        const plan::Literal output = *next++;
        const auto [source, from] = inputs[output.node()];
        if (output.inverted())
          return std::nullopt;
        if (!output.isConstant())
          sources.insert(copy.source = source);
        copy.bits.emplace_back(output.isConstant() ? kNoBit : from, bit);
      }
      if (sources.size() != 1)
        return std::nullopt;
      copies.push_back(std::move(copy));
    }
    return copies;
  }

  void writeDirectly(const Copy &copy) {
    for (const Write &first : writes_[copy.source]) {
      Write &write = writes_[copy.target].emplace_back(
          Write{first.slots, first.computedBy, first.position, {}});
      write.slots->writes.push_back({copy.target, write.position, {}});
      for (const auto &[from, to] : copy.bits) {
        const auto value = first.bits.find(from);
        write.bits[to] = value == first.bits.end() ? plan::Literal() : value->second;
        write.slots->writes.back().bits.push_back(to);
        added_[write.slots].push_back(write.bits[to]);
      }
    }
  }

  void addOutputs(plan::SlotClass &slots, std::span<const plan::Literal> outputs) {
    plan::Circuit circuit = plan_.circuits[slots.circuit];
    llvm::append_range(circuit.outputs, outputs);
    slots.circuit = addCircuit(plan_, std::move(circuit), plan_.gateLines[slots.circuit]);
  }

  static constexpr uint32_t kNoBit = UINT32_MAX;

  Draft &plan_;
  std::vector<std::vector<Write>> writes_;                              // By store.
  std::map<const plan::SlotClass *, std::vector<plan::Literal>> added_; // To its outputs.
};

} // namespace

void removeCopies(Draft &plan) { CopyRemover(plan).run(); }

} // namespace wavegate::emit
