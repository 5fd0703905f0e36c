// The encoding of messages: integers are little-endian, and text has its length in front.
#pragma once

#include "runtime/support/error.h"
#include "runtime/support/secret.h"

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace wavegate::transport {

static_assert(std::endian::native == std::endian::little);

/// A value that is its bytes and nothing else: no padding, and no bytes that are not a value.
template <typename T>
concept Plain = std::has_unique_object_representations_v<T> && !std::is_same_v<T, bool>;

class Writer {
public:
  template <Plain T>
  void put(const T &value) {
    bytes_.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
  void putText(std::string_view text) {
    put<uint32_t>(text.size());
    bytes_ += text;
  }
  [[nodiscard]] std::span<const std::byte> bytes() const { return as_bytes(std::span(bytes_)); }

private:
  std::string bytes_;
};

/// Reads a message of the peer. One that is too short or too long is a Fault::Peer.
class Reader {
public:
  /// `name` says which message this is, for errors.
  Reader(SecretVector<std::byte> message, const char *name)
      : message_(std::move(message)), name_(name) {}

  template <Plain T>
  [[nodiscard]] T get() {
    T value;
    std::memcpy(&value, take(sizeof value), sizeof value);
    return value;
  }
  /// The text may hold any bytes: check it before printing it.
  [[nodiscard]] std::string getText() {
    const auto length = get<uint32_t>();
    return {reinterpret_cast<const char *>(take(length)), length};
  }
  [[nodiscard]] bool isAtEnd() const { return position_ == message_.size(); }
  void expectEnd() const { require(isAtEnd()); }
  void require(bool condition) const {
    if (!condition)
      fail(Fault::Peer, "the peer sent a malformed {}", name_);
  }

private:
  const std::byte *take(size_t count) {
    require(count <= message_.size() - position_);
    return message_.data() + std::exchange(position_, position_ + count);
  }

  SecretVector<std::byte> message_;
  const char *name_;
  size_t position_ = 0;
};

} // namespace wavegate::transport
