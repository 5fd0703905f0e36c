// How htslib gets bytes, and how its copies of them are wiped.
#pragma once

#include <htslib/bgzf.h>
#include <htslib/hfile.h>

#include <string_view>

namespace wavegate::values {

/// From here on htslib prints nothing, since its messages quote the input.
void silenceHtslib();

/// htslib gets a descriptor and never a name, which it could take for a URL.
[[nodiscard]] hFILE *streamOf(std::string_view bytes);

/// To be called just before a stream is closed.
void wipe(hFILE *stream);
void wipe(BGZF *file);

} // namespace wavegate::values
