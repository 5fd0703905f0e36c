#include "compiler/frontend/out_of_memory.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/SaveAndRestore.h>

#include <gmp.h>

#include <atomic>
#include <csetjmp>
#include <cstdlib>
#include <new>

namespace wavegate::frontend {
namespace {

/// Room to report the failure, and for a Python program to go on. It is never touched.
constexpr size_t kReserveBytes = size_t{32} << 20;

thread_local std::jmp_buf *wayOut;
std::atomic<void *> reserve;
std::atomic<std::new_handler> earlierHandler;

/// On any other thread, or outside the work, an allocation fails as it would without us.
[[noreturn]] void abandonWork() {
  if (wayOut != nullptr)
    std::longjmp(*wayOut, 1); // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
  throw std::bad_alloc();
}

void onFailedNew() {
  if (const std::new_handler earlier = earlierHandler; wayOut == nullptr && earlier != nullptr)
    return earlier();
  abandonWork();
}

void *reallocateNumber(void *block, size_t /*before*/, size_t bytes) {
  void *moved = std::realloc(block, bytes);
  if (moved == nullptr)
    abandonWork();
  return moved;
}

bool installHandlers() {
  reserve = std::malloc(kReserveBytes);
  earlierHandler = std::set_new_handler(onFailedNew);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { abandonWork(); });
  mp_set_memory_functions([](size_t bytes) { return reallocateNumber(nullptr, 0, bytes); },
                          reallocateNumber, nullptr);
  return true;
}

} // namespace

void runUntilOutOfMemory(llvm::function_ref<void()> work) {
  [[maybe_unused]] static const bool kAreInstalled = installHandlers();
  std::jmp_buf here;
  const llvm::SaveAndRestore inWork(wayOut, &here);
  if (setjmp(here) == 0) // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
    return work();
  std::free(reserve.exchange(nullptr));
  throw std::bad_alloc();
}

} // namespace wavegate::frontend
