#include "runtime/mix/share_partner.h"

namespace wavegate::mix {
namespace {

using garble::Moment;
using schedule::WavefrontLayout;

/// Bits cross so many at a time, with at most so many pieces waiting: 80 MB.
constexpr size_t kPieceBits = 1 << 18;
constexpr size_t kMaxWaitingPieces = 16;

uint64_t wholeWords(uint64_t cots) { return share::wordsFor(cots) * ot::kCotsPerWord; }

/// What the thread on shares asks of the engine, in the order of the schedule.
struct Piece {
  std::vector<uint32_t> addresses;
  SecretVector<Block> labels; ///< To write there. If there are none, it wants their colours.
  std::optional<Moment> completes;
};

class SharePartner final : public garble::Partner {
public:
  SharePartner(const protocol::Run &run, const Border &border, const share::Code &code,
               const share::Supply::Options &supply)
      : link_(run.link), party_(run.agreement.party), border_(border), code_(code),
        delta_(supply.delta), engine_(link_, party_, code, supply, [](size_t, uint64_t) {}),
        thread_([this, jobs = run.jobs.count] { work(jobs); }) {}

  ~SharePartner() override {
    if (!hasFinished_)
      link_.giveUp(transport::Reason::Internal);
  }

  void open(std::shared_ptr<const schedule::Schedule> schedule,
            const SecretBits &entries) override {
    for (size_t wavefront = 0; wavefront < border_.shared().size(); ++wavefront) {
      share::AndCounts ands;
      forEachTask(*schedule, wavefront,
                  [&](const WavefrontLayout &task) { ands.add(order(*schedule, task), 1); });
      work_.gateBytes += 2 * ands.bytes();
    }
    const std::lock_guard lock(mutex_);
    jobs_.push_back({std::move(schedule), entries});
    changed_.notify_all();
  }

  void catchUp(Moment moment, garble::Engine &engine) override {
    while (!reached_ || reached_->isBefore(moment)) {
      const Piece piece = takeFrom(pieces_);
      if (piece.completes)
        reached_ = piece.completes;
      else if (piece.labels.empty())
        giveColours(piece.addresses, engine);
      else
        engine.writeLabels(piece.addresses, piece.labels);
    }
    if (!moment.isBefore(garble::kEndOfJob))
      reached_.reset();
  }

  void finish(protocol::Work &work) override {
    thread_.join();
    engine_.finish();
    hasFinished_ = true;
    work.slots += work_.slots;
    work.andGates += work_.andGates;
    work.gateBytes += work_.gateBytes;
  }

private:
  struct Job {
    std::shared_ptr<const schedule::Schedule> schedule;
    SecretBits entries;
  };

  /// The shared slots of a wavefront, in the parts whose results cross together.
  void forEachTask(const schedule::Schedule &schedule, size_t wavefront,
                   const std::function<void(const WavefrontLayout &)> &visit) const {
    const WavefrontLayout &whole = schedule.layout().wavefronts[wavefront];
    const size_t count = border_.shared()[wavefront].count;
    if (count == whole.stages.size())
      return visit(whole);
    for (int64_t low = whole.slices.low; count > 0 && low <= whole.slices.high;
         low += whole.taskSlices)
      visit({whole.stages.first(count),
             {low, std::min(low + whole.taskSlices - 1, whole.slices.high)},
             whole.taskSlices});
  }

  share::AndCounts order(const schedule::Schedule &schedule, const WavefrontLayout &task) {
    share::AndCounts ands;
    uint64_t crossingBits = 0;
    for (schedule::WavefrontWalker rows(task); rows.next();) {
      for (const schedule::Run &run : rows.runs()) {
        const share::StageCode &stage = code_[run.stage - schedule.layout().stages.data()];
        ands.add(stage.classes[run.slots - run.stage->classes.data()].ands, run.lanes);
        crossingBits += border_.crossingBits(*run.slots->source) * run.lanes;
        work_.slots += run.lanes;
        work_.andGates += run.slots->andGates * run.lanes;
      }
    }
    engine_.supply().orderProducts({ands.supplyWords()});
    engine_.supply().orderCots(wholeWords(crossingBits));
    return ands;
  }

  void work(size_t jobs) noexcept {
    const StackWiper wiper;
    try {
      for (size_t job = 0; job < jobs; ++job)
        compute(takeFrom(jobs_));
    } catch (...) {
      link_.giveUp(std::current_exception());
    }
  }

  void compute(const Job &job) {
    const schedule::Layout &layout = job.schedule->layout();
    share::Cohort cohort(*job.schedule, 1);
    cohort.write(0, job.schedule->entryAddresses(party_), job.entries.data());
    for (size_t wavefront = 0; wavefront < layout.wavefronts.size(); ++wavefront) {
      forEachTask(*job.schedule, wavefront, [&](const WavefrontLayout &task) {
        const share::Strand::Work work{&cohort, task};
        engine_.run(0, {&work, 1});
        engine_.endOrder(0);
        border_.forEachCrossing(layout, task, kPieceBits, [&](std::vector<uint32_t> addresses) {
          toLabels(cohort, std::move(addresses));
        });
        give({.completes = Moment{wavefront, task.slices.high}});
      });
      const auto [first, count] = border_.shared()[wavefront];
      WavefrontLayout garbled = layout.wavefronts[wavefront];
      garbled.stages = garbled.stages.subspan(count);
      if (border_.crossingBits(*job.schedule, {first + count, garbled.stages.size()}) > 0)
        border_.forEachCrossing(layout, garbled, kPieceBits, [&](std::vector<uint32_t> addresses) {
          toShares(cohort, std::move(addresses));
        });
    }
    give({.completes = garble::kEndOfJob});
  }

  void toLabels(share::Cohort &cohort, std::vector<uint32_t> addresses) {
    SecretVector<Block> labels(wholeWords(addresses.size()));
    engine_.supply().take(labels);
    std::erase(addresses, schedule::Schedule::kNoLabel);
    labels.resize(addresses.size());
    if (addresses.empty())
      return;
    SecretBits shares(addresses.size());
    cohort.read(0, addresses, shares.data());
    if (delta_ != nullptr) {
      share::Words flips(share::wordsFor(shares.size()));
      engine_.connection(0).exchange({}, as_writable_bytes(std::span(flips)));
      for (size_t i = 0; i < labels.size(); ++i)
        labels[i] = garblersLabel(*delta_, labels[i], shares[i], share::bitOf(flips, i));
    } else {
      SecretBits flips(shares.size());
      for (size_t i = 0; i < labels.size(); ++i) {
        flips[i] = flipOf(labels[i], shares[i]);
        labels[i] = evaluatorsLabel(labels[i], shares[i]);
      }
      const share::Words packed = share::packed(std::move(flips));
      engine_.connection(0).exchange(as_bytes(std::span(packed)), {});
    }
    give({std::move(addresses), std::move(labels)});
  }

  /// The colours of the two parties' labels are shares of the bit.
  void toShares(share::Cohort &cohort, std::vector<uint32_t> addresses) {
    std::erase(addresses, schedule::Schedule::kNoLabel);
    if (addresses.empty())
      return;
    give({addresses});
    cohort.write(0, addresses, takeFrom(colours_).data());
  }

  void giveColours(std::span<const uint32_t> addresses, garble::Engine &engine) {
    SecretVector<Block> labels(addresses.size());
    engine.readLabels(addresses, labels);
    SecretBits colours(labels.size());
    std::ranges::transform(labels, colours.begin(), &Block::colour);
    const std::lock_guard lock(mutex_);
    colours_.push_back(std::move(colours));
    changed_.notify_all();
  }

  void give(Piece piece) {
    std::unique_lock lock(mutex_);
    await(lock, [&] { return pieces_.size() < kMaxWaitingPieces; });
    pieces_.push_back(std::move(piece));
    changed_.notify_all();
  }

  template <typename T>
  T takeFrom(std::deque<T> &queue) {
    std::unique_lock lock(mutex_);
    await(lock, [&] { return !queue.empty(); });
    T first = std::move(queue.front());
    queue.pop_front();
    changed_.notify_all();
    return first;
  }

  /// Fails if the link does.
  void await(std::unique_lock<std::mutex> &lock, const std::function<bool()> &isReady) {
    if (!changed_.wait(lock, link_.failure(), isReady))
      link_.check();
  }

  transport::Link &link_;
  const plan::Party party_;
  const Border &border_;
  const share::Code &code_;
  const crypto::Delta *delta_;
  share::Engine engine_;
  protocol::Work work_;
  std::optional<Moment> reached_; // The engine has the labels up to here, in the current job.
  bool hasFinished_ = false;

  std::mutex mutex_; // Guards the queues.
  std::condition_variable_any changed_;
  std::deque<Job> jobs_;
  std::deque<Piece> pieces_;
  std::deque<SecretBits> colours_;
  std::jthread thread_;
};

} // namespace

std::unique_ptr<garble::Partner> makeSharePartner(const protocol::Run &run, const Border &border,
                                                  const share::Code &code,
                                                  const share::Supply::Options &supply) {
  return std::make_unique<SharePartner>(run, border, code, supply);
}

} // namespace wavegate::mix
