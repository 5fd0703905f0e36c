#include "compiler/ir/unit.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavegate::grid {

using llvm::APInt;
using llvm::ConstantRange;
using plan::Affine;

unsigned signedBits(plan::Interval values) {
  return std::max(APInt(64, values.low, true).getSignificantBits(),
                  APInt(64, values.high, true).getSignificantBits());
}

ConstantRange toRange(plan::Interval values, unsigned width) {
  if (values.empty())
    return ConstantRange::getEmpty(width);
  return ConstantRange::getNonEmpty(APInt(64, values.low, true).sextOrTrunc(width),
                                    APInt(64, values.high, true).sextOrTrunc(width) + 1);
}

bool Narrowing::holds(const llvm::ConstantRange &values) const {
  if (fit == Fit::Index)
    return values.isEmptySet() || (values.isAllNonNegative() && values.getSignedMax().ult(bits));
  return isSigned ? values.getMinSignedBits() <= bits
                  : values.isAllNonNegative() && values.getActiveBits() <= bits;
}

bool Narrowing::suits(const llvm::ConstantRange &values) const {
  return holds(values) || (takesEitherSign && values.getMinSignedBits() <= bits + 1 &&
                           (values.isAllNonNegative() || values.getSignedMin().isSignedIntN(bits)));
}

const Role *Unit::roleOf(const llvm::Value *value) const {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(value);
  const auto found = call == nullptr ? roles.end() : roles.find(call->getCalledOperand());
  return found == roles.end() ? nullptr : &found->second;
}

const Role *Unit::roleOf(const llvm::Value *value, Role::Kind kind) const {
  const Role *role = roleOf(value);
  return role != nullptr && role->kind == kind ? role : nullptr;
}

void Unit::addFromWires(const llvm::Function &function,
                        llvm::DenseSet<const llvm::Value *> &values) const {
  for (const llvm::Instruction &instruction : function.front()) {
    const Role *read = roleOf(&instruction, Role::Kind::Read);
    if (read != nullptr
            ? stores[read->number].kind == Store::Kind::Wire
            : llvm::any_of(instruction.operand_values(),
                           [&](const llvm::Value *operand) { return values.contains(operand); }))
      values.insert(&instruction);
  }
}

llvm::Function *Unit::declare(const std::string &name, Role role, llvm::Type *result,
                              llvm::ArrayRef<llvm::Type *> parameters) {
  llvm::Function *function =
      llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                             llvm::Function::ExternalLinkage, name, module);
  if (!result->isVoidTy()) {
    // No store changes once it can be read, so equal reads may be merged and unused ones dropped.
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
  }
  roles.try_emplace(function, role);
  return function;
}

void Unit::addSize(const plan::Size &size) {
  sizeFunctions.push_back(declare("size." + size.name, {Role::Kind::Size, sizes.size()},
                                  llvm::IntegerType::get(context, signedBits({0, size.max})), {}));
  sizes.push_back(size);
}

void Unit::require(const plan::Requirement &requirement) {
  if (required.insert(requirement.holds).second)
    requirements.push_back(requirement);
}

size_t Unit::addStore(Store::Kind kind, plan::Store layout, bool isSigned) {
  llvm::ConstantRange declared = llvm::ConstantRange::getFull(layout.bits);
  if (!isSigned)
    declared = declared.zeroExtend(layout.bits + 1);
  const size_t number = stores.size();
  Store &store = stores.emplace_back(Store{kind, std::move(layout), declared, declared});
  llvm::Type *value = llvm::IntegerType::get(context, declared.getBitWidth());
  std::vector<llvm::Type *> parameters(store.layout.shape.size(), llvm::Type::getInt64Ty(context));
  if (kind != Store::Kind::Output) {
    store.read = declare(store.layout.name, {Role::Kind::Read, number}, value, parameters);
    store.layout.name = store.read->getName(); // Made unique.
  }
  if (kind != Store::Kind::Input) {
    if (kind == Store::Kind::Wire)
      parameters.clear();
    parameters.insert(parameters.begin(), value);
    store.write = declare("set." + store.layout.name, {Role::Kind::Write, number},
                          llvm::Type::getVoidTy(context), parameters);
  }
  return number;
}

size_t Unit::addTable(plan::Table entries, const std::string &name) {
  const auto known = std::ranges::find(tables, entries, &Table::entries);
  if (known != tables.end())
    return known - tables.begin();
  plan::Interval values{0, 0};
  for (const int64_t number : entries)
    values = {std::min(values.low, number), std::max(values.high, number)};
  const unsigned width = signedBits(values);
  tables.push_back(
      {std::move(entries), toRange(values, width),
       declare(name, {Role::Kind::Lookup, tables.size()}, llvm::IntegerType::get(context, width),
               llvm::Type::getInt64Ty(context))});
  return tables.size() - 1;
}

Region Unit::everywhere(std::span<const plan::Bounds> domain) const {
  Region region(sizes.size() + kRegionIndices);
  for (size_t i = 0; i < sizes.size(); ++i)
    region = region.within(Affine::variable(i), {0, sizes[i].max});
  for (size_t i = 0; i < kRegionIndices; ++i)
    region = region.within(index(i), i < domain.size() ? domain[i] : plan::Bounds{});
  return region;
}

std::vector<plan::Piece> Unit::piecesOf(const Region &region, const Grid &grid) const {
  return region.pieces(everywhere(grid.domain), sizes.size() + grid.domain.size());
}

std::vector<plan::Interval> Unit::indexBox(const Region &region, size_t dimensions) const {
  std::vector<plan::Interval> box(dimensions);
  for (size_t i = 0; i < dimensions; ++i)
    box[i] = region.range(index(i));
  return box;
}

double Unit::estimateSlots(const Region &region, size_t dimensions) const {
  double slots = region.convexParts().empty() ? 0 : 1;
  for (size_t i = 0; i < dimensions && slots > 0; ++i) {
    int64_t width = region.range(index(i)).count();
    for (size_t earlier = 0; earlier < i; ++earlier)
      for (const int sign : {-1, 1})
        width = std::min(width, region.range(index(i) + index(earlier) * sign).count());
    slots *= width;
  }
  return slots;
}

Region Unit::atLargest(Region region) const {
  for (size_t i = 0; i < sizes.size(); ++i)
    region = region.where(Affine::variable(i) - sizes[i].max);
  return region;
}

double Unit::slotsAtLargest(const Region &region, size_t dimensions) const {
  const Region largest = atLargest(region);
  double slots = 0;
  for (const Region &part : largest.convexParts())
    slots += estimateSlots(part, dimensions);
  return slots;
}

std::vector<Affine> Unit::at(std::span<const Affine> position) const {
  std::vector<Affine> variables(sizes.size() + kRegionIndices);
  for (size_t i = 0; i < sizes.size(); ++i)
    variables[i] = Affine::variable(i);
  std::ranges::copy(position, variables.begin() + sizes.size());
  return variables;
}

std::vector<size_t> Unit::gridsOf(const llvm::Function &function) const {
  std::vector<size_t> numbers;
  for (const llvm::Instruction &instruction : function.front())
    if (const Role *role = roleOf(&instruction, Role::Kind::Grid))
      numbers.push_back(role->number);
  return numbers;
}

std::vector<size_t> Unit::nestOf(size_t grid) const {
  std::vector<size_t> numbers = {grid};
  for (const SlotClass &slots : grids[grid].classes)
    llvm::append_range(numbers, gridsOf(*slots.body));
  return numbers;
}

Affine Unit::slice(const Grid &grid) const {
  Affine sum;
  for (size_t i = 0; i < grid.schedule.size(); ++i)
    sum = sum + index(i) * grid.schedule[i];
  return sum;
}

std::string Unit::describe(const Grid &grid, std::span<const int64_t> point) const {
  return fmt::format("{}[{}]", grid.name,
                     fmt::join(point.subspan(sizes.size(), grid.domain.size()), "]["));
}

std::string Unit::describeSizes(std::span<const int64_t> point) const {
  std::string text;
  for (size_t i = 0; i < sizes.size(); ++i)
    text += fmt::format("{} {} = {}", i == 0 ? " when" : ",", sizes[i].name, point[i]);
  return text;
}

} // namespace wavegate::grid
