// What the parties settle before any input is used: greet(), then compile or load the plan at the
// sizes that it returns, then agree(). A party that fails in between calls Link::giveUp().
#pragma once

#include "runtime/device/forecast.h"
#include "runtime/plan/link_speed.h"
#include "runtime/plan/type.h"
#include "runtime/transport/link.h"

#include <array>
#include <string>

namespace wavegate::protocol {

/// Changes with any message, with the parameter sets of silent OT, and with the order or numbering
/// of gates that a plan gives.
constexpr uint32_t kProtocolVersion = 7;

/// The protocol in the greeting of a party that intersects sets, and runs no program.
constexpr const char *kIntersection = "intersect";

/// What one side knows before it has a plan. All of it is public.
struct Greeting {
  plan::Party party = plan::Party::Alice;
  std::string version;      ///< Of Wavegate, such as "0.1.0".
  std::string sourceDigest; ///< In hexadecimal. Compared only if both sides have one.
  plan::SizeValues sizes;   ///< From this side's input and -D options.
  uint32_t protocolVersion = kProtocolVersion;
  uint32_t records = 0;          ///< To run the program on each of; zero for a single run.
  uint32_t acceptedRecords = 1;  ///< The most that the peer may bring.
  std::string protocol = "auto"; ///< Or the name of the one that this side insists on.
  bool hasSequence = false;      ///< Whether a text of Char comes from FASTA or FASTQ.
  plan::Party garbler = plan::Party::Alice;
  bool hasShallowPlan = false; ///< It can compile the program for depth.
  device::Machine machine{};
  std::optional<plan::LinkSpeed> link{}; ///< As its user gave it.
  uint32_t tests = 0;                    ///< Of active security; zero if this side trusts its peer.
  bool isFromHere = false;               ///< Of one that was read: its sender runs on this machine.
};

struct PlanClaim {
  std::string digest;
  plan::SizeValues sizes;
};

/// Each fails with Fault::Peer if it is malformed. A
/// greeting of another version gives only its two versions.
[[nodiscard]] Greeting readGreeting(const SecretVector<std::byte> &bytes);
[[nodiscard]] PlanClaim readPlanClaim(const SecretVector<std::byte> &bytes);

using SessionId = std::array<uint8_t, 32>;

/// Two parties whose greetings fit together.
struct Meeting {
  plan::Party party = plan::Party::Alice; ///< This side.
  std::string version;
  std::string peerVersion;
  /// Of both sides. A name that was not in this side's greeting is the peer's word alone: the
  /// caller decides whether the peer may set it.
  plan::SizeValues sizes;
  SessionId id{}; ///< From fresh randomness of both sides.
  uint32_t peerRecords = 0;
  plan::ByParty<bool> hasSequence;
  std::string protocol;        ///< "auto", unless a side insists on one.
  bool hasShallowPlan = false; ///< Both have.
  plan::ByParty<device::Machine> machines;
  bool sharesMachine = false;
  std::optional<plan::LinkSpeed> link; ///< Of two, the lower rates and the longer round trip.
  plan::ByParty<uint32_t> acceptedRecords;
};

/// Two parties who hold the same plan at the same sizes.
struct Agreement {
  plan::Party party = plan::Party::Alice; ///< This side.
  SessionId id{};                         ///< Covers the meeting, the plan and the sizes.
};

/// Enough results give a party's input away, so it must have `accepted` as many as its guest
/// brings. Both sides fail with Fault::Peer if it has not.
void requireConsent(transport::Link &link, plan::Party guest, uint64_t records, uint32_t accepted);

/// Both sides fail with Fault::Peer, and say what differs, unless they have different names and
/// the same version, security, source, garbler and value for each size that both name, and both or
/// neither has records, and neither has more than the other accepts, and they insist on no two
/// protocols.
[[nodiscard]] Meeting greet(transport::Link &link, const Greeting &greeting);

/// Both sides fail with Fault::Peer, and say what differs, unless they give the same digest, in
/// hexadecimal, and the same sizes. A message that `afterSending` sends costs no round trip.
[[nodiscard]] Agreement agree(transport::Link &link, const Meeting &meeting,
                              const std::string &planDigest, const plan::SizeValues &sizes,
                              const std::function<void()> &afterSending = {});

} // namespace wavegate::protocol
