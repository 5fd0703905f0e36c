#include "runtime/sets/order.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace wavegate::sets {
namespace {

static_assert(sizeof(Entry) == sizeof(Block));

/// A bucket of this many entries is sorted within the second cache, and there are at most so many
/// that filling them stays within it too.
constexpr size_t kEntriesOfABucket = 1024;
constexpr unsigned kMostBucketBits = 12;
constexpr size_t kLeastOfAStretch = 1 << 14;

/// Cuts `count` things into a few stretches for each thread.
class Stretches {
public:
  Stretches(size_t count, ThreadPool &pool)
      : pool_(pool), count_(count),
        size_(std::clamp<size_t>(count / kLeastOfAStretch, 1, size_t{4} * pool.size())) {}

  [[nodiscard]] size_t size() const { return size_; }

  /// `work` gets a stretch's number, its start and its end.
  void run(const std::function<void(size_t, size_t, size_t)> &work) const {
    pool_.run(size_, size_, [&](unsigned /*thread*/, uint32_t number) {
      const StackWiper wiper;
      work(number, count_ * number / size_, count_ * (number + 1) / size_);
    });
  }

private:
  ThreadPool &pool_;
  size_t count_;
  size_t size_;
};

} // namespace

Entry Entry::of(const Records &records, uint32_t index) {
  uint8_t bytes[kKeyBytes] = {};
  const std::span<const std::byte> record = records.part(index, 1);
  // A copy of a constant length needs no call, and the bytes past the record are masked off.
  if ((records.size() - index) * record.size() >= kKeyBytes)
    std::memcpy(bytes, record.data(), kKeyBytes);
  else
    std::memcpy(bytes, record.data(), record.size());
  Entry entry{0, 0, index};
  std::memcpy(&entry.high, bytes, sizeof entry.high);
  std::memcpy(&entry.low, bytes + sizeof entry.high, sizeof entry.low);
  const unsigned spareBits = 8 * (kKeyBytes - std::min(record.size(), kKeyBytes));
  entry.high = __builtin_bswap64(entry.high) & ~uint64_t{0} << (std::max(spareBits, 32U) - 32);
  entry.low = __builtin_bswap32(entry.low) & ~uint64_t{0} << std::min(spareBits, 32U);
  return entry;
}

Order::Order(const Records &records, ThreadPool &pool)
    : pages_(records.size(), Records::Content::Items), count_(records.size()) {
  const unsigned bits =
      std::clamp<unsigned>(std::bit_width(count_ / kEntriesOfABucket), 1, kMostBucketBits);
  const size_t buckets = size_t{1} << bits;
  const Stretches stretches(count_, pool);
  // First how many entries each stretch has for each bucket, and then where its next one goes.
  SecretVector<uint32_t> places(stretches.size() * buckets);
  const auto forEachEntry = [&](const auto &take) {
    stretches.run([&](size_t stretch, size_t start, size_t end) {
      for (size_t index = start; index < end; ++index) {
        const Entry entry = Entry::of(records, index);
        take(entry, places[stretch * buckets + (entry.high >> (64 - bits))]);
      }
    });
  };
  forEachEntry([](const Entry &, uint32_t &count) { ++count; });
  SecretVector<uint32_t> starts(buckets + 1);
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    uint32_t &next = starts[bucket + 1] = starts[bucket];
    for (size_t stretch = 0; stretch < stretches.size(); ++stretch)
      next += std::exchange(places[stretch * buckets + bucket], next);
  }
  const std::span<Entry> all = entries();
  forEachEntry([all](const Entry &entry, uint32_t &place) { all[place++] = entry; });
  pool.run(buckets, stretches.size(), [&](unsigned /*thread*/, uint32_t bucket) {
    std::sort(all.begin() + starts[bucket], all.begin() + starts[bucket + 1],
              [](const Entry &a, const Entry &b) { return a.key() < b.key(); });
  });
}

void Order::forEachTie(ThreadPool &pool, const std::function<void(std::span<Entry>)> &visit) const {
  const std::span<Entry> all = entries();
  const auto endOfRun = [&](size_t at) {
    while (at > 0 && at < count_ && all[at].key() == all[at - 1].key())
      ++at;
    return at;
  };
  // A visit may move the entries of its run, so each stretch learns its bounds beforehand.
  const Stretches stretches(count_, pool);
  std::vector<size_t> starts(stretches.size() + 1, count_);
  stretches.run([&](size_t stretch, size_t start, size_t) { starts[stretch] = endOfRun(start); });
  stretches.run([&](size_t stretch, size_t, size_t) {
    for (size_t start = starts[stretch], end = start; start < starts[stretch + 1]; start = end) {
      while (end < starts[stretch + 1] && all[end].key() == all[start].key())
        ++end;
      if (end - start > 1)
        visit(all.subspan(start, end - start));
    }
  });
}

void Order::gather(const Records &records, const Records &sorted, ThreadPool &pool) const {
  const std::span<const Entry> all = entries();
  Stretches(count_, pool).run([&](size_t, size_t start, size_t end) {
    for (size_t at = start; at < end; ++at)
      std::ranges::copy(records.part(all[at].index, 1), sorted.part(at, 1).begin());
  });
}

SecretVector<uint32_t> findFirsts(std::span<const std::string_view> texts, ThreadPool &pool) {
  const Records hashes(texts.size(), sizeof(XXH64_hash_t), Records::Content::Items);
  SecretVector<uint32_t> firsts(texts.size());
  Stretches(texts.size(), pool).run([&](size_t, size_t start, size_t end) {
    for (size_t index = start; index < end; ++index) {
      const XXH64_hash_t hash = XXH3_64bits(texts[index].data(), texts[index].size());
      std::memcpy(hashes.part(index, 1).data(), &hash, sizeof hash);
      firsts[index] = index;
    }
  });
  Order(hashes, pool).forEachTie(pool, [&](std::span<Entry> tie) {
    // Each pass takes the first text and its equals. A second is needed only if hashes collide.
    while (!tie.empty()) {
      const uint32_t first = std::ranges::min(tie, {}, &Entry::index).index;
      const auto others = std::ranges::partition(
          tie, [&](const Entry &entry) { return texts[entry.index] == texts[first]; });
      for (const Entry &entry : std::span(tie.begin(), others.begin()))
        firsts[entry.index] = first;
      tie = others;
    }
  });
  return firsts;
}

void sortByText(std::span<uint32_t> indices, std::span<const std::string_view> texts,
                ThreadPool &pool) {
  // Identifiers often start alike, and the keys start where they differ.
  std::string_view common = indices.empty() ? "" : texts[indices[0]];
  for (const uint32_t index : indices)
    common = {common.begin(), std::ranges::mismatch(common, texts[index]).in1};
  const Records keys(indices.size(), Entry::kKeyBytes, Records::Content::Items);
  Stretches(indices.size(), pool).run([&](size_t, size_t start, size_t end) {
    for (size_t at = start; at < end; ++at)
      texts[indices[at]].copy(reinterpret_cast<char *>(keys.part(at, 1).data()), Entry::kKeyBytes,
                              common.size());
  });
  const Order order(keys, pool);
  for (Entry &entry : order.entries())
    entry.index = indices[entry.index];
  order.forEachTie(pool, [&](std::span<Entry> tie) {
    std::ranges::sort(tie, {}, [&](const Entry &entry) { return texts[entry.index]; });
  });
  std::ranges::transform(order.entries(), indices.begin(), &Entry::index);
}

} // namespace wavegate::sets
