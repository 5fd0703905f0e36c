#include "runtime/schedule/interface.h"

#include "runtime/schedule/layout.h"

namespace wavegate::schedule {
namespace {

class ScalarWalker {
public:
  /// It visits the stores that have the flag `moves`, or all for null.
  ScalarWalker(const Layout &layout, bool StoreLayout::*moves, const VisitScalar &visit)
      : layout_(layout), moves_(moves), visit_(visit) {}

  void walkFields(std::span<const plan::Field> fields, size_t store, plan::Party party) {
    for (const plan::Field &field : fields) {
      if (field.party == party) {
        walkType(field.type, store, nextBit_);
        nextBit_ += field.type.bitCount(layout_.sizes);
      }
      store += plan::storeCount(field.type);
    }
  }

  void walkDerived(plan::Party party) {
    for (const size_t store : plan::derivedStores(layout_.plan, party)) {
      const plan::Store &source = layout_.plan.stores[store];
      const std::vector<plan::Interval> whole = boxAt(source.shape, layout_.sizes);
      if (isWanted(store) && volume(layout_.stores[store].shape) > 0)
        walkBox(store, rowMajor(whole) * source.bits + nextBit_);
      nextBit_ += volume(whole) * source.bits;
    }
  }

private:
  [[nodiscard]] bool isWanted(size_t store) const {
    return moves_ == nullptr || layout_.stores[store].*moves_;
  }

  void visitScalar(size_t number, int64_t firstBit) const {
    const StoreLayout &store = layout_.stores[number];
    visit_({static_cast<uint64_t>(firstBit), layout_.plan.stores[number].bits,
            store.planeLabels == 0 ? kNoAddress : store.address(position_), store.planeLabels});
  }

  void walkType(const plan::Type &type, size_t store, int64_t firstBit) {
    if (type.isScalar()) {
      if (isWanted(store) && layout_.stores[store].contains(position_))
        visitScalar(store, firstBit);
    } else if (type.kind == plan::Type::Kind::Array) {
      plan::Interval indices;
      for (size_t each = store, end = store + plan::storeCount(type); each < end; ++each)
        if (isWanted(each))
          indices = indices.hull(layout_.stores[each].shape[position_.size()]);
      const int64_t bits = type.parts[0].bitCount(layout_.sizes);
      for (position_.push_back(indices.low); bits > 0 && position_.back() <= indices.high;
           ++position_.back())
        walkType(type.parts[0], store, firstBit + position_.back() * bits);
      position_.pop_back();
    } else {
      for (const plan::Type &part : type.parts) {
        walkType(part, store, firstBit);
        store += plan::storeCount(part);
        firstBit += part.bitCount(layout_.sizes);
      }
    }
  }

  void walkBox(size_t store, const plan::Affine &firstBit) {
    const std::vector<plan::Interval> &shape = layout_.stores[store].shape;
    if (position_.size() == shape.size())
      return visitScalar(store, firstBit.evaluate(position_));
    const plan::Interval indices = shape[position_.size()];
    for (position_.push_back(indices.low); position_.back() <= indices.high; ++position_.back())
      walkBox(store, firstBit);
    position_.pop_back();
  }

  const Layout &layout_;
  bool StoreLayout::*moves_;
  const VisitScalar &visit_;
  std::vector<int64_t> position_;
  int64_t nextBit_ = 0;
};

} // namespace

void forEachInput(const Layout &layout, plan::Party party, const VisitScalar &visit) {
  ScalarWalker(layout, nullptr, visit).walkFields(layout.plan.inputs, 0, party);
}

void forEachEntry(const Layout &layout, plan::Party party, const VisitScalar &visit) {
  ScalarWalker walker(layout, &StoreLayout::enters, visit);
  walker.walkFields(layout.plan.inputs, 0, party);
  walker.walkDerived(party);
}

void forEachOutput(const Layout &layout, plan::Party party, const VisitScalar &visit) {
  ScalarWalker(layout, &StoreLayout::leaves, visit)
      .walkFields(layout.plan.outputs, plan::storeCount(layout.plan.inputs), party);
}

void forEachDerived(const Layout &layout, plan::Party party, const VisitScalar &visit) {
  ScalarWalker walker(layout, &StoreLayout::leaves, visit);
  walker.walkFields(layout.plan.inputs, 0, party);
  walker.walkDerived(party);
}

} // namespace wavegate::schedule
