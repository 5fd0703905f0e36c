#include "test/unit/secrets/register_spills.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <memory>

namespace wavegate::test {
namespace {

/// It is ignored by default, so its handler can stay.
constexpr int kSpillSignal = SIGURG;
std::atomic<RegisterSpills *> currentSpills = nullptr;

} // namespace

RegisterSpills::RegisterSpills() {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_ONSTACK;
  sigaction(kSpillSignal, &action, nullptr);
  currentSpills = this;
}

RegisterSpills::~RegisterSpills() { currentSpills = nullptr; }

stack_t RegisterSpills::newStack() {
  const std::lock_guard lock(mutex_);
  std::vector<char> &stack = stacks_.emplace_back(SIGSTKSZ);
  return {.ss_sp = stack.data(), .ss_size = stack.size()};
}

void RegisterSpills::spillTo(const stack_t &stack) {
  stack_t before{};
  sigaltstack(&stack, &before);
  raise(kSpillSignal);
  sigaltstack(&before, nullptr);
}

} // namespace wavegate::test

// A sanitizer has its own.
#ifndef WAVEGATE_SANITIZED
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument) noexcept {
  using wavegate::test::RegisterSpills;
  static const auto create =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  RegisterSpills *spills = wavegate::test::currentSpills;
  if (spills == nullptr)
    return create(thread, attributes, routine, argument);
  struct Start {
    void *(*routine)(void *);
    void *argument;
    stack_t stack;
  };
  const auto spillAtEnd = [](void *given) {
    const std::unique_ptr<Start> start(static_cast<Start *>(given));
    void *result = start->routine(start->argument);
    RegisterSpills::spillTo(start->stack);
    return result;
  };
  auto *start = new (std::nothrow) Start{routine, argument, spills->newStack()};
  return start == nullptr ? EAGAIN : create(thread, attributes, spillAtEnd, start);
}
#endif
