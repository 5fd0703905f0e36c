// The readers of credentials, and of the points of pairings.
#include "runtime/membership/credential.h"
#include "runtime/pairings/bls.h"
#include "runtime/pairings/calculator.h"
#include "runtime/support/error.h"
#include "test/fuzz/targets.h"

#include <cstring>
#include <sstream>

namespace wavegate::fuzz {
namespace {

using namespace membership;

constexpr std::array<uint8_t, kSeedBytes> kAuthoritySeed{1};

/// After a '+' come lines that get a valid signature, which no fuzzer would find.
void readCredential(std::string_view bytes) {
  SecretText text(bytes);
  if (bytes.starts_with('+')) {
    SignedWriter file("credential", kAuthoritySeed);
    std::istringstream lines(std::string(bytes.substr(1)));
    for (std::string name, value; std::getline(lines, name, ' ') && std::getline(lines, value);)
      file.add(name, value);
    text = file.finish();
  }
  const Credential credential = Credential::read({"credential", std::move(text), "in"});
  require(!credential.badges.empty() && !credential.badges.begin()->second.empty(),
          "a credential has a badge");
}

Cases credentialSeeds() {
  const Badge badge{{3}, SecretVector<uint8_t>(48), SecretVector<uint8_t>(96)};
  SignedWriter file("credential", kAuthoritySeed);
  Credential{.role = "a lab", .badges = {{683, {badge, badge}}, {684, {badge}}}, .revoked = {{9}}}
      .write(file);
  const std::string whole(file.finish().expose());
  const size_t start = whole.find("\nid ") + 1;
  return {whole, '+' + whole.substr(start, whole.find("signature ") - start)};
}

const pairings::Groups kPrimeGroups[] = {{pairings::Groups::Family::Bn254},
                                         {pairings::Groups::Family::Bls12381}};

/// The length picks the form: a compressed pair, or a packed one on either curve.
void readPoints(std::string_view bytes) {
  for (const pairings::Groups &groups : kPrimeGroups) {
    const pairings::Widths widths = groups.widthsOf(pairings::Operation::Pair);
    std::vector<uint32_t> words(widths.left + widths.right);
    if (bytes.size() != sizeof(uint32_t) * words.size())
      continue;
    std::memcpy(words.data(), bytes.data(), bytes.size());
    std::vector<uint32_t> value(widths.result);
    if (pairings::makeCalculator(groups, "cpu", 1)
            ->calculate(pairings::Operation::Pair, std::span(words).first(widths.left),
                        std::span(words).last(widths.right), value))
      fail(Fault::Input, "a point is invalid");
    require(value != std::vector<uint32_t>(value.size()), "no pairing is zero");
    return;
  }
  const std::span all(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size());
  const size_t first = std::min(all.size(), bytesOf(pairings::bls::Group::First));
  if (pairings::bls::pair(all.first(first), all.subspan(first)).empty())
    fail(Fault::Input, "a point is invalid");
}

Cases pointSeeds() {
  Cases seeds(1);
  for (const bool isOfClient : {true, false})
    std::ranges::copy(pointOf(isOfClient, {}, 0, "lab"), std::back_inserter(seeds[0]));
  for (const pairings::Groups &groups : kPrimeGroups) {
    const std::vector<uint32_t> words = groups.generators();
    seeds.emplace_back(reinterpret_cast<const char *>(words.data()),
                       sizeof(uint32_t) * words.size());
  }
  return seeds;
}

} // namespace

const Target kCredentials{"credentials", readCredential, credentialSeeds};
const Target kPoints{"points", readPoints, pointSeeds};

} // namespace wavegate::fuzz
