// The grids of a fold. A slot joins a block of terms, so that a sum is one adder tree of about a
// gate for each bit. Where the blocks' results would take much memory, each slot also joins that of
// the slot before it. Further levels then join blocks of results, until one is left.
#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/copier.h"
#include "compiler/lowering/nest_grids.h"
#include "compiler/lowering/tree.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using plan::Affine;

constexpr double kBlockGates = 3000;
/// Blocks have one term less than a power of two, since a count of those wastes no bit.
constexpr int64_t kMaxBlock = 255;
/// Where the number of terms varies, the last block has a class for each of its lengths.
constexpr int64_t kMaxVaryingBlock = 7;
/// Above this many labels, the first level runs in slices of about kSliceLabels.
constexpr double kMaxLevelLabels = 1 << 22;
constexpr double kSliceLabels = 1 << 20;
constexpr double kLeastSliceLanes = 256;

/// Thrown where the terms of a block are not all alike.
struct UnevenTerms : CannotRoll {};

class FoldBuilder {
public:
  FoldBuilder(Lowerer &entry, const EquationGroup &group)
      : entry_(entry), unit_(entry.context().unit), group_(group), first_(*group.equations[0]),
        body_(*first_.body), along_(first_.fold->dimension), index_(unit_.index(along_)),
        leaves_(first_.region), name_("loop." + first_.name) {}

  void run() {
    numberFromZero();
    const int64_t block = followsSource() ? 1 : blockOf(termGates(), 1);
    try {
      addFirstLevel(block);
    } catch (const UnevenTerms &) {
      addFirstLevel(1);
    }
    while (count() > 1) {
      constexpr double kAdderGates = 5;
      const std::vector<size_t> below = stores_;
      const std::vector<Affine> address = address_;
      addLevel(blockOf(kAdderGates * bits(), bits() > kBlockGates / kAdderGates * 2 ? 2 : 3), 0,
               [&](Lowerer &slot, Copier &, const Affine &number) {
                 std::vector<Affine> position;
                 position.reserve(address.size());
                 for (const Affine &part : address)
                   position.push_back(part.substitute(with(number)));
                 return readAll(slot, below, position, body_.where);
               });
    }
    for (const auto [equation, store] : llvm::zip_equal(group_.equations, stores_)) {
      equation->store = store;
      equation->address = address_;
    }
  }

private:
  using Leaf = llvm::function_ref<Values(Lowerer &, Copier &, const Affine &number)>;

  /// All variables, with the folded index replaced.
  [[nodiscard]] std::vector<Affine> with(const Affine &number) const {
    std::vector<Affine> position = ownIndices(unit_, body_.depth());
    position[along_] = number;
    return unit_.at(position);
  }

  [[nodiscard]] int64_t count() const { return leaves_.maximum(index_) + 1; }
  [[nodiscard]] grid::Region rows() const {
    return leaves_.freeIn(unit_.sizes.size() + along_).withoutStrides();
  }
  [[nodiscard]] double rowCount() const {
    return std::max(unit_.estimateSlots(leaves_.where(0 - index_), body_.depth()), 1.0);
  }

  [[nodiscard]] double bits() const {
    double sum = 0;
    for (const Equation *each : group_.equations)
      sum += grid::magnitudeBits(each->range(terms_));
    return sum;
  }

  [[nodiscard]] double termGates() const {
    constexpr double kAdderGates = 5;
    double gates = kAdderGates * bits();
    llvm::DenseSet<const Value *> seen;
    for (const Equation *each : group_.equations)
      body_.walk(each->value, [&](Value *value) {
        if (!seen.insert(value).second || body_.shared.contains(value))
          return false;
        gates += body_.gatesOf(value);
        return true;
      });
    return gates;
  }

  [[nodiscard]] bool needsOrder() const {
    return llvm::any_of(group_.equations,
                        [](const Equation *each) { return each->fold->ranking.has_value(); });
  }

  [[nodiscard]] bool followsSource() const {
    return body_.depth() > 1 && first_.collapsed == 0 && origin_.isConstant() &&
           (group_.followsRecurrence || (group_.followsGrid && rowCount() >= kLeastSliceLanes &&
                                         rowCount() * count() > kSliceLabels));
  }

  /// Numbers each row's leaves from 0 with no gap. Those that stand for no term are the identity.
  void numberFromZero() {
    const size_t variable = unit_.sizes.size() + along_;
    const grid::Region hull = leaves_.hull();
    const plan::Interval all = leaves_.range(index_);
    origin_ = all.low;
    grid::Region filled = rows().where(all.high - index_);
    const size_t used = unit_.sizes.size() + body_.depth();
    for (const plan::Piece &piece : hull.pieces(grid::Region(unit_.at({}).size()), used)) {
      for (const Affine &constraint : piece) {
        if (constraint.coefficient(variable) < 0)
          filled = filled.where(constraint);
        // Of two origins that reach as far, the one that follows the rows leaves fewer gaps.
        if (constraint.coefficient(variable) == 1 && !(index_ - constraint).isConstant() &&
            leaves_.maximum(constraint) <= leaves_.maximum(index_ - origin_))
          origin_ = index_ - constraint;
      }
    }
    leaves_ = (filled.preimage(with(index_ + origin_)) & rows()).where(index_).merged();
    hasGaps_ = !first_.region.preimage(with(index_ + origin_)).contains(leaves_);
  }

  [[nodiscard]] int64_t blockOf(double gates, int64_t least) const {
    const bool varies = !leaves_.contains(rows().within(index_, {0, count() - 1}));
    const int64_t most = entry_.context().rolling == frontend::Rolling::Always ? 3
                         : varies                                              ? kMaxVaryingBlock
                                                                               : kMaxBlock;
    int64_t block = 1;
    while (2 * block + 1 <= most && (2 * block + 1) * gates <= kBlockGates)
      block = 2 * block + 1;
    return std::min(std::max(block, least), count());
  }

  void addFirstLevel(int64_t block) {
    const double blocks = llvm::divideCeil(count(), block);
    const bool isEager = entry_.context().rolling == frontend::Rolling::Always;
    int64_t chains = followsSource() ? 1 : 0;
    if (chains == 0 && isEager && blocks > 3)
      chains = 1 + count() % 3;
    else if (chains == 0 && rowCount() * blocks * bits() > kMaxLevelLabels)
      chains =
          std::clamp(std::max(kSliceLabels / bits(), kLeastSliceLanes) / rowCount(), 1.0, blocks);
    // Dealing the blocks among chains would lose their order.
    if (chains > 1 && needsOrder())
      chains = rowCount() >= kLeastSliceLanes ? 1 : 0;
    if (body_.depth() == (chains > 1 ? grid::kRegionIndices : 1))
      chains = 0;
    addLevel(block, chains, [&](Lowerer &slot, Copier &copier, const Affine &number) {
      const std::vector<Affine> variables = with(number + origin_);
      const Values position =
          slot.body().valuesOf(std::span(variables).subspan(unit_.sizes.size(), body_.depth()));
      Values terms;
      try {
        const bool isTerm = !hasGaps_ || slot.isIn(first_.region.preimage(variables));
        for (const Equation *each : group_.equations)
          terms.push_back(isTerm ? copier.compute(*each, position) : each->fold->identity);
      } catch (const Split &) {
        if (block > 1)
          throw UnevenTerms();
        throw;
      }
      return terms;
    });
  }

  [[nodiscard]] Values join(Lowerer &slot, std::span<const Values> terms) const {
    if (terms.size() == 1)
      return terms[0];
    Values left = join(slot, terms.first(terms.size() / 2));
    const Values right = join(slot, terms.subspan(terms.size() / 2));
    for (size_t i = 0; i < left.size(); ++i)
      left[i] = group_.equations[i]->fold->join(left[i], right[i], slot.integers());
    return left;
  }

  /// With `chains`, a row's blocks are dealt among that many chains, each joined in order.
  void addLevel(int64_t block, int64_t chains, Leaf leaf) {
    std::vector<std::string> indices = body_.indexNames;
    const Affine chain = chains > 1 ? unit_.index(indices.size()) : 0;
    if (chains > 1)
      indices.emplace_back("chain");
    const Affine firstLeaf = (chains > 0 ? index_ * chains + chain : index_) * block;
    grid::Region all = leaves_.preimage(with(firstLeaf)).where(index_);
    for (size_t i = body_.depth(); i < grid::kRegionIndices; ++i)
      all = all.within(unit_.index(i), {0, i < indices.size() ? chains - 1 : 0});
    const int64_t steps = chains > 0 ? all.maximum(index_) + 1 : 1;
    const int64_t terms = plan::checkedMultiply(terms_, block * steps);

    GridBuilder builder(entry_, fmt::format("{}.level{}", name_, levels_ + 1), body_.where, indices,
                        boxAround(unit_, all, indices.size()));
    const auto addWires = [&](const char *suffix, std::optional<size_t> omittedIndex) {
      std::vector<size_t> wires;
      wires.reserve(group_.equations.size());
      for (const Equation *each : group_.equations)
        wires.push_back(addVariableWire(builder, entry_.context(), each->name + suffix,
                                        each->range(terms), each->parties, omittedIndex));
      return wires;
    };
    const std::vector<size_t> running = addWires("", {});
    const std::vector<size_t> ends = chains > 0 ? addWires(".end", along_) : running;
    std::vector<Affine> previous = ownIndices(unit_, indices.size());
    previous[along_] = index_ - 1;
    builder.addClasses(all, [&](Lowerer &slot) {
      const auto has = [&](int64_t number) {
        return slot.isIn(leaves_.preimage(with(firstLeaf + number)));
      };
      int64_t length = 1;
      for (int64_t most = block; length < most;) {
        const int64_t tried = most == block ? most : (length + most + 1) / 2;
        if (has(tried - 1))
          length = tried;
        else
          most = tried - 1;
      }
      const bool follows = chains > 0 && slot.isIn(all.where(index_ - 1));
      const bool leads = chains > 0 && has(chains * block);
      std::vector<Values> parts;
      parts.reserve(length + 1);
      Copier copier(slot);
      for (int64_t i = 0; i < length; ++i)
        parts.push_back(leaf(slot, copier, firstLeaf + i));
      if (follows)
        parts.insert(needsOrder() ? parts.begin() : parts.end(),
                     readAll(slot, running, previous, body_.where));
      Values results = join(slot, parts);
      for (const auto [result, equation] : llvm::zip_equal(results, group_.equations))
        if (const llvm::ConstantRange values = equation->range(terms); equation->fold->lowBits)
          result =
              slot.integers().wrap(result, grid::magnitudeBits(values), !values.isAllNonNegative());
      writeAll(slot, leads ? running : ends, results);
      // Even chains of one slot need slices along this index, since their ends leave it out.
      if (chains > 0)
        slot.slot()->dependences.push_back(
            {running[0], slot.body().region, {previous.begin(), previous.end()}, body_.where});
      return length < block ? "rest" : follows ? "next" : "block";
    });
    builder.launch();

    ++levels_;
    terms_ = terms;
    stores_ = ends;
    address_ = ownIndices(unit_, body_.depth());
    leaves_ = leaves_.preimage(with(index_ * block)).where(index_);
    for (size_t i = body_.depth(); i < grid::kRegionIndices; ++i)
      leaves_ = leaves_.within(unit_.index(i), {});
    if (chains == 0)
      return;
    leaves_ = leaves_.where(chains - 1 - index_);
    address_.erase(address_.begin() + along_);
    if (chains > 1)
      address_.push_back(index_);
  }

  Lowerer &entry_;
  grid::Unit &unit_;
  const EquationGroup &group_;
  const Equation &first_;
  LoopBody &body_;
  size_t along_;
  Affine index_;
  grid::Region leaves_; // Of the next level, numbered along the folded index.
  std::string name_;
  Affine origin_;
  bool hasGaps_ = false;
  unsigned levels_ = 0;
  int64_t terms_ = 1; // The most that a leaf stands for.
  std::vector<size_t> stores_;
  std::vector<Affine> address_; // Of a leaf.
};

} // namespace

void buildFolds(Lowerer &entry, const EquationGroup &group) { FoldBuilder(entry, group).run(); }

} // namespace wavegate::lowering
