#include "runtime/storage/record.h"

#include "runtime/plan/files/json_node.h"
#include "runtime/support/block.h"

namespace wavegate::storage {
namespace {

constexpr const char *kFormatName = "wavegate-preparation";
/// A version covers the files, and also the order and numbering of the gates that a plan gives.
constexpr int kLatestVersion = 2;

} // namespace

std::string formatRecord(const Record &record) {
  const nlohmann::json json = {{"format", kFormatName},
                               {"version", kLatestVersion},
                               {"party", plan::keyOf(record.party)},
                               {"id", record.id},
                               {"source_digest", record.sourceDigest},
                               {"plan_digest", record.planDigest},
                               {"sizes", record.sizes},
                               {"tile_slices", record.tileSlices},
                               {"table_bytes", record.tableBytes},
                               {"secret_blocks", record.secretBlocks},
                               {"table_checksum", record.tableChecksum},
                               {"garbler", plan::keyOf(record.garbler)},
                               {"pairs", record.pairs},
                               {"first_pair", record.firstPair}};
  return json.dump(2) + "\n";
}

Record parseRecord(const std::string &text, const std::filesystem::path &file) {
  const std::string name = file.string();
  const auto json = nlohmann::json::parse(text, nullptr, false);
  const plan::JsonNode root(json, name);
  if (json.is_discarded())
    root.refuse("it is damaged: it is not JSON");
  if (root["format"].text() != kFormatName)
    root.refuse("it is not the record of a preparation");
  const int version = root["version"].integer<int>();
  if (version < 1 || version > kLatestVersion)
    root.refuse(fmt::format("it has format version {}, and this Wavegate reads versions 1 to {}",
                            version, kLatestVersion));
  Record record{.party = root["party"].oneOf(plan::kParties),
                .id = root["id"].text(),
                .sourceDigest = root["source_digest"].text(),
                .planDigest = root["plan_digest"].text(),
                .sizes = root["sizes"].sizeValues(),
                .tileSlices = root["tile_slices"].integer<uint32_t>(),
                .tableBytes = root["table_bytes"].integer<uint64_t>(),
                .secretBlocks = root["secret_blocks"].integer<uint64_t>(),
                .tableChecksum = root["table_checksum"].text(),
                .hasAllInputs = version == 1};
  if (version > 1) {
    record.garbler = root["garbler"].oneOf(plan::kParties);
    record.pairs = root["pairs"].integer<uint32_t>();
    record.firstPair = root["first_pair"].integer<uint32_t>();
  }
  if (record.firstPair >= record.pairs || record.pairs > kMaxPreparedPairs ||
      record.tableBytes % sizeof(Block) != 0)
    root.refuse("it is damaged: its numbers of pairs or of bytes are impossible");
  return record;
}

} // namespace wavegate::storage
