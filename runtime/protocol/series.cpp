#include "runtime/protocol/series.h"

#include "runtime/clear/simulate.h"
#include "runtime/garble/job_group.h"
#include "runtime/protocol/side.h"

#include <future>
#include <mutex>

namespace wavegate::protocol {
namespace {

using plan::Party;

/// Long enough to hide the round trips for the next round's inputs. More jobs at once would push
/// each other out of a CPU's caches.
constexpr double kRoundSeconds = 0.5;
/// A GPU has room for them, and leaves the link idle for some 30 ms between rounds.
constexpr double kGpuRoundSeconds = 2;
constexpr uint64_t kFirstRoundBytes = 64 << 20;
/// A fast link takes about as long for this as a GPU waits for the dependent gates of a slice.
constexpr uint64_t kWideSliceBytes = 1 << 20;

/// A round, and this side's labels of its inputs or, once it has run, of its outputs.
struct Turn {
  size_t firstJob;
  garble::JobGroup round;
  Addresses inputs;
  plan::ByParty<Labels> labels;
};

class SeriesRun : Side {
public:
  SeriesRun(transport::Link &link, const Session &session, const Series &series,
            const RunOptions &options)
      : Side(link, session, options), series_(series), work_(workloadOf(series)) {}

  RunStats perform(const EngineFactory &makeEngine) {
    std::optional<Turn> turn;
    during(stats_.setup, [&] {
      exchangeStarts({.kind = RunKind::Series, .tableBytes = work_.totals.tableBytes});
      plan::ByParty<Labels> labels = startEngineBeside(
          makeEngine, [&] { return std::move(turn.emplace(open(kFirstRoundBytes)).labels); });
      turn->labels = std::move(labels);
    });
    std::optional<Turn> finished;
    during(stats_.tables, [&] {
      while (turn) {
        std::optional<Turn> next = runBeside(*turn, finished);
        finished = std::exchange(turn, std::move(next));
      }
    });
    during(stats_.outputs, [&] {
      deliver(*finished,
              isAlice_ ? finishAsAlice(finished->labels) : finishAsBob(finished->labels));
    });
    return stats_;
  }

private:
  /// Runs a round while another thread closes the one before it and opens the next, if any.
  std::optional<Turn> runBeside(Turn &turn, const std::optional<Turn> &before) {
    auto next = std::async(std::launch::async, [&, bytes = wantedBytes_] {
      std::optional<Turn> opened;
      keepingFirstFailure([&] {
        if (before)
          close(*before);
        if (nextJob_ < series_.jobs)
          opened = open(bytes);
      });
      return opened;
    });
    keepingFirstFailure([&] { run(turn); });
    std::optional<Turn> opened = next.get();
    if (failure_)
      std::rethrow_exception(failure_);
    return opened;
  }

  /// Giving up ends the other thread's waits, with an error that says nothing of the cause.
  void keepingFirstFailure(const std::function<void()> &action) {
    const StackWiper wiper;
    try {
      action();
    } catch (...) {
      std::call_once(failureIsSet_, [&] { failure_ = std::current_exception(); });
      link_.giveUp(transport::reasonFor(std::current_exception()));
    }
  }

  void run(Turn &turn) {
    const uint64_t bytes = turn.round.tableBytes();
    const uint64_t before = stats_.work.tableBytes;
    double seconds = 0;
    {
      const ScopedTimer watch(seconds);
      if (turn.firstJob != 0)
        engine_->clearLabels(turn.round.memoryLabels());
      writeLabels(turn.inputs, turn.labels);
      LinkConduit conduit(*stream_);
      runBatches(*turn.round.chunks(engine_->buffer(0).size(),
                                    isAlice_ ? garble::Role::Garbler : garble::Role::Evaluator),
                 bytes, conduit, [&](uint64_t done, uint64_t /*total*/) {
                   if (options_.progress)
                     options_.progress(before + done, work_.totals.tableBytes);
                 });
      turn.labels = readLabels(
          {turn.round.outputAddresses(Party::Alice), turn.round.outputAddresses(Party::Bob)});
    }
    // The system's buffers make a short round look fast.
    constexpr double kMaxGrowth = 16;
    const bool isGpu = engine_->lookahead() > 0;
    wantedBytes_ =
        bytes * std::min((isGpu ? kGpuRoundSeconds : kRoundSeconds) / seconds, kMaxGrowth);
  }

  /// How many of the next jobs fit in the engine, and no more than make a round of `bytes` that is
  /// wide enough.
  uint32_t countJobs(uint64_t bytes) {
    uint32_t count = 0;
    garble::JobCache::Need sum{};
    for (; count < series_.maxRoundJobs && nextJob_ + count < series_.jobs; ++count) {
      const garble::JobCache::Need &cost = series_.family.needAt(series_.sizesOf(nextJob_ + count));
      if (sum.tableBytes > std::max(bytes, sum.slices * kWideSliceBytes) ||
          sum.memoryLabels + cost.memoryLabels > work_.memoryLabels)
        break;
      sum.tableBytes += cost.tableBytes;
      sum.memoryLabels += cost.memoryLabels;
      sum.slices = std::max(sum.slices, cost.slices);
    }
    return count;
  }

  uint32_t agreeOnJobs(uint64_t bytes) {
    if (isAlice_) {
      const uint32_t count = countJobs(bytes);
      sendPlain(link_, kRound, count);
      return count;
    }
    const auto count = receivePlain<uint32_t>(link_, kRound);
    if (count == 0 || count > countJobs(UINT64_MAX))
      fail(Fault::Peer, "the peer sent a malformed size of a round");
    return count;
  }

  Turn open(uint64_t bytes) {
    Turn turn{nextJob_, garble::JobGroup(nextGate_, garble::Order::SideBySide)};
    SecretBits bits;
    for (const size_t end = nextJob_ + agreeOnJobs(bytes); nextJob_ < end; ++nextJob_) {
      link_.check();
      const auto schedule = series_.family.at(series_.sizesOf(nextJob_));
      turn.round.add(schedule);
      const SecretBits entry =
          clear::entryBits(schedule->schedule(), session_.party, series_.inputOf(nextJob_));
      bits.insert(bits.end(), entry.begin(), entry.end());
    }
    nextGate_ = turn.round.endGate();
    turn.inputs = {turn.round.entryAddresses(Party::Alice), turn.round.entryAddresses(Party::Bob)};
    if (bits.size() != (isAlice_ ? turn.inputs.alice : turn.inputs.bob).size())
      throw std::invalid_argument("an input does not have the length that its plan expects");
    turn.labels = exchangeInputs(bits, turn.inputs);
    return turn;
  }

  void close(const Turn &turn) {
    if (isAlice_)
      sendDecoding(turn.labels);
    deliver(turn, isAlice_ ? receiveAlicesOutput(turn.labels) : exchangeBobsOutput(turn.labels));
  }

  void deliver(const Turn &turn, const SecretBits &bits) const {
    std::vector<SecretBits> outputs;
    auto rest = bits.begin();
    for (size_t i = 0; i < turn.round.size(); ++i) {
      const size_t count = turn.round[i].schedule().outputBitCount(session_.party);
      outputs.emplace_back(rest, rest + count);
      rest += count;
    }
    series_.deliver(turn.firstJob, outputs);
  }

  const Series &series_;
  const garble::Workload work_;
  size_t nextJob_ = 0; // These two are for the thread that opens rounds.
  uint64_t nextGate_ = 0;
  uint64_t wantedBytes_ = kFirstRoundBytes;
  std::once_flag failureIsSet_;
  std::exception_ptr failure_;
};

} // namespace

garble::Workload workloadOf(const Series &series) {
  return garble::workloadOf(series.family, series.jobs, series.sizesOf);
}

RunStats runSeries(transport::Link &link, const Session &session, const Series &series,
                   const EngineFactory &makeEngine, const RunOptions &options) {
  return givingUpOnFailure(
      link, [&] { return SeriesRun(link, session, series, options).perform(makeEngine); });
}

} // namespace wavegate::protocol
