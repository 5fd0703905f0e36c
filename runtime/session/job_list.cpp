#include "runtime/session/job_list.h"

#include "runtime/crypto/random.h"
#include "runtime/plan/files/plan_files.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace wavegate::session {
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
std::vector<uint32_t> assignRanks(const std::vector<uint64_t> &costs, uint32_t ranks) {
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

JobList::Part::Part(std::shared_ptr<Source> source, Sizes sizes,
                    std::shared_ptr<const plan::Plan> plan, const Means &means)
    : source_(std::move(source)), sizes_(std::move(sizes)), plan_(std::move(plan)),
      digest_(plan::digest(*plan_)), garbled_(protocols().front().make(*plan_, means, {})) {}

PackedBits JobList::Part::encodeInput(size_t job, const Records &records) const {
  PackedBits bits = records.encode(pairOf(job)[records.party()], *plan_, sizesOf(job));
  for (const plan::Field &field : plan::fieldsOf(plan_->inputs, records.party())) {
    SecretBits mask(field.name == plan::kMaskField ? field.type.bitCount(sizesOf(job)) : 0);
    crypto::fillRandom(as_writable_bytes(std::span(mask)));
    for (const uint8_t byte : mask)
      bits.append(byte & 1, 1);
  }
  return bits;
}

void JobList::Part::describe(size_t job, const Records &records, const PackedBits &output,
                             Result &result) const {
  const plan::Party party = records.party();
  result.records = pairOf(job);
  result.names[party] = records.nameOf(result.records[party]);
  if (const auto fields = plan::fieldsOf(plan_->outputs, party); !fields.empty())
    result.outputs[party] = values::decode(output, fields, sizesOf(job));
}

JobList::JobList(const std::shared_ptr<Source> &source, const Terms &terms, const Means &means,
                 const std::stop_token &stop)
    : means_(means) {
  const std::vector<Pending> pending = findPending(*source, terms);
  Part *const common = pending.empty() ? nullptr : compileForAll(*source);
  for (const auto &[records, shape] : pending) {
    if (shape->part != nullptr)
      continue;
    if (stop.stop_requested())
      fail(Fault::Usage, "interrupted");
    shape->part = common != nullptr ? common : &compile(*source, shape->sizes);
    shape->bound = bindSizes(shape->part->plan(), shape->sizes);
    shape->cost = shape->part->garbled()->costAt(shape->bound);
  }
  if (common == nullptr && !parts_.empty())
    warnings_.push_back(
        {Diagnostic::Severity::Note,
         fmt::format("the program needs the values of its sizes, so the records take {} plans",
                     parts_.size())});
  takeOwn(pending, terms);
}

std::vector<JobList::Pending> JobList::findPending(const Source &source, const Terms &terms) {
  const Pair counts = totals_.records = {terms.tables.alice.records, terms.tables.bob.records};
  const uint32_t pairs = protocol::countPairs(counts.alice, counts.bob, terms.conflict);
  const std::vector<std::string> names = openSizes(source, terms.common);
  const Kinds alices = sortIntoKinds(terms.tables.alice);
  const Kinds bobs = sortIntoKinds(terms.tables.bob);
  if (alices.count * bobs.count > kMaxShapes)
    fail(Fault::Input, "the pairs of records pass the limit of {} different sizes; split the files",
         kMaxShapes);
  std::vector<Shape *> shapeOf(alices.count * bobs.count);
  std::vector<Pending> pending;
  for (uint32_t number = 0; number < pairs; ++number) {
    const Pair records{number / counts.bob, number % counts.bob};
    Shape *&shape =
        shapeOf[alices.ofRecord[records.alice] * bobs.count + bobs.ofRecord[records.bob]];
    if (shape == nullptr) {
      shape = &shapes_.emplace_back(Shape{terms.common});
      for (const plan::Party party : plan::kParties)
        addRow(shape->sizes, names, terms.tables[party].values, party, records[party],
               terms.conflict);
      source.checkLimits(shape->sizes);
      for (const auto &[name, value] : shape->sizes.values())
        ranges_[name] = ranges_[name].hull({value, value});
    }
    if (!terms.done.empty() && terms.done[number] != 0)
      ++totals_.pairsDoneBefore;
    else
      pending.insert(pending.end(), terms.copies, {records, shape});
  }
  return pending;
}

JobList::Part *JobList::compileForAll(Source &source) {
  plan::SizeValues maxima;
  for (const auto &[name, range] : ranges_)
    if (range.low != range.high)
      maxima[name] = range.high;
  const std::shared_ptr<Source> open = source.leavingOpen(maxima);
  try {
    return &compile(*open, shapes_.front().sizes);
  } catch (const Error &error) {
    // If the fault is the program's own, it shows again.
    if (open.get() == &source || error.fault() != Fault::Input)
      throw;
    return nullptr;
  }
}

JobList::Part &JobList::compile(Source &source, const Sizes &sizes) {
  Compiled compiled = source.compile(sizes);
  warnings_ = std::move(compiled.warnings);
  return parts_.emplace_back(source.shared_from_this(), sizes, std::move(compiled.plan), means_);
}

void JobList::takeOwn(const std::vector<Pending> &pending, const Terms &terms) {
  std::vector<uint64_t> costs;
  costs.reserve(pending.size());
  for (const Pending &each : pending)
    costs.push_back(each.shape->cost.bytes() + 1);
  const std::vector<uint32_t> rankOf = assignRanks(costs, terms.busyRanks());
  for (size_t i = 0; i < pending.size(); ++i) {
    const auto &[records, shape] = pending[i];
    if (rankOf[i] != terms.rank.number)
      continue;
    if (shape->part->jobs_.empty())
      ownParts_.push_back(shape->part);
    shape->part->jobs_.push_back({records, &shape->bound});
    totals_.cost += shape->cost;
    ++totals_.pairs;
  }
  totals_.plans = ownParts_.size();
}

void JobList::checkInputs(Records &records, bool peerHasSequence) const {
  if (peerHasSequence)
    records.checkAgainstSequence();
  for (const Part *part : ownParts_) {
    std::vector<bool> isChecked(records.count());
    for (size_t job = 0; job < part->size(); ++job) {
      const uint32_t record = part->pairOf(job)[records.party()];
      if (!isChecked[record])
        records.check(record, part->plan(), part->sizesOf(job));
      isChecked[record] = true;
    }
  }
}

Disclosure JobList::disclosure(bool isBatch) const {
  return {ranges_, isBatch ? std::optional(totals_.records) : std::nullopt,
          parts_.empty() ? nullptr : &parts_.front().plan(), true, means_.isActive};
}

Outcome JobList::outcome(bool isBatch) const {
  if (isBatch)
    return {.totals = totals_};
  return {.sizes = publicValues(parts_.front().plan(), shapes_.front().bound), .totals = totals_};
}

} // namespace wavegate::session
