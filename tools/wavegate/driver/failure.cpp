#include "tools/wavegate/driver/failure.h"

#include "runtime/support/diagnostic.h"
#include <system_error>

namespace wavegate::driver {

Diagnosis diagnose(const std::exception_ptr &failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const SourceError &error) {
    return {error.fault(), error.what(), true};
  } catch (const Error &error) {
    return {error.fault(), error.what()};
  } catch (const std::bad_alloc &) {
    return {Fault::Machine, "out of memory"};
  } catch (const std::system_error &error) {
    return {Fault::Machine, error.what()};
  } catch (const std::exception &error) {
    return {Fault::Machine, fmt::format("internal error, a bug in Wavegate: {}", error.what())};
  } catch (...) {
    return {Fault::Machine, "internal error, a bug in Wavegate"};
  }
}

} // namespace wavegate::driver
