#pragma once

#include "runtime/ot/base_ot.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <functional>
#include <future>

namespace wavegate::test {

using Message = std::vector<std::byte>;

/// One end of a link in memory.
class End : public ot::Channel {
public:
  /// Every message from this end, in order.
  std::vector<Message> sent;
  /// May alter the message with a given number on its way out.
  std::function<void(size_t, Message &)> alter;
  End *peer = nullptr;

  void send(std::span<const std::byte> message) override {
    const std::lock_guard lock(mutex_);
    sent.emplace_back(message.begin(), message.end());
    if (alter)
      alter(sent.size() - 1, sent.back());
    changed_.notify_one();
  }

  void receive(std::span<std::byte> message) override {
    std::unique_lock lock(peer->mutex_);
    peer->changed_.wait(lock, [&] { return peer->closed_ || received_ < peer->sent.size(); });
    if (received_ == peer->sent.size() || peer->sent[received_].size() != message.size())
      fail(Fault::Peer, "no message of that length came");
    std::copy_n(peer->sent[received_++].begin(), message.size(), message.begin());
  }

  [[nodiscard]] size_t bytesSent() const {
    size_t bytes = 0;
    for (const Message &message : sent)
      bytes += message.size();
    return bytes;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t received_ = 0;
  bool closed_ = false;
};

struct MemoryLink {
  End garbler;
  End evaluator;

  MemoryLink() {
    garbler.peer = &evaluator;
    evaluator.peer = &garbler;
  }
};

/// Runs one party on a thread of its own, and closes its end however it finishes.
template <typename Party>
auto launch(End &end, const Party &party) {
  return std::async(std::launch::async, [&end, party] {
    const std::unique_ptr<End, void (*)(End *)> closer(&end, [](End *open) { open->close(); });
    return party();
  });
}

} // namespace wavegate::test
