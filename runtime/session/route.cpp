#include "runtime/session/route.h"

#include "runtime/crypto/random.h"
#include "runtime/membership/introduction.h"
#include "runtime/storage/state_folder.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "runtime/support/option_names.h"
#include "runtime/transport/tls_policy.h"

#include <sodium/crypto_hash_sha256.h>

#include <cmath>

namespace wavegate::session {
namespace {

std::chrono::milliseconds timeoutOf(double seconds) {
  constexpr double kShortest = 0.1; // A TLS handshake must fit.
  constexpr double kLongest = 30 * 24 * 3600;
  if (!(seconds >= kShortest && seconds <= kLongest))
    fail(Fault::Usage, "{} takes {} to {} seconds", option("timeout"), kShortest, kLongest);
  return std::chrono::milliseconds(std::llround(1000 * seconds));
}

/// Takes a pseudonym that no run has shown, as long as there is one. It starts at random, since
/// other machines and fresh containers have no record of what this one showed.
size_t pickUnshown(const storage::StateFolder &shown, std::span<const membership::Badge> badges) {
  const size_t start = crypto::randomBlock().low % badges.size();
  for (size_t step = 0; step < badges.size(); ++step) {
    const size_t i = (start + step) % badges.size();
    const std::filesystem::path mark =
        shown.path() / sha256(as_bytes(std::span(badges[i].pseudonym)));
    if (!exists(mark) && createFile({mark, "", FileContents::Readers::Owner}))
      return i;
  }
  return start;
}

std::shared_ptr<membership::Member> memberOf(const RouteOptions &options) {
  using membership::SignedReader;
  if (options.credential.empty())
    return nullptr;
  auto credential =
      membership::Credential::read(SignedReader::open("credential", options.credential));
  if (!options.revoked.empty())
    credential.addRevoked(SignedReader::open("revocation", options.revoked));
  const storage::StateFolder shown("pseudonyms-1", "which pseudonyms were shown");
  return std::make_shared<membership::Member>(std::move(credential), options.peerRole,
                                              std::bind_front(pickUnshown, shown));
}

transport::LinkOptions linkOptionsOf(const RouteOptions &options, double timeout, Notice notice) {
  const bool pinsPeer = options.credential.empty() || !options.key.empty() || !options.peer.empty();
  const auto peer =
      pinsPeer ? transport::Fingerprint::parse(options.peer) : transport::Fingerprint();
  const std::chrono::milliseconds patience = timeoutOf(timeout);
  return {.identity =
              pinsPeer ? transport::Identity::load(options.key) : transport::Identity::generate(),
          .peer = peer,
          .timeout = patience,
          .notice = std::move(notice),
          .member = memberOf(options),
          .pinsPeer = pinsPeer};
}

transport::Identity lastingIdentityOf(const transport::LinkOptions &link) {
  if (link.pinsPeer)
    return link.identity;
  const SecretVector<uint8_t> &point = link.member->credential().badges.begin()->second[0].asServer;
  SecretVector<uint8_t> secret(crypto_hash_sha256_BYTES);
  crypto_hash_sha256(secret.data(), point.data(), point.size());
  return transport::Identity(secret);
}

} // namespace

Route::Route(transport::Endpoint endpoint, bool listens, transport::LinkOptions link)
    : endpoint_(std::move(endpoint)), link_(std::move(link)), identity_(lastingIdentityOf(link_)) {
  if (listens)
    endpoint_ = listener_.emplace(endpoint_, link_.timeout).endpoint();
}

Route::Route(const RouteOptions &options, double timeout, Notice notice)
    : Route{transport::Endpoint::parse(options.address), options.listens,
            linkOptionsOf(options, timeout, std::move(notice))} {}

plan::ByParty<Route> Route::local(double timeout) {
  const plan::ByParty<transport::Identity> keys{transport::Identity::generate(),
                                                transport::Identity::generate()};
  const auto linkOf = [&](plan::Party party) {
    return transport::LinkOptions{.identity = keys[party],
                                  .peer = keys[otherParty(party)].fingerprint(),
                                  .timeout = timeoutOf(timeout),
                                  .meetingTimeout = std::chrono::days(30)};
  };
  Route alice(transport::Endpoint{"127.0.0.1", 0}, true, linkOf(plan::Party::Alice));
  Route bob(alice.endpoint(), false, linkOf(plan::Party::Bob));
  return {std::move(alice), std::move(bob)};
}

std::vector<std::string> Route::peerNames() const {
  std::vector<std::string> names;
  if (link_.pinsPeer)
    names.push_back(link_.peer.format());
  if (link_.member) {
    const std::string role =
        hexOf(as_bytes(std::span(link_.member->credential().authority))) + link_.member->peerRole();
    names.push_back(sha256(as_bytes(std::span(role))));
  }
  return names;
}

transport::Link Route::meet(std::stop_token cancel) const {
  transport::LinkOptions options = link_;
  options.cancel = std::move(cancel);
  return open(std::move(options));
}

void Route::tellOfGivingUp(transport::Reason reason) const {
  constexpr std::chrono::milliseconds kPatience{1500};
  try {
    open({.identity = link_.identity,
          .peer = link_.peer,
          .timeout = std::min(link_.timeout, kPatience),
          .member = link_.member,
          .pinsPeer = link_.pinsPeer})
        .giveUp(reason);
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): nobody was there to be told.
  }
}

transport::Link Route::open(transport::LinkOptions options) const {
  return listener_ ? transport::Link::accept(*listener_, std::move(options))
                   : transport::Link::connect(endpoint_, std::move(options));
}

std::string makeKey(const std::filesystem::path &path) {
  const auto identity = transport::Identity::generate();
  // A key that this machine may not use is refused before its fingerprint goes to a peer.
  std::ignore = transport::newTlsContext(identity);
  identity.save(path);
  return identity.fingerprint().format();
}

} // namespace wavegate::session
