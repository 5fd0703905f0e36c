#include "runtime/session/consent.h"

#include "runtime/values/letters.h"

#include <set>

namespace wavegate::session {
namespace {

using plan::Type;

/// Rows of bytes are as often blocks or names, unless they come from FASTA.
bool isSequence(const Type &type, bool isFromFasta) {
  if (type.form == Type::Form::Bounded)
    return values::isText(type.parts[0]);
  return values::isText(type) && (isFromFasta || type.parts[0].kind == Type::Kind::Alphabet);
}

int64_t sequencesIn(const Type &type, std::span<const int64_t> sizes, bool isFromFasta) {
  if (type.kind == Type::Kind::Array && isSequence(type.parts[0], isFromFasta))
    return type.lengthAt(sizes);
  int64_t most = 0;
  if (type.kind == Type::Kind::Struct)
    for (const Type &part : type.parts)
      most = std::max(most, sequencesIn(part, sizes, isFromFasta));
  return most;
}

int64_t longestListIn(const Type &type, std::span<const int64_t> sizes) {
  int64_t longest = type.kind == Type::Kind::Array ? type.lengthAt(sizes) : 0;
  for (const Type &part : type.parts)
    longest = std::max(longest, longestListIn(part, sizes));
  return longest;
}

int64_t resultsOfJob(const plan::Plan &plan, plan::Party party, std::span<const int64_t> sizes,
                     bool isFromFasta) {
  int64_t sequences = 0;
  int64_t longest = 0;
  for (const plan::Field &field : plan::fieldsOf(plan.inputs, party))
    sequences = std::max(sequences, sequencesIn(field.type, sizes, isFromFasta));
  for (const plan::Field &field : plan::fieldsOf(plan.outputs, party))
    longest = std::max(longest, longestListIn(field.type, sizes));
  return longest >= sequences ? std::max<int64_t>(sequences, 1) : 1;
}

} // namespace

void requireConsentToLists(transport::Link &link, const JobList &list,
                           const protocol::Meeting &meeting) {
  for (const plan::Party party : plan::kParties) {
    uint64_t results = 0;
    for (const JobList::Part *part : list.parts()) {
      std::set<const protocol::Sizes *> seen;
      for (size_t job = 0; job < part->size(); ++job)
        if (seen.insert(&part->sizesOf(job)).second)
          results =
              std::max<uint64_t>(results, resultsOfJob(part->plan(), party, part->sizesOf(job),
                                                       meeting.hasSequence[party]));
    }
    results *= list.outcome(true).totals.records[party];
    protocol::requireConsent(link, party, results, meeting.acceptedRecords[otherParty(party)]);
  }
}

} // namespace wavegate::session
