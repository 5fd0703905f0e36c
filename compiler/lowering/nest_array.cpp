// The reads and writes of an array while its nest is traced.
#include "compiler/lowering/nest_array.h"

#include "compiler/lowering/loop_nest.h"

namespace wavegate::lowering {
namespace {

/// The analysis takes time with the reads times the writes.
constexpr size_t kMaxAccesses = 512;
constexpr int64_t kMostRowsInTurn = 4;

/// Where a condition holds, if it is public and quasi-affine.
const std::optional<grid::Region> &whereHolds(LoopBody &body, Value *condition) {
  const auto [known, isNew] = body.conditionRegions.try_emplace(condition);
  if (isNew && body.publics.isPublic(condition))
    known->second = grid::whereNotZero(body.publics.formula(condition), body.passes);
  return known->second;
}

std::vector<plan::Formula> formulasOf(LoopBody &body, llvm::ArrayRef<Value *> position) {
  std::vector<plan::Formula> formulas;
  for (const Value *index : position) {
    if (!body.publics.isPublic(index))
      throw CannotRoll{"a subscript may not fit in 64 bits"};
    formulas.push_back(body.publics.formula(index));
  }
  return formulas;
}

bool alwaysDiffer(std::span<const plan::Formula> a, std::span<const plan::Formula> b) {
  for (size_t i = 0; i < a.size(); ++i)
    if (a[i].affine() != nullptr && b[i].affine() != nullptr && a[i] != b[i] &&
        (*a[i].affine() - *b[i].affine()).isConstant())
      return true;
  return false;
}

} // namespace

grid::Region exactDomain(LoopBody &body) {
  grid::Region domain = body.exact & body.region;
  for (const auto &[condition, truth] : body.lowerer.path())
    if (const std::optional<grid::Region> &holds = whereHolds(body, condition))
      domain = truth ? domain & *holds : domain - *holds;
  return domain;
}

NestArray::NestArray(LoopBody &home, const Leaf &leaf, std::string name,
                     std::shared_ptr<Object> start)
    : home_(home), firstCondition_(home.lowerer.path().size()), leaf_(leaf), name_(std::move(name)),
      start_(std::move(start)) {}

/// Those since the array came into being that no domain can stand for, outermost first.
NestArray::Conditions NestArray::conditionsIn(LoopBody &body) const {
  Conditions conditions;
  for (LoopBody *outer = &body; outer != home_.parent; outer = outer->parent) {
    const auto path = outer->lowerer.path().subspan(outer == &home_ ? firstCondition_ : 0);
    for (const auto &[condition, truth] : llvm::reverse(path)) {
      if (whereHolds(*outer, condition))
        continue;
      Value *&here = body.importedConditions[condition];
      if (here == nullptr)
        here = body.integers.truth(body.lowerer.import(condition, *outer));
      conditions.emplace_back(here, truth);
    }
  }
  std::ranges::reverse(conditions);
  return conditions;
}

NestArray::Recent &NestArray::find(LoopBody &body, llvm::ArrayRef<Value *> position,
                                   const grid::Region &domain) {
  std::vector<plan::Formula> formulas = formulasOf(body, position);
  // A write outside the array is dropped, so no read may take its value.
  for (Recent &each : recent_)
    if (each.body == &body && each.position == formulas && each.domain.contains(domain) &&
        (!each.isWritten || liesInside(formulas, domain)))
      return each;
  if (accessCount() >= kMaxAccesses)
    throw CannotRoll{fmt::format("it reads and writes '{}' in too many places", name_), &body};
  Value *value = body.addPending(*leaf_.scalar);
  reads_.push_back({&body, position.vec(), domain, body.nest.tick(), value});
  return recent_.emplace_back(
      Recent{&body, std::move(formulas), domain, std::make_shared<Choice>(Choice{value})});
}

Value *NestArray::load(Lowerer &reader, llvm::ArrayRef<Value *> position) {
  LoopBody &body = *reader.loopBody();
  const Choice *choice = find(body, position, exactDomain(body)).choice.get();
  if (choice->condition != nullptr)
    for (const auto &[condition, truth] : conditionsIn(body))
      if (choice->condition == condition)
        choice = choice->arms[truth].get();
  return choice->value;
}

std::shared_ptr<const NestArray::Choice>
NestArray::updated(LoopBody &body, const std::shared_ptr<const Choice> &old,
                   std::span<const std::pair<Value *, bool>> conditions, Value *value) const {
  if (conditions.empty())
    return std::make_shared<Choice>(Choice{value});
  const auto [condition, truth] = conditions.front();
  Choice choice =
      old->condition == condition ? *old : Choice{nullptr, condition, old->value, {old, old}};
  choice.arms[truth] = updated(body, choice.arms[truth], conditions.subspan(1), value);
  choice.value = body.lowerer.merge(condition, choice.arms[1]->value, choice.arms[0]->value,
                                    choice.before, *leaf_.scalar);
  return std::make_shared<Choice>(std::move(choice));
}

/// A border that is public in some passes gets a write of its own, so that it needs no wire.
bool NestArray::storePublicArm(Lowerer &writer, llvm::ArrayRef<Value *> position, Value *value) {
  LoopBody &body = *writer.loopBody();
  std::vector<llvm::CastInst *> casts;
  for (; llvm::isa<llvm::CastInst>(value) && body.placeholderOf(value) == nullptr;
       value = casts.back()->getOperand(0))
    casts.push_back(llvm::cast<llvm::CastInst>(value));
  auto *choice = llvm::dyn_cast<llvm::SelectInst>(value);
  if (choice == nullptr || body.publics.isPublic(choice) ||
      !body.publics.isPublic(choice->getCondition()) ||
      !body.publics.region(choice->getCondition(), body.region) ||
      body.publics.isPublic(choice->getTrueValue()) ==
          body.publics.isPublic(choice->getFalseValue()) ||
      llvm::any_of(body.narrowings, [&](const auto &each) { return each.value == choice; }))
    return false;
  const auto take = [&](Value *arm) {
    for (const llvm::CastInst *cast : llvm::reverse(casts))
      arm = body.integers.builder().CreateCast(cast->getOpcode(), arm, cast->getType());
    store(writer, position, arm);
  };
  writer.branch(
      choice->getCondition(), [&] { take(choice->getTrueValue()); },
      [&] { take(choice->getFalseValue()); });
  return true;
}

void NestArray::store(Lowerer &writer, llvm::ArrayRef<Value *> position, Value *value) {
  LoopBody &body = *writer.loopBody();
  const Conditions conditions = conditionsIn(body);
  if (conditions.empty() && storePublicArm(writer, position, value))
    return;
  if (isWire && !body.publics.isPublic(value))
    value = body.integers.builder().CreateFreeze(value);
  const grid::Region domain = exactDomain(body);
  const std::vector<plan::Formula> formulas = formulasOf(body, position);
  std::shared_ptr<const Choice> choice = updated(
      body, conditions.empty() ? nullptr : find(body, position, domain).choice, conditions, value);
  const bool replacesLast = !writes_.empty() && writes_.back().body == &body &&
                            writes_.back().equation->phase == body.loops &&
                            (reads_.empty() || reads_.back().time < writes_.back().time) &&
                            formulasOf(body, writes_.back().position) == formulas &&
                            domain.contains(writes_.back().domain);
  if (replacesLast) {
    std::erase(body.equations, writes_.back().equation);
    writes_.pop_back();
  }
  writes_.push_back({&body, position.vec(), domain, body.nest.tick(), nullptr,
                     &body.nest.addEquation(body, choice->value, name_)});
  std::erase_if(recent_, [&](const Recent &each) {
    return each.body != &body || !alwaysDiffer(each.position, formulas);
  });
  recent_.push_back({&body, formulas, domain, std::move(choice), true});
}

bool NestArray::hasRowsThatTakeTurns() const {
  const plan::Affine &rows = leaf_.arrays.front()->length;
  return rows.isConstant() && rows.constant() <= kMostRowsInTurn &&
         llvm::any_of(writes_, [](const Access &write) {
           return !write.body->publics.affine(write.position.front());
         });
}

double NestArray::bitsWritten() const {
  double bits = 0;
  for (const Access &write : writes_)
    bits +=
        home_.unit.slotsAtLargest(write.equation->region, write.body->depth()) * leaf_.scalar->bits;
  return bits;
}

} // namespace wavegate::lowering
