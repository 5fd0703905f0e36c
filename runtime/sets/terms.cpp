#include "runtime/sets/terms.h"

#include "runtime/curves/product.h"
#include "runtime/protocol/messages.h"
#include "runtime/support/option_names.h"

namespace wavegate::sets {
namespace {

using plan::ByParty;
using plan::Party;
using values::ItemShape;

constexpr unsigned kFalseMatchBits = 40;

transport::Writer writeTerms(const Terms &terms) {
  transport::Writer message;
  message.put(std::array<uint8_t, 5>{static_cast<uint8_t>(terms.reveal), terms.to != Party::Bob,
                                     terms.to != Party::Alice, terms.rules.isCanonical,
                                     terms.rules.ignoresCase});
  message.put(terms.rules.kmers);
  message.put(terms.shape);
  message.put(terms.size);
  message.put(terms.accepted);
  message.put(terms.streams);
  return message;
}

std::string describeOption(std::string_view name, bool isGiven, std::string_view value = "true") {
  return isGiven ? option(name, value) : "no " + option(name);
}

/// The options that both sides need alike, as each has them.
std::vector<std::string> optionsOf(const Terms &terms) {
  return {option("reveal", kRevealNames[static_cast<size_t>(terms.reveal)]),
          describeOption("to", terms.to.has_value(), plan::keyOf(terms.to.value_or(Party::Alice))),
          describeOption("kmers", terms.rules.kmers != 0, std::to_string(terms.rules.kmers)),
          describeOption("canonical", terms.rules.isCanonical),
          describeOption("ignore_case", terms.rules.ignoresCase)};
}

std::string describeShape(const ItemShape &shape) {
  return shape.kind == ItemShape::Kind::Variant ? "variants from a VCF"
         : shape.columns == 1                   ? "a plain list"
                                                : fmt::format("keys of {} columns", shape.columns);
}

void compareTerms(transport::Link &link, const ByParty<Terms> &terms) {
  const ByParty<std::vector<std::string>> options{optionsOf(terms.alice), optionsOf(terms.bob)};
  if (const auto [hers, his] = std::ranges::mismatch(options.alice, options.bob);
      hers != options.alice.end())
    protocol::disagree(
        link, fmt::format("the options differ: Alice has {} and Bob has {}; both need the same",
                          *hers, *his));
  for (const Party guest : plan::kParties)
    if (const Party host = otherParty(guest); terms[guest].size > terms[host].accepted)
      protocol::disagree(
          link, fmt::format("{0} has {1} items, and {2} accepts {3}; a long enough list could hold "
                            "every possible item, so {2} must agree with {4}",
                            plan::nameOf(guest), terms[guest].size, plan::nameOf(host),
                            terms[host].accepted,
                            option("peer_items", std::to_string(terms[guest].size))));
  if (terms.alice.size == 0 || terms.bob.size == 0)
    return;
  const ItemShape &hers = terms.alice.shape;
  const ItemShape &his = terms.bob.shape;
  if (hers.kind != his.kind || hers.columns != his.columns)
    protocol::disagree(
        link, fmt::format("the items differ, so none could match: Alice has {} and Bob has {}",
                          describeShape(hers), describeShape(his)));
  if (hers.titles == his.titles && hers.orderedTitles != his.orderedTitles)
    protocol::disagree(
        link,
        fmt::format(
            "the keys have the same columns in different orders; give each {} in the same order",
            option("column")));
  if (hers.genomeMark != his.genomeMark && hers.genomeMark != 0 && his.genomeMark != 0)
    protocol::disagree(
        link, fmt::format("the reference genomes differ: chromosome 1 has {} bases in Alice's VCF "
                          "and {} in Bob's; lift one over to the other's",
                          hers.genomeMark, his.genomeMark));
}

} // namespace

Terms readTerms(const SecretVector<std::byte> &bytes) {
  transport::Reader message(bytes, "description of its set");
  const auto [reveal, aliceLearns, bobLearns, isCanonical, ignoresCase] =
      message.get<std::array<uint8_t, 5>>();
  message.require(reveal < kRevealNames.size() && (aliceLearns | bobLearns) == 1 &&
                  (isCanonical | ignoresCase) <= 1);
  const Terms terms{Reveal{reveal},
                    aliceLearns == bobLearns
                        ? std::nullopt
                        : std::optional(aliceLearns != 0 ? Party::Alice : Party::Bob),
                    {message.get<uint32_t>(), isCanonical != 0, ignoresCase != 0},
                    message.get<ItemShape>(),
                    message.get<uint32_t>(),
                    message.get<uint32_t>(),
                    message.get<transport::StreamWish>()};
  message.require(terms.shape.kind <= ItemShape::Kind::Variant && terms.size <= values::kMaxItems);
  message.expectEnd();
  return terms;
}

uint32_t Deal::tagBytes() const {
  const uint64_t pairs = std::max<uint64_t>(receiverSize() * senderSize(), 1);
  return (kFalseMatchBits + std::bit_width(pairs - 1) + 7) / 8;
}

uint64_t Deal::multiplicationsOf(Party who) const {
  return hasEmptySet() ? 0 : receiverSize() + sizes[who];
}

Deal settle(transport::Link &link, Party party, const Terms &own) {
  return protocol::givingUpOnFailure(link, [&] {
    link.send(protocol::kSetTerms, writeTerms(own).bytes());
    ByParty<Terms> terms{own, own};
    terms[otherParty(party)] =
        readTerms(link.receive(protocol::kSetTerms, transport::kMaxMessageBytes));
    compareTerms(link, terms);
    Deal deal{party,
              own.reveal,
              {terms.alice.size, terms.bob.size},
              {own.to != Party::Bob, own.to != Party::Alice},
              own.to.value_or(terms.bob.size < terms.alice.size ? Party::Bob : Party::Alice)};
    deal.connections = transport::agreeOnConnections(terms.alice.streams, terms.bob.streams,
                                                     deal.receiverSize() * curves::kPointBytes +
                                                         deal.senderSize() * deal.tagBytes());
    return deal;
  });
}

} // namespace wavegate::sets
