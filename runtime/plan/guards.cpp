#include "runtime/plan/guards.h"

#include "runtime/support/error.h"

#include <bit>
#include <cctype>
#include <numeric>

namespace wavegate::plan {
namespace {

/// Its lowest bit comes first.
using Word = std::vector<Literal>;

Word constantWord(uint64_t value, size_t bits) {
  Word word(bits);
  for (size_t i = 0; i < bits; ++i)
    word[i] = Literal::constant((value >> i & 1) != 0);
  return word;
}

/// A stage with one slot for each position of a shape.
class GuardStage {
public:
  GuardStage(Plan &plan, std::string name, const std::vector<Bounds> &shape)
      : plan_(plan), stage_{.name = std::move(name), .domain = shape} {
    if (shape.size() > kMaxStageDimensions)
      fail(Fault::Input,
           "{} lies in more than {} arrays, which is the limit for checking its codes", stage_.name,
           kMaxStageDimensions);
    for (size_t i = 0; i < shape.size(); ++i)
      stage_.indices.push_back(fmt::format("index.{}", i));
    stage_.schedule.resize(shape.size());
  }

  /// All reads come before all public values, and those before any gate.
  Word read(size_t store, uint32_t bits) {
    slots_.reads.push_back({store, positionIn(store), firstNumbers(bits)});
    return addInputs(bits);
  }

  /// The stage's own result at the last index before, or 0. Its slots then run in that order.
  Literal readBefore() {
    std::vector<Formula> position = ownPosition(plan_.sizes.size(), stage_.domain.size());
    position.back() = *position.back().affine() - 1;
    slots_.reads.push_back({plan_.stores.size(), position, {0}});
    stage_.schedule.back() = 1;
    return addInputs(1)[0];
  }

  Word publicValue(const Affine &value, uint32_t bits) {
    slots_.publics.push_back({value, firstNumbers(bits)});
    return addInputs(bits);
  }

  Literal isLess(const Word &left, const Word &right) {
    Literal borrow;
    for (size_t i = 0; i < left.size(); ++i)
      borrow = differ(borrow, both(differ(~left[i], borrow), differ(right[i], borrow)));
    return borrow;
  }

  void replaceIf(Literal condition, Word &value, const Word &other) {
    for (size_t i = 0; i < value.size(); ++i)
      value[i] = differ(value[i], both(condition, differ(value[i], other[i])));
  }

  Literal both(Literal left, Literal right) { return circuit_.addGate(GateKind::And, left, right); }
  Literal differ(Literal left, Literal right) {
    return circuit_.addGate(GateKind::Xor, left, right);
  }

  /// Returns the new store that holds `result`.
  size_t finish(Word result, std::vector<Stage> &stages) && {
    const size_t store = plan_.stores.size();
    plan_.stores.push_back({stage_.name, static_cast<uint32_t>(result.size()), stage_.domain});
    slots_.writes.push_back({store, positionIn(store), firstNumbers(result.size())});
    slots_.circuit = plan_.circuits.size();
    circuit_.outputs = std::move(result);
    plan_.circuits.push_back(std::move(circuit_));
    stage_.classes.push_back(std::move(slots_));
    stages.push_back(std::move(stage_));
    return store;
  }

private:
  static std::vector<uint32_t> firstNumbers(size_t count) {
    std::vector<uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  [[nodiscard]] std::vector<Formula> positionIn(size_t store) const {
    return ownPosition(plan_.sizes.size(), plan_.stores[store].shape.size());
  }

  Word addInputs(uint32_t count) {
    Word word(count);
    for (Literal &bit : word)
      bit = Circuit::input(circuit_.inputCount++);
    return word;
  }

  Plan &plan_;
  Stage stage_;
  SlotClass slots_{.name = "all", .region = {Piece()}};
  Circuit circuit_;
};

class InputGuards {
public:
  explicit InputGuards(Plan &plan) : plan_(plan) {}

  void add() {
    for (size_t store = 0; const Field &field : plan_.inputs) {
      walk(field.type, store, std::nullopt);
      store += storeCount(field.type);
    }
    for (Stage &stage : plan_.stages)
      for (SlotClass &slots : stage.classes)
        for (Access &read : slots.reads)
          if (const auto found = guarded_.find(read.store); found != guarded_.end())
            read.store = found->second;
    plan_.stages.insert(plan_.stages.begin(), stages_.begin(), stages_.end());
  }

private:
  /// A store of one bit, which is 0 where a value is missing or lies past a length.
  using Presence = std::optional<size_t>;

  void walk(const Type &type, size_t store, Presence presence) {
    if (type.isScalar()) {
      guard(type, store, presence);
    } else if (type.form == Type::Form::Optional) {
      walk(type.parts[0], store, guard(type.parts[1], store + storeCount(type.parts[0]), presence));
    } else if (type.form == Type::Form::Bounded) {
      const Affine &bound = type.parts[0].length;
      const size_t length =
          guard(type.parts[1], store + storeCount(type.parts[0]), presence, &bound);
      walk(type.parts[0], store, markItems(length, bound));
    } else if (const std::optional<size_t> filling = fillingOf(type)) {
      guardText(type.parts[0], store, presence, constantWord(*filling, type.parts[0].bits));
    } else {
      for (const Type &part : type.parts) {
        walk(part, store, presence);
        store += storeCount(part);
      }
    }
  }

  /// Returns the store to read in place of an input's. A length has its `bound`.
  size_t guard(const Type &type, size_t store, Presence presence, const Affine *bound = nullptr) {
    const uint64_t codes = type.names.size() + type.letters.size();
    const bool hasUnusedCodes = codes != 0 && codes < uint64_t{1} << type.bits;
    if (!presence && !hasUnusedCodes && bound == nullptr)
      return store;
    GuardStage stage(plan_, "valid." + plan_.stores[store].name, plan_.stores[store].shape);
    Word value = stage.read(store, type.bits);
    Literal isKept = presence ? stage.read(*presence, 1)[0] : Literal::constant(true);
    if (bound != nullptr) {
      const Word most = stage.publicValue(*bound, type.bits);
      stage.replaceIf(stage.isLess(most, value), value, most);
    }
    if (hasUnusedCodes)
      isKept = stage.both(isKept, stage.isLess(value, constantWord(codes, type.bits)));
    for (Literal &bit : value)
      bit = stage.both(bit, isKept);
    return guarded_[store] = std::move(stage).finish(std::move(value), stages_);
  }

  /// Its code, if the type is a text that can hold it.
  [[nodiscard]] std::optional<size_t> fillingOf(const Type &type) const {
    if (!plan_.filling || type.kind != Type::Kind::Array)
      return std::nullopt;
    if (type.parts[0].kind == Type::Kind::Char)
      return static_cast<uint8_t>(*plan_.filling);
    const size_t code = type.parts[0].letters.find(static_cast<char>(std::toupper(*plan_.filling)));
    return code == std::string::npos ? std::nullopt : std::optional(code);
  }

  void guardText(const Type &letter, size_t store, Presence presence, const Word &filling) {
    const Store text = plan_.stores[store];
    const size_t letters = guard(letter, store, std::nullopt);
    GuardStage scan(plan_, text.name + ".ended", text.shape);
    const Word each = scan.read(letters, letter.bits);
    const Literal endedBefore = scan.readBefore();
    Literal isFilling = Literal::constant(true);
    for (size_t i = 0; i < each.size(); ++i)
      isFilling = scan.both(isFilling, ~scan.differ(each[i], filling[i]));
    const Literal hasEnded = ~scan.both(~endedBefore, ~isFilling);
    const size_t ended = std::move(scan).finish({hasEnded}, stages_);

    GuardStage fill(plan_, "filled." + text.name, text.shape);
    Word value = fill.read(letters, letter.bits);
    const Literal isPastEnd = fill.read(ended, 1)[0];
    const Literal isKept = presence ? fill.read(*presence, 1)[0] : Literal::constant(true);
    fill.replaceIf(isPastEnd, value, filling);
    for (Literal &bit : value)
      bit = fill.both(bit, isKept);
    guarded_[store] = std::move(fill).finish(std::move(value), stages_);
  }

  size_t markItems(size_t length, const Affine &bound) {
    std::vector<Interval> sizes;
    sizes.reserve(plan_.sizes.size());
    for (const Size &size : plan_.sizes)
      sizes.push_back({0, size.max});
    const uint32_t bits =
        std::bit_width<uint64_t>(std::clamp<int64_t>(bound.range(sizes).high, 1, UINT32_MAX));
    std::vector<Bounds> shape = plan_.stores[length].shape;
    shape.push_back({0, bound - 1});
    GuardStage stage(plan_, plan_.stores[length].name + ".covers", shape);
    const Word count = stage.read(length, bits);
    const Word index = stage.publicValue(Affine::variable(sizes.size() + shape.size() - 1), bits);
    const Literal isItem = stage.isLess(index, count);
    return std::move(stage).finish({isItem}, stages_);
  }

  Plan &plan_;
  std::vector<Stage> stages_;
  std::map<size_t, size_t> guarded_;
};

} // namespace

void guardInputs(Plan &plan) { InputGuards(plan).add(); }

} // namespace wavegate::plan
