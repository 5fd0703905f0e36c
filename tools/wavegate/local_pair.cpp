#include "tools/wavegate/local_pair.h"

#include "tools/wavegate/child.h"
#include "tools/wavegate/interruption.h"

#include <cstring>

namespace wavegate::command {
namespace {

/// How long a party may take to say why it left its peer.
constexpr double kExplanationSeconds = 5;

/// Takes values through a pipe from a child. Both ends are one program, with one address space
/// before the fork, so what is trivially copyable goes as its bytes. Each type is described once,
/// for both directions.
class Parcel {
public:
  template <typename T>
  static std::string pack(T value) {
    Parcel parcel;
    parcel.pass(value);
    return std::move(parcel.packed_);
  }

  template <typename T>
  static T unpack(std::string_view bytes) {
    Parcel parcel;
    parcel.unread_ = bytes;
    T value{};
    parcel.pass(value);
    return value;
  }

private:
  void passBytes(void *bytes, size_t count) {
    if (unread_)
      return unread_->remove_prefix(unread_->copy(static_cast<char *>(bytes), count));
    // Room that is never touched costs nothing, but growing just after a long text copies that.
    if (count > packed_.capacity() - packed_.size())
      packed_.reserve(2 * (packed_.size() + count));
    packed_.append(static_cast<char *>(bytes), count);
  }

  template <typename T>
  void pass(T &value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      passBytes(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      size_t size = value.size();
      pass(size);
      value.resize(size);
      if constexpr (std::is_same_v<T, std::string>)
        passBytes(value.data(), size);
      else
        for (auto &element : value)
          pass(element);
    } else if constexpr (requires { value.use_count(); }) {
      bool isThere = value != nullptr;
      pass(isThere);
      if (isThere)
        pass(*(value ? value : value = std::make_shared<typename T::element_type>()));
    } else if constexpr (requires { value.has_value(); }) {
      bool isThere = value.has_value();
      pass(isThere);
      if (isThere)
        pass(value ? *value : value.emplace());
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
      std::apply([&](auto &...members) { (pass(members), ...); }, value);
    } else {
      auto members = membersOf(value);
      std::apply([&](auto &...member) { (pass(member), ...); }, members);
    }
  }

  static auto membersOf(values::Value &value) {
    return std::tie(value.kind, value.name, value.text, value.parts, value.json);
  }
  static auto membersOf(values::WrittenJson &json) { return std::tie(json.text, json.inexact); }
  static auto membersOf(Diagnostic &diagnostic) {
    return std::tie(diagnostic.severity, diagnostic.message, diagnostic.file, diagnostic.line,
                    diagnostic.column, diagnostic.excerpt);
  }
  static auto membersOf(session::Result &result) {
    return std::tie(result.records, result.names.alice, result.names.bob, result.outputs.alice,
                    result.outputs.bob);
  }

  std::string packed_;
  std::optional<std::string_view> unread_;
};

/// A fault, its message, and the diagnostics if it is a SourceError.
using Failure = std::tuple<Fault, std::string, std::vector<Diagnostic>>;

Failure failureOf(const std::exception_ptr &thrown) try {
  std::rethrow_exception(thrown);
} catch (const SourceError &error) {
  return {error.fault(), "", error.diagnostics()};
} catch (...) {
  return {asError(thrown).fault(), asError(thrown).what(), {}};
}

std::exception_ptr exceptionOf(const Failure &failure) {
  const auto &[fault, message, diagnostics] = failure;
  return diagnostics.empty() ? std::make_exception_ptr(Error(fault, message))
                             : std::make_exception_ptr(SourceError(diagnostics));
}

/// An Ending: its failure, whether that was in greeting, its sizes, its totals and its figures.
using Farewell =
    std::tuple<std::optional<Failure>, bool, std::vector<std::pair<std::string, int64_t>>,
               session::Totals, std::optional<session::Figures>>;

/// In the party's own process.
std::string playAndPack(const session::Play &play, plan::Party party, const Child::Note &send) {
  std::optional<DeferredStop> stop; // It acts once the session has wiped its secrets.
  const session::Ending ending = play(
      party,
      [&](plan::Party, std::span<const session::Result> results) {
        send(Parcel::pack(std::vector(results.begin(), results.end())));
      },
      [&] { return stop.emplace(DeferredStop::Work::IsCancelled).token(); });
  const session::Outcome &outcome = ending.outcome;
  Farewell farewell{std::nullopt,
                    ending.failedToGreet,
                    {outcome.sizes.begin(), outcome.sizes.end()},
                    outcome.totals,
                    outcome.figures[party]};
  if (ending.failure)
    std::get<0>(farewell) = failureOf(ending.failure);
  return Parcel::pack(std::move(farewell));
}

session::Ending collect(Child &child, plan::Party party) {
  const std::optional<std::string> message = child.message();
  if (!message)
    fail(Fault::Machine, "{}'s process {}", plan::nameOf(party), child.causeOfDeath());
  const auto [failure, failedToGreet, sizes, totals, figures] = Parcel::unpack<Farewell>(*message);
  session::Ending ending{
      party, {.sizes = {sizes.begin(), sizes.end()}, .totals = totals}, {}, failedToGreet};
  ending.outcome.figures[party] = figures;
  if (failure)
    ending.failure = exceptionOf(*failure);
  return ending;
}

} // namespace

std::vector<session::Ending> playInProcesses(const session::Play &play,
                                             const session::Deliver &deliver) {
  const auto start = [&](plan::Party party) {
    return Child([&](const Child::Note &send) { return playAndPack(play, party, send); },
                 [&deliver, party](std::string_view note) {
                   deliver(party, Parcel::unpack<std::vector<session::Result>>(note));
                 });
  };
  plan::ByParty<Child> children{start(plan::Party::Alice), start(plan::Party::Bob)};
  const plan::Party first =
      Child::waitForAny(std::array{&children.alice, &children.bob}) == &children.alice
          ? plan::Party::Alice
          : plan::Party::Bob;
  std::vector endings{collect(children[first], first)};
  std::optional<double> patience;
  if (endings[0].failure)
    patience = asError(endings[0].failure).fault() == Fault::Peer ? kExplanationSeconds : 0;
  Child &second = children[otherParty(first)];
  if (patience != 0 && Child::waitForAny(std::array{&second}, patience) != nullptr)
    endings.push_back(collect(second, otherParty(first)));
  return endings;
}

} // namespace wavegate::command
