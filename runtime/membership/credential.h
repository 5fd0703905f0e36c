#pragma once

#include "runtime/membership/signed_file.h"

#include <map>
#include <set>

namespace wavegate::membership {

/// Months since January 1970, in UTC.
using Period = uint32_t;
[[nodiscard]] Period periodAt(time_t time);
/// As "2027-01".
[[nodiscard]] std::string formatPeriod(Period period);

using Pseudonym = std::array<uint8_t, 16>;
using CredentialId = std::array<uint8_t, 8>;

/// Fails with Fault::Usage unless it is a short line of text.
void checkRole(std::string_view role);

/// The hash of a pseudonym in a role and a period, times the authority's scalar if that is given.
/// A client has its own in the first group, and a server in the second.
[[nodiscard]] SecretVector<uint8_t> pointOf(bool isOfClient, const Pseudonym &pseudonym,
                                            Period period, std::string_view role,
                                            std::span<const uint8_t> scalar = {});

/// A pseudonym, and what proves it.
struct Badge {
  Pseudonym pseudonym;
  SecretVector<uint8_t> asClient;
  SecretVector<uint8_t> asServer;
};

struct Credential {
  /// Fails with Fault::Input if it is damaged.
  [[nodiscard]] static Credential read(SignedReader file);
  void write(SignedWriter &file) const;
  /// Adds a list to its own. Fails with Fault::Input if that is another authority's.
  void addRevoked(SignedReader list);

  PublicKey authority{};
  CredentialId id{};
  std::string role;
  std::map<Period, std::vector<Badge>> badges; ///< Neither it nor any of its lists is empty.
  std::set<Pseudonym> revoked;
};

void writeRevoked(const std::set<Pseudonym> &revoked, SignedWriter &file);

} // namespace wavegate::membership
