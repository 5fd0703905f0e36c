#include "compiler/large_stack.h"

#include "runtime/support/error.h"

#include <pthread.h>

#include <atomic>
#include <cstring>
#include <future>

namespace wavegate::compiler {
namespace {

/// Only the pages that are touched take memory.
constexpr size_t kStackBytes = size_t{256} << 20;

using StackTask = std::packaged_task<void()>;

std::atomic<int> stacksInUse;

void *runTask(void *task) {
  ++stacksInUse;
  (*static_cast<StackTask *>(task))();
  --stacksInUse;
  return nullptr;
}

} // namespace

void onLargeStack(const std::function<void()> &work) {
  StackTask task(work);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread;
  const int cause = pthread_create(&thread, &attributes, runTask, &task);
  pthread_attr_destroy(&attributes);
  if (cause != 0)
    fail(Fault::Machine, "cannot start the compiler's thread: {}", std::strerror(cause));
  pthread_join(thread, nullptr);
  task.get_future().get();
}

bool isLargeStackInUse() { return stacksInUse > 0; }

} // namespace wavegate::compiler
