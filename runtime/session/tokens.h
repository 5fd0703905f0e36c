#pragma once

#include "runtime/protocol/record_lists.h"
#include "runtime/transport/keys.h"

namespace wavegate::session {

/// Tokens for a party that keeps no checkpoint. When its peer resumes and shows one, the party can
/// tell that it made it, for the same program and records. Nobody without its key learns anything.
class SelfProvingTokens {
public:
  /// `digest` covers the program and the records.
  SelfProvingTokens(transport::Identity identity, std::string digest)
      : identity_(std::move(identity)), digest_(std::move(digest)) {}

  /// Keeps the first half of `random`, and puts a tag in the second.
  [[nodiscard]] protocol::Token make(protocol::Token random) const;
  [[nodiscard]] bool made(const protocol::Token &token) const;

private:
  transport::Identity identity_;
  std::string digest_;
};

} // namespace wavegate::session
