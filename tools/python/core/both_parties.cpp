#include "tools/python/core/both_parties.h"

#include "tools/wavegate/driver/failure.h"
#include "tools/wavegate/driver/options.h"
#include "tools/wavegate/driver/route.h"

#include <thread>

namespace wavegate::python {
namespace {

class BothParties {
public:
  BothParties(double timeout, const Play &play)
      : play_(play), routes_(driver::Route::local(driver::timeoutOf(timeout))) {}

  driver::Results run(const std::stop_token &cancel) && {
    const std::stop_callback onCancel(cancel, [this] { stop_.request_stop(); });
    std::thread alice([this] { playAs(plan::Party::Alice); });
    playAs(plan::Party::Bob);
    alice.join();
    if (failure_)
      std::rethrow_exception(failure_);
    return std::move(results_);
  }

private:
  transport::Link meet(plan::Party role, const std::function<void(transport::Link &)> &greeting) {
    transport::Link link = routes_[role].meet(stop_.get_token());
    try {
      greeting(link);
    } catch (const Error &error) {
      // With one program and one set of options, only the inputs can set the greetings at odds.
      throw Error(stop_.stop_requested() ? error.fault() : Fault::Input, error.what());
    }
    return link;
  }

  void playAs(plan::Party role) noexcept {
    try {
      results_[role] = play_(role, [&](const auto &greeting) { return meet(role, greeting); });
    } catch (...) {
      keepIfRootCause(std::current_exception());
      stop_.request_stop();
    }
  }

  /// A fault of the peer may be the echo of the other party's own.
  void keepIfRootCause(const std::exception_ptr &failure) {
    const auto blamesPeer = [](const std::exception_ptr &one) {
      return driver::diagnose(one).fault == Fault::Peer;
    };
    const std::lock_guard lock(mutex_);
    if (!failure_ || (blamesPeer(failure_) && !blamesPeer(failure)))
      failure_ = failure;
  }

  const Play &play_;
  plan::ByParty<driver::Route> routes_;
  driver::Results results_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

} // namespace

driver::Results playBoth(Call &call, double timeout, const Play &play) {
  return BothParties(timeout, play).run(call.token());
}

} // namespace wavegate::python
