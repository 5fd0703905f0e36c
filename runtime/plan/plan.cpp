#include "runtime/plan/plan.h"

namespace wavegate::plan {
namespace {

void appendStores(const Type &type, Store store, std::vector<Store> &stores) {
  if (type.isScalar()) {
    store.bits = type.bits;
    stores.push_back(std::move(store));
  } else if (type.kind == Type::Kind::Array) {
    store.shape.push_back({0, type.length - 1});
    appendStores(type.parts[0], std::move(store), stores);
  } else {
    for (size_t i = 0; i < type.parts.size(); ++i) {
      Store member = store;
      member.name += "." + type.names[i];
      appendStores(type.parts[i], std::move(member), stores);
    }
  }
}

} // namespace

std::vector<int64_t> Plan::maxSizes() const {
  std::vector<int64_t> values;
  values.reserve(sizes.size());
  for (const Size &size : sizes)
    values.push_back(size.max);
  return values;
}

std::vector<std::string> Plan::variableNames(const Stage *stage) const {
  std::vector<std::string> names;
  names.reserve(sizes.size());
  for (const Size &size : sizes)
    names.push_back(size.name);
  if (stage != nullptr)
    names.insert(names.end(), stage->indices.begin(), stage->indices.end());
  return names;
}

size_t storeCount(const Type &type) {
  size_t count = type.isScalar() ? 1 : 0;
  for (const Type &part : type.parts)
    count += storeCount(part);
  return count;
}

size_t storeCount(std::span<const Field> fields) {
  size_t count = 0;
  for (const Field &field : fields)
    count += storeCount(field.type);
  return count;
}

std::vector<Store> interfaceStores(std::span<const Field> inputs, std::span<const Field> outputs) {
  std::vector<Store> stores;
  for (const Field &field : inputs)
    appendStores(field.type, {.name = "input." + field.name, .knownBy = field.party}, stores);
  for (const Field &field : outputs)
    appendStores(field.type, {.name = "output." + field.name}, stores);
  return stores;
}

const char *keyOf(Pace pace) {
  return std::array{"slice", "serial", "ahead"}[static_cast<size_t>(pace)];
}

std::span<const Stage> wavefrontOf(const Plan &plan, size_t number) {
  size_t first = number;
  while (first > 0 && plan.stages[first].joins)
    --first;
  size_t end = number + 1;
  while (end < plan.stages.size() && plan.stages[end].joins)
    ++end;
  return std::span(plan.stages).subspan(first, end - first);
}

std::set<size_t> storesWrittenBy(std::span<const Stage> stages) {
  std::set<size_t> stores;
  for (const Stage &stage : stages)
    for (const SlotClass &slots : stage.classes)
      for (const Access &write : slots.writes)
        stores.insert(write.store);
  return stores;
}

std::optional<int64_t> slicesBack(const Plan &plan, const Stage &stage, const SlotClass &slots,
                                  const Access &read, const Stage &writer, int64_t lag) {
  Affine slices = checkedSubtract(slots.lag, lag);
  for (size_t i = 0; i < stage.schedule.size(); ++i)
    slices = slices + Affine::variable(plan.sizes.size() + i) * stage.schedule[i];
  for (size_t i = 0; i < read.position.size(); ++i) {
    if (writer.schedule[i] == 0)
      continue;
    const Affine *index = read.position[i].unguardedAffine();
    if (index == nullptr || *index == kNowhere)
      return std::nullopt;
    slices = slices - *index * writer.schedule[i];
  }
  return slices.isConstant() ? std::optional(slices.constant()) : std::nullopt;
}

std::vector<size_t> derivedStores(const Plan &plan, Party party) {
  const size_t inputs = storeCount(plan.inputs);
  std::set<size_t> stores;
  for (const Stage &stage : plan.stages)
    for (const SlotClass &slots : stage.classes)
      for (const Access &read : slots.reads)
        if (!stage.computedBy && read.store >= inputs && plan.stores[read.store].knownBy == party)
          stores.insert(read.store);
  return {stores.begin(), stores.end()};
}

std::vector<Formula> ownPosition(size_t sizeCount, size_t dimensions) {
  std::vector<Formula> position;
  position.reserve(dimensions);
  for (size_t i = 0; i < dimensions; ++i)
    position.emplace_back(Affine::variable(sizeCount + i));
  return position;
}

} // namespace wavegate::plan
