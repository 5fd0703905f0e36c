#include "runtime/session/intersection.h"

#include "runtime/protocol/messages.h"
#include "runtime/session/local_run.h"
#include "runtime/session/protocols.h"
#include "runtime/sets/intersection.h"
#include "runtime/support/machine.h"
#include "runtime/support/option_names.h"

namespace wavegate::session {
namespace {

constexpr uint32_t kLeastPeerItems = 1000;
constexpr uint32_t kPeerItemsForEachOwn = 4;

const SetRequest *checked(const SetRequest &request, plan::Party party, bool isLocal) {
  requireOneOf(deviceNames(), "device", request.devices[party]);
  if (!request.inputs[party].load)
    fail(Fault::Usage, "{} needs a set; give {}", plan::nameOf(party),
         option(isLocal ? plan::keyOf(party) : "input", "FILE"));
  if (request.rules.kmers > values::kMaxKmerLetters)
    fail(Fault::Usage, "{} takes from 1 to {} letters", option("kmers"), values::kMaxKmerLetters);
  if (request.rules.isCanonical && request.rules.kmers == 0)
    fail(Fault::Usage, "{} needs {}", option("canonical"), option("kmers", "K"));
  if (request.padTo > values::kMaxItems)
    fail(Fault::Usage, "{} takes at most {} items", option("pad_to"), values::kMaxItems);
  if (request.link && !request.link->isPlausible())
    fail(Fault::Usage, "{} is not a link's rate and round trip",
         option("link", request.link->format()));
  return &request;
}

/// Takes one party through an intersection. Its items are read and padded before the parties meet,
/// since that takes a time that follows their true number.
class SetParty {
public:
  SetParty(plan::Party party, const SetRequest &request, SetObserver observer, bool isLocal)
      : party_(party), request_(*checked(request, party, isLocal)), observer_(std::move(observer)),
        threads_(request.threads != 0 ? request.threads : usableCores()), pool_(threads_),
        device_({request.devices[party], threads_, isLocal, false, true, observer_.notice},
                curves::devices()) {
    // A file that takes long to read has enough items for a GPU.
    device_.startDuring(device::Choice::kLargeVolume, [&] { read(); });
    chooseDevice(2.0 * list_->items.size(), 0, isLocal);
    device_.requireUsable();
    figures_.read = {watch_.lap()};
  }

  void play(transport::Link &link, SetOutcome &outcome) {
    const protocol::Meeting meeting = protocol::greet(link, {.party = party_,
                                                             .version = version(),
                                                             .protocol = protocol::kIntersection,
                                                             .machine = device_.machine(),
                                                             .link = request_.link});
    const sets::Deal deal = sets::settle(link, party_, termsOn(link));
    figures_.meet = {watch_.lap(), link.traffic()};
    std::unique_ptr<curves::Multiplier> multiplier;
    protocol::givingUpOnFailure(link, [&] {
      sets::requireRoom(deal);
      observer_.start(deal);
      const double bits = 8.0 * curves::kPointBytes * deal.receiverSize();
      chooseDevice(deal.multiplicationsOf(party_),
                   meeting.link ? bits / meeting.link->slowerRate() : 0, meeting.sharesMachine);
      device_.use(0, [&](std::string_view name) {
        multiplier = curves::makeMultiplier(figures_.device = name, threads_);
      });
    });
    figures_.startDevice = {watch_.lap()};
    std::optional<sets::Matches> matches = sets::intersect(
        link, deal, {list_->items, curves::Scalar::draw(), *multiplier, pool_, observer_.progress});
    if (matches)
      outcome.results[party_] = resultOf(*matches);
    figures_.intersect = {watch_.lap(), link.traffic() - figures_.meet.bytes};
    figures_.peakMemoryBytes = peakResidentBytes();
    outcome.figures[party_] = figures_;
    outcome.deal = deal;
  }

private:
  void read() {
    const SetInput &input = request_.inputs[party_];
    list_ = std::make_shared<values::ItemList>(
        input.load(values::kMaxItemFileBytes),
        values::ItemOptions{request_.rules, input.columns, request_.reveal == sets::Reveal::Rows,
                            input.isList});
    requireMemory(28.0 * list_->items.size(), "the items");
    list_->dropRepeats(sets::findFirsts(list_->items, pool_));
    trueSize_ = list_->items.size();
    if (trueSize_ > request_.padTo.value_or(UINT32_MAX))
      fail(Fault::Input, "{} has {} different items, which is more than {}", plan::nameOf(party_),
           trueSize_, option("pad_to", std::to_string(request_.padTo.value_or(0))));
    sets::pad(*list_, request_.padTo.value_or(0));
  }

  void chooseDevice(double multiplications, double linkSeconds, bool sharesMachine) {
    device_.settle([&](const device::Machine &machine) {
      const double cores = std::min<double>(threads_, machine.cores / (sharesMachine ? 2.0 : 1.0));
      return std::max(linkSeconds, multiplications *
                                       curves::secondsOfMultiplication(machine.usesGpu) /
                                       (machine.usesGpu ? 1 : cores));
    });
  }

  [[nodiscard]] sets::Terms termsOn(const transport::Link &link) const {
    const uint32_t size = list_->items.size();
    return {request_.reveal,
            request_.to,
            request_.rules,
            list_->shape,
            size,
            request_.peerItems.value_or(std::max(kLeastPeerItems, kPeerItemsForEachOwn * size)),
            {request_.streams, usableCores(), static_cast<uint32_t>(link.roundTrip().count())}};
  }

  [[nodiscard]] SharedItems resultOf(sets::Matches &matches) {
    if (request_.reveal == sets::Reveal::Count)
      return {matches.count};
    // Only a peer that lies makes padding match. A refusal would tell it which items are padding.
    std::erase_if(matches.indices, [&](uint32_t index) { return index >= trueSize_; });
    sets::sortByText(matches.indices, list_->items, pool_);
    const bool hasRows = request_.reveal == sets::Reveal::Rows;
    SharedItems shared{matches.indices.size(), {}, hasRows ? list_->header : std::nullopt, list_};
    shared.texts.reserve(matches.indices.size());
    for (const uint32_t index : matches.indices)
      shared.texts.push_back((hasRows ? list_->rows : list_->items)[index]);
    return shared;
  }

  const plan::Party party_;
  const SetRequest &request_;
  const SetObserver observer_;
  Stopwatch watch_;
  const unsigned threads_;
  sets::ThreadPool pool_;
  device::Choice device_;
  std::shared_ptr<values::ItemList> list_;
  size_t trueSize_ = 0;
  SetFigures figures_;
};

} // namespace

SetInput fileOfItems(std::filesystem::path path, values::InputOptions options) {
  return {[path = std::move(path), options = std::move(options)](size_t maxBytes) mutable {
    options.maxBytes = maxBytes;
    return values::Document::load(path, options);
  }};
}

SetOutcome intersectAs(plan::Party party, const SetRequest &request, const Route &route,
                       const SetObserver &observer) {
  std::optional<SetParty> player;
  try {
    player.emplace(party, request, observer, false);
  } catch (...) {
    route.tellOfGivingUp(transport::reasonFor(std::current_exception()));
    throw;
  }
  transport::Link link = route.meet(observer.cancellation());
  SetOutcome outcome;
  player->play(link, outcome);
  return outcome;
}

SetOutcome intersectLocal(const SetRequest &request, const SetObserver &observer, double timeout) {
  const ByParty<Route> routes = Route::local(timeout);
  ByParty<SetOutcome> outcomes;
  const Play play = [&](plan::Party party, const Deliver &, const auto &cancellation) {
    Ending ending{party};
    try {
      SetParty player(party, request,
                      party == plan::Party::Bob ? observer : SetObserver{.notice = observer.notice},
                      true);
      transport::Link link = routes[party].meet(cancellation());
      player.play(link, outcomes[party]);
    } catch (...) {
      ending.failure = std::current_exception();
    }
    return ending;
  };
  std::vector<Ending> endings = playOnThreads(play, {}, observer.cancellation());
  throwRootCause(endings);
  outcomes.alice.results.bob = std::move(outcomes.bob.results.bob);
  outcomes.alice.figures.bob = outcomes.bob.figures.bob;
  return std::move(outcomes.alice);
}

} // namespace wavegate::session
