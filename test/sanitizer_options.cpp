// A finding aborts, since the usual status 1 would pass for a refused input.
// NOLINTBEGIN(readability-identifier-naming)

// LLVM's headers poison memory that its library, built without the sanitizer, goes on to use.
extern "C" const char *__asan_default_options() {
  return "abort_on_error=1:allow_user_poisoning=0";
}
extern "C" const char *__ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }
extern "C" const char *__tsan_default_options() { return "abort_on_error=1:halt_on_error=1"; }

// NOLINTEND(readability-identifier-naming)
