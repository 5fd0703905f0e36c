// The work of a batch's calls. A run stores nothing: it posts its results, and Python brings them
// to the one process that keeps the file.
#pragma once

#include "tools/python/core/requests.h"
#include "tools/wavegate/each/journal.h"

namespace wavegate::python {

/// What the calls of one batch share. They use it one at a time, except that store() and meet() may
/// run beside a run.
struct BatchState {
  ProgramRequest program;
  std::shared_ptr<driver::Source> source;
  std::string digest;
  plan::ByParty<std::optional<each::Records>> records;
  each::Format format = each::Format::JsonLines;
  std::optional<each::Journal> journal;
};

struct Batch {
  std::shared_ptr<BatchState> state = std::make_shared<BatchState>();
};

/// By the key of each party that this process plays.
using RecordsRequest = std::map<std::string, std::vector<InputRequest>>;

/// Comes first. Posts the digest of each::digestOf().
void readBatch(Call &call, const Batch &batch, const ProgramRequest &program,
               const RecordsRequest &records, const std::optional<std::string> &format,
               const std::optional<std::filesystem::path> &file);
/// Opens the file of results, if there is to be one. Posts the standing, as text for a run.
void openBatch(Call &call, const Batch &batch, const std::optional<std::filesystem::path> &file,
               const bool &resumes);
/// These take what a run posts, and do nothing if no file is open.
void meet(Call &call, const Batch &batch, const std::string &token);
void store(Call &call, const Batch &batch, const std::string &lines);
/// Tells a peer that waits that this side will not come. `fault` is the command's exit status.
void giveUp(Call &call, const LinkRequest &link, const int &fault);

// A run posts texts that start with a word and a space: "met" and a token, "lines" in the batch's
// format, "json" and the same in JSON Lines, and last "stats".

void simulateBatch(Call &call, const Batch &batch);
void runBatchLocal(Call &call, const Batch &batch, const std::string &standing,
                   const RunRequest &run);
/// `share` is a rank and the number of ranks.
void runBatchAs(Call &call, const Batch &batch, const std::string &standing,
                const std::pair<uint32_t, uint32_t> &share, const LinkRequest &link,
                const uint32_t &peerRecords, const RunRequest &run);

} // namespace wavegate::python
