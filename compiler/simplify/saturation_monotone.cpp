// In two runs, of which one saturates, each value is the same, or else at or past a point of its
// own in both. Least and greatest values and choices keep that so, and a sum moves the point. If no
// write's point falls short of the limit, this holds for all slots by induction.
#include "compiler/simplify/saturation.h"

namespace wavegate::simplify {
namespace {

/// For each value of a class, how far past the limit it is wherever the two runs differ.
class Margins {
public:
  static constexpr int64_t kSame = INT64_MAX;
  static constexpr int64_t kUnknown = INT64_MIN;

  Margins(const grid::Unit &unit, const grid::SlotClass &slots, const Saturation &saturation)
      : unit_(unit), body_(*slots.body), saturation_(saturation),
        sign_(saturation.isUpper ? 1 : -1), ranges_(rangesWithoutBounds(unit, slots)) {}

  /// Adds to the stores that may differ. Returns whether each does so only from the limit on.
  bool update(std::set<size_t> &differing) {
    for (const llvm::Instruction &instruction : body_.front()) {
      const grid::Role *role = unit_.roleOf(&instruction);
      if (role == nullptr) {
        margins_[&instruction] = compute(instruction);
      } else if (role->kind == grid::Role::Kind::Read && differing.contains(role->number)) {
        margins_[&instruction] = 0;
      } else if (role->kind == grid::Role::Kind::Write && of(instruction.getOperand(0)) != kSame) {
        if (of(instruction.getOperand(0)) < 0 || &body_ == unit_.entry ||
            unit_.stores[role->number].kind == grid::Store::Kind::Output)
          return false;
        differing.insert(role->number);
      }
    }
    return true;
  }

private:
  [[nodiscard]] int64_t of(const llvm::Value *value) const {
    const auto found = margins_.find(value);
    return found == margins_.end() ? kSame : found->second;
  }

  [[nodiscard]] int64_t compute(const llvm::Instruction &instruction) const {
    const auto differs = [&](const llvm::Value *operand) { return of(operand) != kSame; };
    if (llvm::none_of(instruction.operand_values(), differs))
      return kSame;
    if (const std::optional<grid::Extreme> extreme = ranges_.asExactExtreme(&instruction))
      return std::min(of(extreme->operands[0]), of(extreme->operands[1]));
    if (llvm::isa<llvm::SelectInst>(instruction) && !differs(instruction.getOperand(0)))
      return std::min(of(instruction.getOperand(1)), of(instruction.getOperand(2)));
    if (instruction.isCast())
      return ranges_.isExact(instruction) ? of(instruction.getOperand(0)) : kUnknown;
    if (!llvm::isa<llvm::BinaryOperator, llvm::ICmpInst>(instruction) ||
        llvm::all_of(instruction.operand_values(), differs))
      return kUnknown;
    return withOneDiffering(instruction, differs(instruction.getOperand(1)));
  }

  [[nodiscard]] int64_t withOneDiffering(const llvm::Instruction &instruction,
                                         unsigned operand) const {
    const int64_t margin = of(instruction.getOperand(operand));
    if (margin == kUnknown)
      return kUnknown;
    if (const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
      const std::optional<int64_t> needed =
          limitFor(*comparison, operand, ranges_, saturation_.isUpper);
      return needed && (*needed - saturation_.limit) * sign_ <= margin ? kSame : kUnknown;
    }
    const bool adds = instruction.getOpcode() == llvm::Instruction::Add;
    const bool subtracts = instruction.getOpcode() == llvm::Instruction::Sub && operand == 0;
    if ((!adds && !subtracts) || !ranges_.isExact(instruction))
      return kUnknown;
    const std::optional<int64_t> worstStep =
        endOfRange(ranges_.of(instruction.getOperand(1 - operand)), saturation_.isUpper != adds);
    return worstStep ? margin + *worstStep * (adds ? sign_ : -sign_) : kUnknown;
  }

  const grid::Unit &unit_;
  const llvm::Function &body_;
  const Saturation &saturation_;
  int64_t sign_;
  grid::Ranges ranges_;
  llvm::DenseMap<const llvm::Value *, int64_t> margins_;
};

} // namespace

bool staysPastLimit(const grid::Unit &unit, const Saturation &saturation,
                    const Influence &influence) {
  std::deque<Margins> classes;
  for (const grid::SlotClass &slots : influence.classes)
    classes.emplace_back(unit, slots, saturation);
  std::set<size_t> differing = {saturation.wire};
  for (size_t known = 0; std::exchange(known, differing.size()) != differing.size();)
    for (Margins &margins : classes)
      if (!margins.update(differing))
        return false;
  return true;
}

} // namespace wavegate::simplify
