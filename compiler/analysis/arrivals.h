#pragma once

#include "compiler/analysis/public_values.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::grid {

/// Roughly how many levels of a shallow circuit come before each value of a function.
class Arrivals {
public:
  /// What a least or greatest of two values adds.
  static constexpr uint32_t kExtremeLevels = 6;

  struct Arrival {
    uint32_t level = 0; ///< It is 0 for what is public, own work, or can run before its slice.
    plan::Origins origins;
    bool waitsForSlice = false;

    friend Arrival operator|(Arrival a, Arrival b) {
      return {std::max(a.level, b.level), a.origins | b.origins,
              a.waitsForSlice || b.waitsForSlice};
    }
  };

  /// `top` is the grid whose wavefront runs the function, or null for the entry function.
  Arrivals(const Unit &unit, const Grid *top);

  /// Has the reads that skip a slice count as early. The wavefronts must have been formed.
  void findOldReads(const llvm::Function &function, PublicValues &publics);

  /// An instruction must have been updated or set.
  [[nodiscard]] Arrival of(const llvm::Value *value) const { return arrivals_.lookup(value); }
  /// Whether no step of the wavefront has to wait for the value's gates.
  [[nodiscard]] bool isEarly(const llvm::Value *value) const { return isEarly(of(value)); }
  [[nodiscard]] bool isEarly(Arrival arrival) const;
  void set(const llvm::Value *value, Arrival arrival) { arrivals_[value] = arrival; }
  /// Works out an instruction's arrival from those of its operands.
  void update(const llvm::Instruction &instruction);
  /// Updates each instruction, and returns the level of the last write.
  uint32_t update(const llvm::Function &function);

private:
  const Unit &unit_;
  const Grid *top_;
  bool hasSlices_;
  llvm::DenseSet<const llvm::Value *> oldReads_;
  llvm::DenseMap<const llvm::Value *, Arrival> arrivals_;
};

} // namespace wavegate::grid
