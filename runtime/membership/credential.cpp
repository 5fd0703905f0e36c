#include "runtime/membership/credential.h"

#include "runtime/pairings/bls.h"
#include "runtime/support/error.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace wavegate::membership {
namespace {

using pairings::bls::Group;

constexpr int kFirstYear = 1970;

bool isRole(std::string_view role) {
  constexpr size_t kMaxRoleBytes = 200;
  return !role.empty() && role.size() <= kMaxRoleBytes && role.front() != ' ' &&
         role.back() != ' ' &&
         std::ranges::all_of(role, [](char c) { return c >= ' ' && c <= '~'; });
}

void readRevoked(SignedReader &file, std::set<Pseudonym> &revoked) {
  for (Pseudonym pseudonym; file.isAt("revoked"); revoked.insert(pseudonym))
    file.takeBytes("revoked", pseudonym);
  file.expectEnd();
}

} // namespace

Period periodAt(time_t time) {
  using namespace std::chrono;
  const year_month_day day(floor<days>(system_clock::from_time_t(time)));
  return 12 * (static_cast<int>(day.year()) - kFirstYear) + static_cast<unsigned>(day.month()) - 1;
}

std::string formatPeriod(Period period) {
  return fmt::format("{}-{:02}", kFirstYear + period / 12, period % 12 + 1);
}

void checkRole(std::string_view role) {
  // Other letters can be spelt in several ways, and a role that differs fails without a word.
  if (!isRole(role))
    fail(Fault::Usage,
         "a role is 1 to 200 visible ASCII characters, with spaces only between them");
}

SecretVector<uint8_t> pointOf(bool isOfClient, const Pseudonym &pseudonym, Period period,
                              std::string_view role, std::span<const uint8_t> scalar) {
  std::vector<uint8_t> id(pseudonym.begin(), pseudonym.end());
  for (unsigned shift = 0; shift < 32; shift += 8)
    id.push_back(period >> shift & 0xff);
  id.insert(id.end(), role.begin(), role.end());
  return pairings::bls::hashTo(isOfClient ? Group::First : Group::Second, id,
                               isOfClient ? "WAVEGATE-V1-HANDSHAKE-G1" : "WAVEGATE-V1-HANDSHAKE-G2",
                               scalar);
}

Credential Credential::read(SignedReader file) {
  Credential credential{file.authority()};
  file.takeBytes("id", credential.id);
  credential.role = file.take("role");
  file.require(isRole(credential.role));
  do {
    const std::string month(file.take("month").substr(0, 12));
    const Period year = std::strtoul(month.c_str(), nullptr, 10);
    const Period period =
        12 * (year - kFirstYear) + std::strtoul(&month[month.find('-') + 1], nullptr, 10) - 1;
    file.require(formatPeriod(period) == month);
    do {
      Badge &badge = credential.badges[period].emplace_back();
      badge.asClient.resize(bytesOf(Group::First));
      badge.asServer.resize(bytesOf(Group::Second));
      file.takeBytes("pseudonym", badge.pseudonym);
      file.takeBytes("client", badge.asClient);
      file.takeBytes("server", badge.asServer);
    } while (file.isAt("pseudonym"));
  } while (file.isAt("month"));
  readRevoked(file, credential.revoked);
  return credential;
}

void Credential::write(SignedWriter &file) const {
  file.addBytes("id", id);
  file.add("role", role);
  for (const auto &[period, ofPeriod] : badges) {
    file.add("month", formatPeriod(period));
    for (const Badge &badge : ofPeriod) {
      file.addBytes("pseudonym", badge.pseudonym);
      file.addBytes("client", badge.asClient);
      file.addBytes("server", badge.asServer);
    }
  }
  writeRevoked(revoked, file);
}

void Credential::addRevoked(SignedReader list) {
  if (list.authority() != authority)
    fail(Fault::Input, "the list of revoked members is not from the credential's authority");
  readRevoked(list, revoked);
}

void writeRevoked(const std::set<Pseudonym> &revoked, SignedWriter &file) {
  for (const Pseudonym &pseudonym : revoked)
    file.addBytes("revoked", pseudonym);
}

} // namespace wavegate::membership
