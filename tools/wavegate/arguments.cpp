// From the words of options to the things that they name.
#include "runtime/session/protocols.h"
#include "runtime/support/option_names.h"
#include "tools/wavegate/options.h"

#include <algorithm>

namespace wavegate::command {
namespace {

plan::Party partyNamed(std::string_view optionName, std::string_view name) {
  for (const plan::Party party : plan::kParties)
    if (name == plan::keyOf(party))
      return party;
  fail(Fault::Usage, "{} takes alice or bob, not '{}'", option(optionName), name);
}

/// `devices` names one for both parties, or is ALICE,BOB if the run is local.
plan::ByParty<std::string> devicesOf(const std::string &devices, bool isLocal) {
  const size_t comma = devices.find(',');
  if (comma != std::string::npos && !isLocal)
    fail(Fault::Usage, "{} takes a device for each party only in a local run", option("device"));
  plan::ByParty<std::string> each{devices.substr(0, comma), devices.substr(comma + 1)};
  for (const plan::Party party : plan::kParties)
    session::requireOneOf(session::deviceNames(), "device", each[party]);
  return each;
}

void checkStandardInput(const RunArguments &run) {
  if (std::ranges::count(std::array{std::optional(run.source.path), run.input.path,
                                    run.inputs.alice.path, run.inputs.bob.path},
                         "-") > 1)
    fail(Fault::Usage, "only one of {}the inputs can come from standard input",
         run.source.path.empty() ? "" : "SOURCE and ");
}

const InputArguments &inputOf(const RunArguments &run, plan::Party owner) {
  return run.role && owner == run.party() ? run.input : run.inputs[owner];
}

void checkPreparing(const RunArguments &run) {
  if (run.prepare == "" || run.prepared == "")
    fail(Fault::Usage, "the folder of a preparation needs a name");
  if (run.prepare && (run.input.path || run.inputs.alice.path || run.inputs.bob.path || run.output))
    fail(Fault::Usage, "{} reads no input, and has no results; give each size with {}",
         option("prepare"), option("defines", "NAME=VALUE"));
  if (run.prepare && run.each && !run.pairs)
    fail(Fault::Usage, "to prepare a batch, say how many comparisons with {}",
         option("pairs", "K"));
}

} // namespace

garble::Scheme SourceArguments::scheme() const {
  // Longer tiles send fewer corrections, and leave the garbler fewer tiles to garble at once.
  constexpr uint32_t kUsualTile = 8;
  const plan::Party party = partyNamed("garbler", garbler.value_or("alice"));
  if (schedule == "cross-slice")
    return {party, {tile.value_or(kUsualTile)}};
  if (schedule != "wavefront")
    fail(Fault::Usage, "{} takes wavefront or cross-slice, not '{}'", option("schedule"), schedule);
  if (tile)
    fail(Fault::Usage, "{} needs {}", option("tile"), option("schedule", "cross-slice"));
  return {party};
}

void SourceArguments::setSecurity(const std::string &name) {
  session::requireOneOf(session::kSecurityNames, "security", name);
  options.isActive = name == session::kSecurityNames.back();
}

session::Request RunArguments::request() const {
  checkPreparing(*this);
  if (resumes && !hasResultFile())
    fail(Fault::Usage, "{} needs the results in a file; give {}", option("resume"),
         option("output", "FILE"));
  if (resultFormat() == storage::Format::Tsv && json && !hasResultFile())
    fail(Fault::Usage, "--json and TSV cannot both go to standard output");
  checkStandardInput(*this);
  session::Request request{
      .sourceOptions = source.options,
      .protocol = protocol,
      .link = link ? std::optional(plan::LinkSpeed::parse(*link)) : std::nullopt,
      .garbler = source.garbler ? std::optional(source.scheme().garbler) : std::nullopt,
      .tiling = source.scheme().tiling,
      .devices = devicesOf(device, !role),
      .threads = threads,
      .streams = streams,
      .isBatch = each,
      .peerRecords = peerRecords,
      .tests = tests,
      .failedTests = failedTests,
      .prepare = prepare,
      .pairs = pairs.value_or(1),
      .prepared = prepared};
  std::ignore = session::protocolOf(request);
  for (const plan::Party owner : plan::kParties)
    if (const InputArguments &given = inputOf(*this, owner); given.path)
      request.inputs[owner] = {session::fileInput(*given.path, given.options)};
  return request;
}

session::SetRequest RunArguments::setRequest() const {
  checkStandardInput(*this);
  if (source.options.isActive)
    fail(Fault::Usage,
         "intersecting sets is safe only against an honest peer; for {}, run a "
         "program such as set_intersection",
         option("security", "active"));
  session::requireOneOf(sets::kRevealNames, "reveal", sets.reveal);
  session::SetRequest request{
      .rules = sets.rules,
      .reveal = static_cast<sets::Reveal>(std::ranges::find(sets::kRevealNames, sets.reveal) -
                                          sets::kRevealNames.begin()),
      .to = sets.to ? std::optional(partyNamed("to", *sets.to)) : std::nullopt,
      .padTo = sets.padTo,
      .peerItems = sets.peerItems,
      .link = link ? std::optional(plan::LinkSpeed::parse(*link)) : std::nullopt,
      .devices = devicesOf(device, !role),
      .threads = threads,
      .streams = streams};
  for (const plan::Party owner : plan::kParties) {
    const InputArguments &given = inputOf(*this, owner);
    if (given.path)
      request.inputs[owner] = session::fileOfItems(*given.path, given.options);
    request.inputs[owner].columns = given.columns.empty() ? sets.columns : given.columns;
  }
  return request;
}

plan::Party RunArguments::party() const { return partyNamed("role", role.value()); }

storage::Format RunArguments::resultFormat() const {
  if (format && format != "jsonl" && format != "tsv")
    fail(Fault::Usage, "{} takes jsonl or tsv, not '{}'", option("format"), *format);
  const bool isTsv = format ? format == "tsv" : output.value_or("").ends_with(".tsv");
  return isTsv ? storage::Format::Tsv : storage::Format::JsonLines;
}

const std::vector<std::string> &RunArguments::addresses() const {
  if (listen.empty() == connect.empty())
    fail(Fault::Usage, "--as needs exactly one of --listen HOST:PORT and --connect HOST:PORT");
  return listen.empty() ? connect : listen;
}

session::RouteOptions RunArguments::route() const {
  if (credential.empty() != peerRole.empty() || (credential.empty() && !revoked.empty()))
    fail(Fault::Usage, "a secret handshake needs both {} and {}", option("credential", "FILE"),
         option("peer_role", "ROLE"));
  if (key.empty() && peer.empty() && credential.empty())
    fail(Fault::Usage, "meeting a peer needs {} or {}; 'wavegate keygen -o FILE' makes a key",
         option("key", "FILE"), option("credential", "FILE"));
  if (key.empty() && !peer.empty())
    fail(Fault::Usage, "{} needs {}; 'wavegate keygen -o FILE' makes a key", option("peer"),
         option("key", "FILE"));
  if (peer.empty() && !key.empty())
    fail(Fault::Usage, "{} needs {}, which the peer's 'wavegate keygen' prints", option("key"),
         option("peer", "FINGERPRINT"));
  return {key, peer, addresses().front(), !listen.empty(), credential, peerRole, revoked};
}

} // namespace wavegate::command
