// A sweep of a whole grid first folds each row as the wavefront passes, so that the grid need not
// be kept. Then trees take the dimensions that are left, one at a time.
#include "compiler/lowering/sweep.h"

#include "compiler/lowering/grid_builder.h"
#include "compiler/lowering/tree.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using frontend::Reduction;
using plan::Affine;

/// Holds an offset along any span, and what a sum along one adds to a width.
constexpr uint32_t kOffsetBits = 44;

class Sweeper {
public:
  Sweeper(Lowerer &entry, const Sweep &sweep)
      : entry_(entry), sweep_(sweep), unit_(entry.context().unit), source_(unit_.grids[sweep.grid]),
        locates_(sweep.reduction && locates(*sweep.reduction)),
        name_(fmt::format("{}.sweep{}", source_.name,
                          entry.context().diagnostics.lineOf(sweep.where))) {
    for (const size_t cell : sweep.cells) {
      const grid::Store &store = unit_.stores[source_.wires[cell]];
      cells_.emplace_back(store.layout.name.substr(source_.name.size() + 1),
                          store.declared.getBitWidth() +
                              (sweep.reduction == Reduction::Sum ? 3 * kOffsetBits : 0));
    }
    for (size_t i = 0; i < sweep.spans.size(); ++i) {
      if (sweep.spans[i])
        spanned_.push_back(i);
      if (sweep.spans[i] && locates_)
        cells_.emplace_back(source_.indices[i], kOffsetBits);
    }
    left_ = spanned_;
  }

  Values run() {
    if (spanned_.size() == source_.domain.size() && spanned_.size() > 1)
      scan();
    for (; !left_.empty(); left_.pop_back())
      roots_ = growTree();
    return readAll(entry_, roots_, std::array{Affine(0)}, sweep_.where);
  }

private:
  [[nodiscard]] const plan::Bounds &spanOf(size_t dimension) const {
    return *sweep_.spans[dimension];
  }
  [[nodiscard]] size_t ordinalOf(size_t dimension) const {
    return llvm::find(spanned_, dimension) - spanned_.begin();
  }

  Value *offsetIn(Lowerer &slot, size_t dimension) const {
    return slot.slot()->captures->scalar(sweep_.offsets[ordinalOf(dimension)], slot.body());
  }

  /// What the sweep makes of one position. Its offsets start at zero.
  Values readSource(Lowerer &slot, const Values &position) const {
    Values values = slot.readWires(sweep_.grid, sweep_.cells, position, sweep_.where);
    values.resize(cells_.size(), slot.integers().constant(0));
    return values;
  }

  /// `right` comes after `left` along a dimension, and has the secret position if `picksRight` says
  /// so.
  Values combine(Lowerer &slot, Values left, const Values &right, size_t dimension,
                 llvm::function_ref<Value *()> picksRight) const {
    Integers &integers = slot.integers();
    if (sweep_.reduction && !locates_)
      return {integers.apply(operatorOf(*sweep_.reduction), left[0], right[0])};
    Value *isRight = nullptr;
    if (locates_) {
      Value *first = rankOf(integers, left, dimension);
      Value *second = rankOf(integers, right, dimension);
      isRight = sweep_.reduction == Reduction::ArgMin ? integers.less(second, first)
                                                      : integers.less(first, second);
    } else {
      isRight = picksRight();
    }
    for (size_t i = 0; i < left.size(); ++i)
      left[i] = integers.select(isRight, right[i], left[i]);
    return left;
  }

  /// Ties go to the lower index. If an earlier dimension has been folded already, it speaks first.
  Value *rankOf(Integers &integers, const Values &values, size_t dimension) const {
    if (!scanned_ || *scanned_ >= dimension)
      return values[0];
    const plan::Bounds &span = spanOf(*scanned_);
    const unsigned bits = grid::signedBits(unit_.everywhere().range(span.high - span.low));
    Value *offset = values[1 + ordinalOf(*scanned_)];
    if (sweep_.reduction == Reduction::ArgMax)
      offset = integers.apply(Op::Complement, offset);
    return integers.join(integers.wrap(offset, bits, false), bits, values[0]);
  }

  /// One along which the wavefront moves, and of those the longest, which leaves the fewest rows.
  [[nodiscard]] size_t chooseScanned() const {
    const auto rank = [&](size_t i) {
      return std::pair(source_.schedule[i] != 0,
                       unit_.everywhere().maximum(spanOf(i).high - spanOf(i).low));
    };
    size_t best = spanned_.back();
    for (const size_t dimension : spanned_)
      best = rank(dimension) > rank(best) ? dimension : best;
    return best;
  }

  /// A convex region outside which the wire is `background_`, so that a band costs only its own
  /// area.
  grid::Region leaveOutBackground(const grid::Region &box) {
    if (sweep_.cells.size() != 1)
      return box;
    llvm::MapVector<Value *, std::vector<const PublicPart *>> constants;
    for (const PublicPart &part : entry_.context().publicParts[sweep_.grid])
      if (Value *value = part.values[sweep_.cells[0]];
          value != nullptr && Integers::known(value) != nullptr)
        constants[value].push_back(&part);
    grid::Region best = box;
    for (const auto &[value, parts] : constants) {
      grid::Region rest = box;
      for (const PublicPart *part : parts)
        rest = rest - part->region;
      const grid::Region hull = rest.hull() & box;
      if (rest.empty() || (box - hull).empty() ||
          hull.freeIn(unit_.sizes.size() + *scanned_).hasStride())
        continue;
      if (background_ == nullptr ||
          unit_.estimateSlots(hull, spanned_.size()) < unit_.estimateSlots(best, spanned_.size())) {
        background_ = value;
        best = hull;
      }
    }
    return best;
  }

  /// What the sweep makes of a stretch of background along the scanned dimension.
  Values backgroundOver(Lowerer &slot, const plan::Bounds &stretch) const {
    Body &body = slot.body();
    Values values(cells_.size(), body.integers.constant(0));
    values[0] = background_;
    if (sweep_.reduction == Reduction::Sum)
      values[0] = body.integers.apply(Op::Multiply, background_,
                                      body.valueOf(stretch.high - stretch.low + 1));
    if (locates_)
      values[1 + ordinalOf(*scanned_)] = body.valueOf(stretch.low - spanOf(*scanned_).low);
    return values;
  }

  void scan() {
    scanned_ = chooseScanned();
    std::erase(left_, *scanned_);
    std::vector<plan::Bounds> domain;
    domain.reserve(spanned_.size());
    for (const size_t dimension : spanned_)
      domain.push_back(spanOf(dimension));
    GridBuilder builder(entry_, name_, sweep_.where, source_.indices, domain);
    name_ = builder.grid().name;
    std::vector<size_t> running;
    running.reserve(cells_.size());
    for (const auto &[name, bits] : cells_)
      running.push_back(builder.addWire(name, bits, true));
    for (const auto &[name, bits] : cells_)
      rowEnds_.push_back(builder.addWire(name + ".row", bits, true, scanned_));
    const grid::Region area = leaveOutBackground(builder.positions());
    rows_ = area.freeIn(unit_.sizes.size() + *scanned_);
    builder.addClasses(area, [&](Lowerer &slot) { return scanSlot(slot, area, running); });
    builder.launch();
  }

  std::string scanSlot(Lowerer &slot, const grid::Region &area,
                       std::span<const size_t> running) const {
    const size_t along = *scanned_;
    const Affine index = unit_.index(along);
    const plan::Bounds &span = spanOf(along);
    const int forward = source_.schedule[along] < 0 ? -1 : 1;
    const auto beside = [&](int side) {
      std::vector<Affine> position = ownIndices(unit_, spanned_.size());
      position[along] = index + side;
      return position;
    };
    const bool follows = slot.isIn(area.preimage(unit_.at(beside(-forward))));
    const bool leads = slot.isIn(area.preimage(unit_.at(beside(forward))));
    Values values = readSource(slot, slot.body().indices(spanned_.size()));
    if (locates_)
      values[1 + ordinalOf(along)] = slot.body().valueOf(index - span.low);
    const auto absorb = [&](const Values &more, int side) {
      values = combine(slot, side < 0 ? more : values, side < 0 ? values : more, along, [&] {
        return slot.integers().less(slot.body().valueOf(index - span.low - (side < 0)),
                                    offsetIn(slot, along));
      });
    };
    const auto absorbBackground = [&](int side) {
      const plan::Bounds stretch =
          side < 0 ? plan::Bounds{span.low, index - 1} : plan::Bounds{index + 1, span.high};
      if (background_ != nullptr && slot.isIn(area.where(stretch.high - stretch.low)))
        absorb(backgroundOver(slot, stretch), side);
    };
    if (follows)
      absorb(readAll(slot, running, beside(-forward), sweep_.where), -forward);
    else
      absorbBackground(-forward);
    if (!leads)
      absorbBackground(forward);
    writeAll(slot, leads ? running : rowEnds_, values);
    // Even rows of one slot need slices along this index, since the rows' ends leave it out.
    const std::vector<Affine> previous = beside(-forward);
    slot.slot()->dependences.push_back(
        {running[0], slot.body().region, {previous.begin(), previous.end()}, sweep_.where});
    return !leads ? "last" : follows ? "next" : "first";
  }

  /// `position` has an index for each dimension that is left.
  Values readLeaf(Lowerer &slot, std::vector<Affine> position) const {
    if (!roots_.empty()) {
      position.emplace_back(0);
      return readAll(slot, roots_, position, sweep_.where);
    }
    if (scanned_) {
      std::vector<Affine> row = position;
      row.emplace(row.begin() + *scanned_, 0);
      return slot.isIn(rows_->preimage(unit_.at(row)))
                 ? readAll(slot, rowEnds_, position, sweep_.where)
                 : backgroundOver(slot, spanOf(*scanned_));
    }
    Values indices;
    for (size_t i = 0; i < sweep_.spans.size(); ++i)
      indices.push_back(sweep_.spans[i] ? slot.body().valueOf(position[ordinalOf(i)])
                                        : slot.body().copyPublic(sweep_.fixed[i]));
    return readSource(slot, indices);
  }

  /// Folds the last dimension that is left.
  std::vector<size_t> growTree() {
    const size_t along = left_.back();
    const plan::Bounds &span = spanOf(along);
    const auto leaf = [&](Lowerer &slot, const Affine &number) {
      std::vector<Affine> position = ownIndices(unit_, left_.size() - 1);
      position.push_back(span.low + number);
      return readLeaf(slot, std::move(position));
    };
    const auto pair = [&](Lowerer &slot, const Values &left, Values right, unsigned height) {
      Integers &integers = slot.integers();
      if (locates_) {
        Value *&offset = right[1 + ordinalOf(along)];
        offset = integers.apply(Op::BitOr, offset, integers.constant(int64_t{1} << height));
      }
      return combine(slot, left, right, along,
                     [&] { return integers.bit(offsetIn(slot, along), height); });
    };
    std::vector<std::string> indices;
    std::vector<plan::Bounds> domain;
    for (const size_t dimension : llvm::drop_end(left_)) {
      indices.push_back(source_.indices[dimension]);
      domain.push_back(spanOf(dimension));
    }
    std::vector<plan::Bounds> leaves = domain;
    leaves.push_back({0, span.high - span.low});
    return grow(entry_,
                {name_ + "." + source_.indices[along], sweep_.where, indices, domain,
                 entry_.body().region.freeFrom(unit_.sizes.size()) & unit_.everywhere(leaves),
                 cells_, leaf, pair});
  }

  Lowerer &entry_;
  const Sweep &sweep_;
  grid::Unit &unit_;
  const grid::Grid &source_;
  bool locates_;
  std::string name_;
  std::vector<std::pair<std::string, uint32_t>> cells_; // As in Tree.
  std::vector<size_t> spanned_;                         // Dimensions of the grid.
  std::vector<size_t> left_;                            // The spanned ones not yet folded.
  std::optional<size_t> scanned_;
  Value *background_ = nullptr;
  std::optional<grid::Region> rows_; // The rows that the scan visits.
  std::vector<size_t> rowEnds_;
  std::vector<size_t> roots_;
};

} // namespace

Values run(Lowerer &entry, const Sweep &sweep) { return Sweeper(entry, sweep).run(); }

} // namespace wavegate::lowering
