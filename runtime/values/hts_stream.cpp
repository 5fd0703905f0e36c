#include "runtime/values/hts_stream.h"

#include "runtime/support/descriptor.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <fcntl.h>
#include <htslib/hts_log.h>
#include <sys/mman.h>

#include <climits>
#include <cstring>
#include <mutex>

namespace wavegate::values {

void silenceHtslib() {
  static std::once_flag silenced;
  std::call_once(silenced, hts_set_log_level, HTS_LOG_OFF);
}

hFILE *streamOf(std::string_view bytes) {
  silenceHtslib();
  int ends[2] = {-1, -1};
  // A few bytes go through a pipe, since a limit on the size of files holds for one in memory too.
  if (bytes.size() > PIPE_BUF || pipe2(ends, O_CLOEXEC) != 0)
    ends[0] = fcntl(ends[1] = memfd_create("input", MFD_CLOEXEC), F_DUPFD_CLOEXEC, 0);
  const Descriptor reader(ends[0]);
  if (const Descriptor writer(ends[1]); !reader || !writeAll(writer.get(), bytes))
    fail(Fault::Machine, "cannot hold an input in memory: {}", std::strerror(errno));
  lseek(reader.get(), 0, SEEK_SET);
  hFILE *stream = hdopen(fcntl(reader.get(), F_DUPFD_CLOEXEC, 0), "r");
  return stream != nullptr ? stream : throw std::bad_alloc();
}

void wipe(hFILE *stream) { sodium_memzero(stream->buffer, stream->limit - stream->buffer); }

void wipe(BGZF *file) {
  wipe(file->fp);
  sodium_memzero(file->uncompressed_block, BGZF_MAX_BLOCK_SIZE);
  sodium_memzero(file->compressed_block, BGZF_MAX_BLOCK_SIZE);
}

} // namespace wavegate::values
