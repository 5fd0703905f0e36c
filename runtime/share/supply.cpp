#include "runtime/share/supply.h"

#include <numeric>

namespace wavegate::share {
namespace {

/// A lot has at most 4 MiB: enough products to fill a GPU. The first are smaller, so that the gates
/// can start soon.
constexpr uint64_t kFirstLotWords = 1 << 13;
constexpr uint64_t kMaxLotWords = 1 << 18;
constexpr size_t kBuffers = 16;
/// Of the COTs that silent OT keeps on its device.
constexpr double kDeviceBytes = 64e6;

template <typename T>
std::span<T> roomIn(SecretVector<T> &buffer, size_t count) {
  buffer.resize(std::max(buffer.size(), count));
  return std::span(buffer).first(count);
}

} // namespace

Supply::Supply(transport::Link &link, const Options &options)
    : link_(link), connection_(link), buffers_(kBuffers), places_(options.strands),
      nextLotWords_(kFirstLotWords), thread_([this, options](const std::stop_token &stop) {
        const StackWiper wiper;
        try {
          produce(options, stop);
        } catch (...) {
          link_.giveUp(std::current_exception());
        }
      }) {}

Supply::~Supply() {
  std::unique_lock lock(mutex_);
  const bool isAtWork = madeLots_ < firstLot_ + lots_.size();
  lock.unlock();
  if (isAtWork)
    link_.giveUp(transport::Reason::Internal);
}

void Supply::produce(const Options &options, const std::stop_token &stop) {
  DuplexChannel channel(connection_);
  std::optional<ot::SilentOt> silent;
  const unsigned threads = options.device.machine().threads;
  const auto start = [&](std::string_view name) {
    silent.emplace(channel, options.delta, options.id,
                   ot::SilentOt::Options{std::string(name),
                                         options.staysOnCpu ? (threads + 3) / 4 : threads,
                                         options.mostCots});
  };
  if (options.staysOnCpu)
    start("cpu");
  else
    options.device.use(kDeviceBytes, start);
  std::unique_lock lock(mutex_);
  device_ = silent->device();
  while (hasWork_.wait(lock, stop, [&] {
    return madeLots_ < firstLot_ + std::min(lots_.size(), buffers_.size());
  })) {
    const Lot &lot = lots_[madeLots_ - firstLot_];
    Buffer &buffer = buffers_[madeLots_ % buffers_.size()];
    lock.unlock();
    link_.check();
    if (lot.isHashed)
      silent->makeProducts(roomIn(buffer.products, lot.starts.back()));
    else
      silent->makeCots(roomIn(buffer.cots, lot.starts.back()));
    lock.lock();
    ++madeLots_;
    hasMade_.notify_all();
  }
}

void Supply::add(Lot lot) {
  const std::lock_guard lock(mutex_);
  lots_.push_back(std::move(lot));
  hasWork_.notify_one();
}

void Supply::orderProducts(std::vector<uint64_t> words) {
  while (const uint64_t total = std::reduce(words.begin(), words.end())) {
    const uint64_t lots = (total + nextLotWords_ - 1) / nextLotWords_;
    std::vector<size_t> starts = {0};
    for (uint64_t &rest : words) {
      const uint64_t part = (rest + lots - 1) / lots;
      starts.push_back(starts.back() + part);
      rest -= part;
    }
    add({true, starts, starts.back()});
    nextLotWords_ = std::min(2 * nextLotWords_, kMaxLotWords);
  }
}

void Supply::orderCots(uint64_t count) {
  for (uint64_t part = 0; count > 0; count -= part) {
    part = std::min(count, kMaxLotWords);
    std::vector<size_t> starts(places_.size() + 1, part);
    starts[0] = 0;
    add({false, starts, part});
  }
}

template <typename T>
void Supply::takeFrom(SecretVector<T> Buffer::*member, size_t strand, std::span<T> wanted) {
  Place &place = places_[strand];
  while (!wanted.empty()) {
    std::unique_lock lock(mutex_);
    place.lot = std::max(place.lot, firstLot_);
    if (place.lot == firstLot_ + lots_.size())
      throw std::logic_error("a strand takes more than was ordered");
    Lot &lot = lots_[place.lot - firstLot_];
    const size_t first = lot.starts[strand] + place.taken;
    const size_t count = std::min(lot.starts[strand + 1] - first, wanted.size());
    if (count > 0) {
      if (lot.isHashed != std::is_same_v<T, ot::Products>)
        throw std::logic_error("a strand takes another kind than was ordered");
      if (place.lot >= madeLots_ &&
          !hasMade_.wait(lock, link_.failure(), [&] { return place.lot < madeLots_; }))
        link_.check();
      lock.unlock();
      std::copy_n((buffers_[place.lot % buffers_.size()].*member).begin() + first, count,
                  wanted.begin());
      wanted = wanted.subspan(count);
      lock.lock();
    }
    place = first + count == lot.starts[strand + 1] ? Place{place.lot + 1}
                                                    : Place{place.lot, place.taken + count};
    for (lot.untaken -= count; !lots_.empty() && lots_.front().untaken == 0; ++firstLot_) {
      lots_.pop_front();
      hasWork_.notify_one();
    }
  }
}

void Supply::take(size_t strand, std::span<ot::Products> products) {
  takeFrom(&Buffer::products, strand, products);
}

void Supply::take(std::span<Block> cots) { takeFrom(&Buffer::cots, 0, cots); }

std::string_view Supply::finish() {
  connection_.exchange({}, {});
  std::unique_lock lock(mutex_);
  if (!hasMade_.wait(lock, link_.failure(), [&] { return madeLots_ == firstLot_ + lots_.size(); }))
    link_.check();
  return device_;
}

} // namespace wavegate::share
