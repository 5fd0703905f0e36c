#include "runtime/session/holdings.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/session/protocols.h"
#include "runtime/support/hex.h"
#include "runtime/support/option_names.h"

namespace wavegate::session {
namespace {

/// The plan that a preparation holds, at its sizes.
class PreparedSource final : public PlanSource {
public:
  /// Options that were repeated from preparing must not be ignored where they differ.
  PreparedSource(const storage::Preparation &preparation, const Request &request)
      : PlanSource(std::make_shared<plan::Plan>(preparation.loadPlan()), {}) {
    const storage::Record &record = preparation.record();
    options_ = request.source ? request.source->options() : request.sourceOptions;
    given_ = {};
    given_.add(record.sizes, {"the preparation", Fault::Input});
    for (const auto &[name, value] : options_.defines)
      if (!record.sizes.contains(name))
        fail(Fault::Usage, "{}: the preparation was made without it",
             option("defines", fmt::format("{}={}", name, value)));
    addDefines();
    digest_ = record.sourceDigest;
    if (request.tiling.slices != 0 && request.tiling.slices != record.tileSlices)
      fail(Fault::Usage, "the preparation {} has another schedule; leave {} and {} out",
           preparation.path().string(), option("schedule"), option("tile"));
    if (request.garbler && request.garbler != record.garbler)
      fail(Fault::Usage, "the preparation {} has another garbler; leave {} out",
           preparation.path().string(), option("garbler"));
    if (request.source)
      compareWith(*request.source, preparation);
    else if (shapesPlan())
      fail(Fault::Usage, "{} and {} apply to a program; a preparation is already compiled",
           option("optimise", "false"), option("maxima"));
  }

private:
  [[nodiscard]] bool shapesPlan() const {
    return !options_.optimises || !options_.maxima.empty() || !options_.fractions.empty();
  }

  void compareWith(Source &program, const storage::Preparation &preparation) {
    if (!shapesPlan() && !program.digest().empty() && !digest_.empty() &&
                program.circuitsDigest().empty()
            ? program.digest() != digest_
            : plan::digest(*program.compile(given_).plan) != preparation.record().planDigest)
      fail(Fault::Input,
           "the preparation {} was made for another program, or with other options; to run it, "
           "leave {} out",
           preparation.path().string(), option("source"));
    // A stored plan may not name the filling of the program that it was compiled from.
    filling_ = filling_ ? filling_ : program.filling();
  }
};

/// A cheat could otherwise choose the circuit, or exhaust this machine.
void requireBoundsOnPeer(const Source &source, const Records &records) {
  const std::vector<std::string> names = openSizes(source, records.known());
  const std::vector<int64_t> sizes = records.table(records.known(), Fault::Input).values;
  for (size_t i = 0; i < sizes.size(); ++i)
    if (const std::string &name = names[i % names.size()];
        sizes[i] == protocol::SizeTable::kUnset && !source.options().maxima.contains(name))
      fail(Fault::Usage, "under {} the peer may not set {} as it likes; give {} or {}",
           option("security", "active"), name, option("defines", name + "=VALUE"),
           option("maxima", name + "=VALUE"));
}

} // namespace

Holdings::Holdings(plan::Party party, const Request &request, bool isLocal)
    : protocol(protocolOf(request)), garbler(request.garbler.value_or(plan::Party::Alice)),
      tiling(request.tiling), source_(request.source) {
  requireOneOf(deviceNames(), "device", request.devices[party]);
  if (request.prepared) {
    try {
      preparation = storage::Preparation::open(*request.prepared, party);
      source_ = std::make_shared<PreparedSource>(*preparation, request);
    } catch (const Error &error) {
      if (error.fault() == Fault::Usage)
        throw;
      throw transport::ErrorWithReason(error, transport::Reason::BadPreparation);
    }
    garbler = preparation->record().garbler;
    tiling = {preparation->record().tileSlices};
  }
  hasGates = party == garbler ? !request.prepared : !request.prepare;
  if (!source_)
    fail(Fault::Usage, "a run needs {}, or a preparation", option("source"));
  if (request.isBatch && preparation && tiling.slices != 0)
    fail(Fault::Usage, "the preparation {} has the cross-slice schedule, which a batch cannot use",
         preparation->path().string());
  if (request.isBatch && tiling.slices != 0)
    fail(Fault::Usage, "a batch fills a GPU with many records at once; leave {} out",
         option("schedule"));
  if ((request.prepare || request.prepared) && request.rank.count > 1)
    fail(Fault::Usage, "a preparation serves one process, not several ranks");
  if (request.prepare) {
    draft = std::make_unique<storage::Draft>(*request.prepare, party);
    records_.emplace(*source_, party, std::span<const values::Document>(), false);
    return;
  }
  const std::vector<plan::Field> fields = plan::fieldsOf(source_->outlineInputs(), party);
  std::vector<values::Document> documents;
  for (const Input &input : request.inputs[party]) {
    if (!input && !fields.empty())
      fail(Fault::Usage, "{} has an input; give {}", plan::nameOf(party),
           option(isLocal ? plan::keyOf(party) : "input", "FILE"));
    documents.push_back(input ? input(fields) : values::Document());
  }
  if (!request.isBatch && documents.size() != 1)
    fail(Fault::Usage, "a single run takes one input from {}", plan::nameOf(party));
  records_.emplace(*source_, party, documents, request.isBatch, request.isActive() && !isLocal);
  if (request.isActive() && !isLocal)
    requireBoundsOnPeer(*source_, *records_);
  if (request.hasOneRecord[party] && records_->count() > 1)
    fail(Fault::Input, "{} has {} records, but the program takes one; pick it with {}",
         plan::nameOf(party), records_->count(),
         option("record", "NAME", isLocal ? plan::keyOf(party) : ""));
}

std::string digestOf(std::initializer_list<const Holdings *> sides) {
  Source &source = *(*sides.begin())->source();
  std::string text = source.digest().empty()
                         ? plan::digest(*source.compile(source.givenSizes()).plan)
                         : source.digest();
  text += '\n' + formatValues(source.givenSizes().values());
  for (const auto &[name, value] : source.options().fractions)
    text += fmt::format(", {}={}", name, value);
  if (source.options().isActive)
    text += ", active";
  for (const Holdings *side : sides)
    text += fmt::format("\n{} {}", plan::keyOf(side->records().party()), side->records().digest());
  const std::string digest = sha256(as_bytes(std::span(text)));
  return source.circuitsDigest().empty() ? digest : digest + '+' + source.circuitsDigest();
}

} // namespace wavegate::session
