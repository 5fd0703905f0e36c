#include "tools/wavegate/each/agenda.h"

#include "runtime/values/output.h"
#include "tools/wavegate/driver/description.h"
#include "tools/wavegate/driver/linked.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <queue>

namespace wavegate::each {
namespace {

/// Each takes about a kilobyte, and a millisecond to schedule.
constexpr size_t kMaxShapes = 1 << 20;

/// Records with the same sizes are of one kind. Kinds are numbered from 0.
struct Kinds {
  std::vector<uint32_t> ofRecord;
  size_t count;
};

Kinds sortIntoKinds(const protocol::SizeTable &table) {
  const size_t width = table.values.size() / table.records;
  std::map<std::vector<int64_t>, uint32_t> numbers;
  std::vector<uint32_t> ofRecord(table.records);
  for (uint32_t record = 0; record < table.records; ++record) {
    const auto row = table.values.begin() + record * width;
    ofRecord[record] = numbers.try_emplace({row, row + width}, numbers.size()).first->second;
  }
  return {std::move(ofRecord), numbers.size()};
}

/// For each job, its rank: the costliest first, each to the rank with the least work so far.
std::vector<uint32_t> shareOut(const std::vector<uint64_t> &costs, uint32_t ranks) {
  std::vector<uint32_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](uint32_t job) { return std::pair(costs[job], job); });
  using Work = std::pair<uint64_t, uint32_t>;
  std::priority_queue<Work, std::vector<Work>, std::greater<>> idlest;
  for (uint32_t rank = 0; rank < ranks; ++rank)
    idlest.emplace(0, rank);
  std::vector<uint32_t> rankOf(costs.size());
  for (const uint32_t job : order) {
    const auto [work, rank] = idlest.top();
    idlest.pop();
    idlest.emplace(work + costs[job], rank);
    rankOf[job] = rank;
  }
  return rankOf;
}

} // namespace

SecretBits Agenda::Part::encodeInput(size_t job, const Records &records) const {
  const uint32_t record = pairOf(job)[records.party()];
  if (std::optional<SecretBits> padded = records.paddedBits(record))
    return std::move(*padded);
  return values::encode(records.list()[record], plan::fieldsOf(plan_->inputs, records.party()),
                        plan_->variableNames(), *jobs_[job].sizes, plan_->filling);
}

void Agenda::Part::checkInputs(const Records &records) const {
  std::vector<bool> isChecked(records.count());
  for (size_t job = 0; job < size(); ++job) {
    const uint32_t record = pairOf(job)[records.party()];
    if (!isChecked[record])
      std::ignore = encodeInput(job, records);
    isChecked[record] = true;
  }
}

void Agenda::Part::describe(size_t job, const Records &records, const SecretBits &output,
                            Result &result) const {
  const plan::Party party = records.party();
  result.records = pairOf(job);
  result.names[party] = records.list().nameOf(result.records[party]);
  if (const auto fields = plan::fieldsOf(plan_->outputs, party); !fields.empty())
    result.outputs[party] = values::formatJson(output, fields, *jobs_[job].sizes);
}

protocol::Series Agenda::Part::series() {
  return {family_, size(),
          [this](size_t job) -> const garble::JobCache::Sizes & { return *jobs_[job].sizes; }};
}

Agenda::Agenda(driver::Source &source, const Request &request)
    : counts_{request.tables.alice.records, request.tables.bob.records} {
  const std::vector<Pending> pending = findPending(source, request);
  Part *const shared = pending.empty() ? nullptr : compileForAll(source, request);
  for (const auto &[records, shape] : pending) {
    if (shape->part != nullptr)
      continue;
    if (request.link != nullptr)
      request.link->check();
    shape->part = shared != nullptr ? shared : &compile(source, shape->sizes, request);
    shape->bound = driver::bindSizes(shape->part->plan(), shape->sizes, driver::UnsetSize::Fails);
    Part &part = *shape->part;
    shape->cost = part.family_.needAt(shape->bound);
    part.mostBytesBesideLabels_ =
        std::max(part.mostBytesBesideLabels_, shape->cost.bytesBesideLabels);
  }
  if (shared == nullptr && !parts_.empty())
    warnings_ += fmt::format(
        "note: the program needs the values of its sizes, so the records take {} plans\n",
        parts_.size());
  takeShare(pending, request.share);
}

std::vector<Agenda::Pending> Agenda::findPending(const driver::Source &source,
                                                 const Request &request) {
  const std::vector<std::string> names = openSizes(source, request.common);
  const Kinds alices = sortIntoKinds(request.tables.alice);
  const Kinds bobs = sortIntoKinds(request.tables.bob);
  if (alices.count * bobs.count > kMaxShapes)
    fail(Fault::Input, "the pairs of records pass the limit of {} different sizes; split the files",
         kMaxShapes);
  std::vector<Shape *> shapeOf(alices.count * bobs.count);
  std::vector<Pending> pending;
  for (uint32_t number = 0; number < counts_.alice * counts_.bob; ++number) {
    const Pair records{number / counts_.bob, number % counts_.bob};
    Shape *&shape =
        shapeOf[alices.ofRecord[records.alice] * bobs.count + bobs.ofRecord[records.bob]];
    if (shape == nullptr) {
      shape = &shapes_.emplace_back(Shape{request.common});
      for (const plan::Party party : plan::kParties)
        addRow(shape->sizes, names, request.tables[party].values, party, records[party],
               request.conflict);
      source.checkLimits(shape->sizes);
      for (const auto &[name, value] : shape->sizes.values())
        ranges_[name] = ranges_[name].hull({value, value});
    }
    if (!request.done.empty() && request.done[number] != 0)
      ++doneBefore_;
    else
      pending.push_back({records, shape});
  }
  return pending;
}

Agenda::Part *Agenda::compileForAll(driver::Source &source, const Request &request) {
  plan::SizeValues maxima;
  for (const auto &[name, range] : ranges_)
    if (range.low != range.high)
      maxima[name] = range.high;
  const std::shared_ptr<driver::Source> open = source.leavingOpen(maxima);
  try {
    return &compile(*open, shapes_.front().sizes, request);
  } catch (const Error &error) {
    // If the fault is the program's own, it shows again.
    if (open.get() == &source || error.fault() != Fault::Input)
      throw;
    return nullptr;
  }
}

Agenda::Part &Agenda::compile(driver::Source &source, const driver::Sizes &sizes,
                              const Request &request) {
  const auto work = [kept = source.shared_from_this(), sizes] { return kept->compile(sizes); };
  Part &part = parts_.emplace_back(
      request.link != nullptr ? driver::whileLinked(*request.link, work) : work());
  warnings_ = source.warnings();
  return part;
}

void Agenda::takeShare(const std::vector<Pending> &pending, protocol::Share share) {
  std::vector<uint64_t> costs;
  costs.reserve(pending.size());
  for (const Pending &each : pending)
    costs.push_back(each.shape->cost.tableBytes + each.shape->cost.slots + 1);
  const std::vector<uint32_t> rankOf = shareOut(costs, share.ranks);
  const Shape *costliest = nullptr;
  for (size_t i = 0; i < pending.size(); ++i) {
    const auto &[records, shape] = pending[i];
    if (rankOf[i] != share.rank)
      continue;
    if (shape->part->jobs_.empty())
      ownParts_.push_back(shape->part);
    shape->part->jobs_.push_back({records, &shape->bound});
    andGates_ += shape->cost.cost.andGates;
    load_.bytes += shape->cost.tableBytes;
    if (costliest == nullptr || shape->cost.tableBytes > costliest->cost.tableBytes)
      costliest = shape;
  }
  // The chains of the others run beside it.
  if (costliest != nullptr)
    load_.chainSeconds = costliest->part->family_.at(costliest->bound)->load().chainSeconds;
}

std::string Agenda::describeDisclosure() const {
  std::vector<std::string> sizes;
  sizes.reserve(ranges_.size());
  for (const auto &[name, range] : ranges_)
    sizes.push_back(range.low == range.high
                        ? fmt::format("{}={}", name, range.low)
                        : fmt::format("{} from {} to {}", name, range.low, range.high));
  return fmt::format(
      "public: the program, the number of records (Alice {}, Bob {}) and the sizes of each{}{}\n",
      counts_.alice, counts_.bob, sizes.empty() ? "" : fmt::format(" ({})", fmt::join(sizes, ", ")),
      parts_.empty() ? "" : "; for each pair, " + driver::describeLearners(parts_.front().plan()));
}

std::string Agenda::formatCost() const {
  size_t pairs = 0;
  for (const Part *part : ownParts_)
    pairs += part->size();
  return fmt::format(
      R"("and_gates": {}, "table_bytes": {}, "records": {{"alice": {}, "bob": {}}}, )"
      R"("pairs": {}, "pairs_done_before": {}, "plans": {})",
      andGates_, load_.bytes, counts_.alice, counts_.bob, pairs, doneBefore_, ownParts_.size());
}

} // namespace wavegate::each
