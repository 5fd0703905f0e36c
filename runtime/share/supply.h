#pragma once

#include "runtime/device/choice.h"
#include "runtime/ot/silent_ot.h"
#include "runtime/protocol/handshake.h"
#include "runtime/transport/duplex.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace wavegate::share {

/// Carries oblivious transfer on a connection of its own.
class DuplexChannel final : public ot::Channel {
public:
  explicit DuplexChannel(transport::Duplex &duplex) : duplex_(duplex) {}
  void send(std::span<const std::byte> message) override { duplex_.exchange(message, {}); }
  void receive(std::span<std::byte> message) override { duplex_.exchange({}, message); }

private:
  transport::Duplex &duplex_;
};

/// Runs silent OT on a thread and a connection of its own, ahead of the strands that use its
/// results, in bounded memory. Both parties place the same orders, so which COT serves which gate
/// never depends on timing. Each is handed out once. Its failures are the link's.
class Supply {
public:
  struct Options {
    const device::Choice &device;
    const crypto::Delta *delta; ///< The sender's; null for the receiver. It outlives the supply.
    protocol::SessionId id;     ///< New for every supply.
    size_t strands;
    uint64_t mostCots; ///< No less than all orders together.
    /// For COTs that are not hashed: copying them from a GPU takes as long as a few cores do.
    bool staysOnCpu = false;
  };

  Supply(transport::Link &link, const Options &options);
  /// If its thread is still at work, the link gives up.
  ~Supply();

  /// Orders so many words for each strand. They are made side by side, in proportion.
  void orderProducts(std::vector<uint64_t> words);
  /// Orders COTs as they are, for strand 0: a multiple of 64.
  void orderCots(uint64_t count);

  /// A strand takes what was ordered for it in the order of the orders, in pieces of any size.
  void take(size_t strand, std::span<ot::Products> products);
  void take(std::span<Block> cots);

  /// Names the device that ran, once the connection is open and all orders are made. At most a few
  /// million COTs may be left untaken.
  std::string_view finish();

private:
  /// What one call of the silent OT makes.
  struct Lot {
    bool isHashed;
    std::vector<size_t> starts; ///< Of each strand's part, and then the end.
    size_t untaken;
  };
  struct Buffer {
    SecretVector<ot::Products> products;
    SecretVector<Block> cots;
  };
  struct Place {
    uint64_t lot = 0;
    size_t taken = 0; ///< Of the strand's part.
  };

  void produce(const Options &options, const std::stop_token &stop);
  void add(Lot lot);
  template <typename T>
  void takeFrom(SecretVector<T> Buffer::*member, size_t strand, std::span<T> wanted);

  transport::Link &link_;
  transport::Duplex connection_;
  std::vector<Buffer> buffers_; // Lot n uses buffer n mod their number.
  std::vector<Place> places_;   // For each strand.
  uint64_t nextLotWords_;

  std::mutex mutex_; // Guards everything below.
  std::condition_variable_any hasWork_;
  std::condition_variable_any hasMade_;
  std::deque<Lot> lots_; // From the first that is not wholly taken on.
  uint64_t firstLot_ = 0;
  uint64_t madeLots_ = 0;
  std::string_view device_ = "cpu";
  std::jthread thread_;
};

} // namespace wavegate::share
